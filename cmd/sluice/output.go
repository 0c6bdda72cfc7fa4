package main

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"text/tabwriter"

	"github.com/sluice-console/sluice/views"
)

// say writes a line for a person to stderr. Stdout is for results alone.
// Control characters are spelt out, so that nobody's text can drive the terminal.
func say(format string, args ...any) {
	fmt.Fprintln(os.Stderr, views.Visible(fmt.Sprintf(format, args...)))
}

// listing is a flag for commands whose result is a list.
type listing struct {
	JSON bool `help:"Print JSON."`
}

// print writes items as JSON, or the rows as a table.
func (l listing) print(items any, rows [][]string) error {
	if l.JSON {
		return printJSON(items)
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		for i, cell := range row {
			row[i] = strings.Join(strings.Fields(views.Visible(cell)), " ")
		}
		fmt.Fprintln(table, strings.Join(row, "\t"))
	}
	return table.Flush()
}

func printJSON(value any) error {
	encoder := json.NewEncoder(os.Stdout)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}
