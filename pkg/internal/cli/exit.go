package cli

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/dask-ingress/dask-ingress/pkg/exposure"
)

// Scripts are written against these codes.
const (
	exitFailure  = 1
	exitUsage    = 2
	exitRefused  = 3
	exitNotReady = 4
)

// maxErrorLines bounds an error that quotes a file.
const maxErrorLines = 40

type exitError struct {
	code  int
	cause error
}

func (e *exitError) Error() string { return e.cause.Error() }
func (e *exitError) Unwrap() error { return e.cause }

func withCode(code int, cause error) error {
	return &exitError{code: code, cause: cause}
}

func usageError(format string, args ...any) error {
	return withCode(exitUsage, fmt.Errorf(format, args...))
}

// ExitCode returns the process's exit code for an error from [Execute].
func ExitCode(err error) int {
	if err == nil {
		return 0
	}
	if exit, ok := errors.AsType[*exitError](err); ok {
		return exit.code
	}
	return exitFailure
}

func printError(w io.Writer, cmd *cobra.Command, err error) {
	prefix := "error: "
	lines := strings.Split(strings.TrimSpace(err.Error()), "\n")
	for _, line := range lines[:min(len(lines), maxErrorLines)] {
		fmt.Fprintln(w, strings.TrimRight(prefix+exposure.Printable(line), " "))
		prefix = "  "
	}
	if len(lines) > maxErrorLines {
		fmt.Fprintf(w, "  and %d more lines\n", len(lines)-maxErrorLines)
	}
	if ExitCode(err) == exitUsage {
		fmt.Fprintf(w, "See '%s --help'.\n", cmd.CommandPath())
	}
}
