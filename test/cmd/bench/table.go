package main

import (
	"cmp"
	"fmt"
	"io"
	"log"
	"slices"
	"strings"
)

// table has a row for each measure and a column for each platform.
type table struct {
	columns []string
	rows    []string
	cells   map[cell]string
}

type cell struct{ row, column string }

func (t *table) set(row, column, value string) {
	log.Printf("  %s: %s", row, value)
	if !slices.Contains(t.rows, row) {
		t.rows = append(t.rows, row)
	}
	if t.cells == nil {
		t.cells = map[cell]string{}
	}
	t.cells[cell{row, column}] = value
}

func (t *table) print(to io.Writer) {
	fmt.Fprintf(to, "| measure | %s |\n|%s\n", strings.Join(t.columns, " | "), strings.Repeat("---|", len(t.columns)+1))
	for _, row := range t.rows {
		values := make([]string, len(t.columns))
		for i, column := range t.columns {
			values[i] = cmp.Or(t.cells[cell{row, column}], "-")
		}
		fmt.Fprintf(to, "| %s | %s |\n", row, strings.Join(values, " | "))
	}
}
