package main

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// grid is a table of times, with a row for each command and a column for each installation.
type grid struct {
	rows, columns []string
	cells         map[[2]string]string
}

func (g *grid) add(row, column string, took time.Duration, missed bool) {
	if !slices.Contains(g.rows, row) {
		g.rows = append(g.rows, row)
	}
	if !slices.Contains(g.columns, column) {
		g.columns = append(g.columns, column)
	}
	text := seconds(took)
	if missed {
		text = "**" + text + "**"
	}
	g.cells[[2]string{row, column}] = text
}

func (g *grid) print() {
	if len(g.rows) == 0 {
		return
	}
	fmt.Printf("\n| command | %s |\n|---|%s\n", strings.Join(g.columns, " | "), strings.Repeat("--:|", len(g.columns)))
	for _, row := range g.rows {
		fmt.Print("| ", row, " |")
		for _, column := range g.columns {
			fmt.Print(" ", g.cells[[2]string{row, column}], " |")
		}
		fmt.Println()
	}
}
