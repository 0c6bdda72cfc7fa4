package spreadsheet

import (
	"encoding/csv"
	"fmt"
	"io"
	"strings"
	"time"
	"unicode"

	"github.com/sluice-console/sluice/internal/money"
)

// Writer writes CSV that a spreadsheet opens as UTF-8, and in which it runs nothing.
type Writer struct{ csv *csv.Writer }

// NewWriter starts a file with a byte order mark and a header.
func NewWriter(out io.Writer, header ...string) (*Writer, error) {
	if _, err := io.WriteString(out, "\ufeff"); err != nil {
		return nil, err
	}
	w := NewRowWriter(out)
	return w, w.csv.Write(mapCells(header, Text))
}

// NewRowWriter writes only rows, for a part of a file that NewWriter starts.
func NewRowWriter(out io.Writer) *Writer {
	w := &Writer{csv.NewWriter(out)}
	w.csv.UseCRLF = true
	return w
}

// Write adds a row. Amounts and integers stay numbers, times are RFC 3339, and all else is text.
func (w *Writer) Write(values ...any) error {
	cells := make([]string, len(values))
	for i, value := range values {
		switch value := value.(type) {
		case money.Amount, int, int64:
			cells[i] = fmt.Sprint(value)
		case time.Time:
			if !value.IsZero() {
				cells[i] = value.UTC().Format(time.RFC3339Nano)
			}
		default:
			cells[i] = Text(fmt.Sprint(value))
		}
	}
	return w.csv.Write(cells)
}

// Close writes what is still buffered.
func (w *Writer) Close() error {
	w.csv.Flush()
	return w.csv.Error()
}

// Text puts an apostrophe before whatever a spreadsheet would take for a formula. It does so after a
// semicolon, tab or line break as well, where a spreadsheet that expects another separator starts a cell.
func Text(cell string) string {
	var out strings.Builder
	atStart := true
	for _, r := range cell {
		if atStart && strings.ContainsRune("=+-@＝＋－＠", r) {
			out.WriteByte('\'')
		}
		out.WriteRune(r)
		atStart = strings.ContainsRune(";\t\r\n", r) || (atStart && (unicode.IsSpace(r) || r == '"'))
	}
	return out.String()
}
