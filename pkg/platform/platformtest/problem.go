package platformtest

import (
	"strings"
	"testing"

	"github.com/dask-ingress/dask-ingress/pkg/exposure"
)

// WantProblem fails the test unless err is a problem with this status and reason, and with text in its message.
func WantProblem(t *testing.T, err error, status exposure.Status, reason exposure.Reason, text string) {
	t.Helper()
	if got := exposure.ProblemOf(err); got == nil || got.Status != status || got.Reason != reason || !strings.Contains(got.Message, text) {
		t.Errorf("got %#v, want %s, %s and a message with %q", err, status, reason, text)
	}
}
