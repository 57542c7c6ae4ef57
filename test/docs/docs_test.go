// Package docs_test keeps the manual true: its YAML goes through the real programs, and its links lead somewhere.
package docs_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/dask-ingress/dask-ingress/test/harness"
)

// page is one Markdown file, split into its prose and its fenced blocks.
type page struct {
	name, path string
	prose      string
	blocks     []block
}

type block struct {
	line           int
	language, text string
}

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		NewWithT(t).Expect(err).NotTo(HaveOccurred())
		return value
	}
}

func pages(t *testing.T) []page {
	t.Helper()
	root := must(harness.Path())(t)
	paths := must(filepath.Glob(filepath.Join(root, "docs", "*.md")))(t)
	NewWithT(t).Expect(paths).NotTo(BeEmpty())
	var found []page
	for _, path := range append(paths, must(filepath.Glob(filepath.Join(root, "*.md")))(t)...) {
		found = append(found, readPage(t, path))
	}
	return found
}

func readPage(t *testing.T, path string) page {
	t.Helper()
	p := page{name: filepath.Base(path), path: path}
	opening := regexp.MustCompile("^( *)(```+)\\s*(\\w*)")
	var open *block
	var indent, fence string
	for i, line := range strings.SplitAfter(string(must(os.ReadFile(path))(t)), "\n") {
		switch match := opening.FindStringSubmatch(line); {
		case open != nil && strings.TrimSpace(line) == fence:
			p.blocks, open = append(p.blocks, *open), nil
		case open != nil:
			open.text += strings.TrimPrefix(line, indent)
		case match != nil:
			open, indent, fence = &block{line: i + 1, language: match[3]}, match[1], match[2]
		default:
			p.prose += line
		}
	}
	if open != nil {
		t.Fatalf("%s:%d: the block is never closed", p.name, open.line)
	}
	return p
}
