// Package spreadsheet reads CSV as people really save it, and writes CSV in which text stays text.
package spreadsheet

import (
	"bytes"
	"encoding/csv"
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/internal/textfile"
)

// titleLines is how far down a header is looked for.
const titleLines = 50

var (
	separators    = []rune{',', ';', '\t', '|'}
	separatorLine = regexp.MustCompile(`(?i)^"?sep=(.)"?[,;\t]*$`)
)

// Table is the rows under a header.
type Table struct {
	Separator rune
	Header    []string // each as Name gives it
	Rows      []Row
}

// Row is one record, with its cells trimmed.
type Row struct {
	Line  int
	Cells []string
}

// Cell is the cell in a column, or "" if the row is short or the column is -1.
func (r Row) Cell(column int) string {
	if column < 0 || column >= len(r.Cells) {
		return ""
	}
	return r.Cells[column]
}

// Name folds a heading or a word, so that "Remote-ID", "remote id" and "REMOTE_ID" are the same.
func Name(text string) string {
	separates := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	words := strings.FieldsFunc(strings.ToLower(norm.NFKC.String(text)), separates)
	return strings.Join(words, "_")
}

// Column finds the first of the names that heads a column, or gives -1. A name that heads two is an error.
func (t Table) Column(names ...string) (int, error) {
	for _, name := range names {
		if i := slices.Index(t.Header, name); i >= 0 {
			if slices.Contains(t.Header[i+1:], name) {
				return -1, malformed("two columns are headed %q; rename or remove one", name)
			}
			return i, nil
		}
	}
	return -1, nil
}

// Read finds the table in a file: the one whose header has a column with one of the names.
// It takes any common encoding, line end and separator, and skips title rows, blank rows and repeated headers.
func Read(data []byte, names []string, maxRows int) (Table, error) {
	if bytes.HasPrefix(data, []byte("PK\x03\x04")) || bytes.HasPrefix(data, []byte("\xd0\xcf\x11\xe0")) {
		return Table{}, malformed("this is a workbook or an archive; save the sheet as CSV")
	}
	text, err := textfile.Decode(data)
	if err != nil {
		return Table{}, err
	}
	if strings.TrimSpace(text) == "" {
		return Table{}, malformed("the file is empty")
	}
	lines := strings.SplitN(text, "\n", titleLines+1)
	table, at := findHeader(lines[:min(len(lines), titleLines)], names)
	if at < 0 {
		return Table{}, malformed("none of the first %d lines is a header with a column named %s",
			titleLines, strings.Join(names, ", "))
	}
	err = table.readRows(strings.Join(lines[at+1:], "\n"), at+1, maxRows)
	return table, err
}

// findHeader takes the widest line that has one of the names, since a title row may have one too.
func findHeader(lines, names []string) (table Table, at int) {
	candidates := separators
	if declared := separatorLine.FindStringSubmatch(lines[0]); declared != nil {
		candidates = []rune(declared[1])
	}
	isWanted := func(name string) bool { return slices.Contains(names, name) }
	widest := 0
	at = -1
	for i, line := range lines {
		for _, separator := range candidates {
			cells, _ := newReader(line, separator).Read() // a line that cannot be read is no header
			header := mapCells(cells, Name)
			width := len(slices.DeleteFunc(slices.Clone(header), func(name string) bool { return name == "" }))
			if width > widest && slices.ContainsFunc(header, isWanted) {
				table = Table{Separator: separator, Header: header}
				at = i
				widest = width
			}
		}
	}
	return table, at
}

func newReader(text string, separator rune) *csv.Reader {
	reader := csv.NewReader(strings.NewReader(text))
	reader.Comma = separator
	reader.FieldsPerRecord = -1 // rows may differ in length
	reader.TrimLeadingSpace = separator != '\t'
	return reader
}

// readRows adds the rows in text, which is the rest of the file after its first above lines.
func (t *Table) readRows(text string, above, maxRows int) error {
	reader := newReader(text, t.Separator)
	for {
		cells, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if bad, ok := errors.AsType[*csv.ParseError](err); ok {
			const detail = "line %d has a stray or unclosed quote; put the cell in quotes, and double those inside it"
			return malformed(detail, above+bad.StartLine)
		}
		line, _ := reader.FieldPos(0)
		row := Row{Line: above + line, Cells: mapCells(cells, clean)}
		switch {
		case strings.Join(row.Cells, "") == "" || slices.Equal(mapCells(cells, Name), t.Header):
			// A blank row or a repeated header is skipped.
		case len(cells) > len(t.Header) && strings.Join(row.Cells[len(t.Header):], "") != "":
			return malformed("line %d has %d cells and the header has %d; put quotes round a cell that holds a %q",
				row.Line, len(cells), len(t.Header), t.Separator)
		case len(t.Rows) == maxRows:
			return problem.New(problem.TooLarge, "too_large", "the file has more than %d rows; split it", maxRows)
		default:
			t.Rows = append(t.Rows, row)
		}
	}
}

// clean trims a cell, and unwraps the ="007" that keeps a spreadsheet from taking text for a number.
func clean(cell string) string {
	cell = strings.TrimFunc(cell, func(r rune) bool { return unicode.IsSpace(r) || r == '\ufeff' || r == '\u200b' })
	if len(cell) > 2 && strings.HasPrefix(cell, `="`) && strings.HasSuffix(cell, `"`) {
		return cell[2 : len(cell)-1]
	}
	return cell
}

func mapCells(cells []string, change func(string) string) []string {
	changed := make([]string, len(cells))
	for i, cell := range cells {
		changed[i] = change(cell)
	}
	return changed
}

func malformed(format string, args ...any) error {
	return problem.New(problem.Malformed, "malformed", format, args...)
}
