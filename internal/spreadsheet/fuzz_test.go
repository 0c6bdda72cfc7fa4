package spreadsheet

import (
	"encoding/csv"
	"slices"
	"strings"
	"testing"

	"github.com/sluice-console/sluice/internal/money"
	"github.com/sluice-console/sluice/internal/problem"
)

// A table that was read keeps its rows within its header, and reads the same when it is saved again.
func FuzzRead(f *testing.F) {
	for _, seed := range []string{
		"key,amount\r\na,1\r\n",
		"Statement\n\nKey;Total\n\"a;b\";1,5\nKey;Total\n",
		"sep=|\nkey|x\n=\"007\"| y \n",
		"\xff\xfek\x00e\x00y\x00\n\x00a\x00",
		"key\tnote\na\t\"two\nlines\"\n",
		"key,x\na,b,c\n",
		"key\n\"open",
		"sep= \nkey x\na  b\n",
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		const maxRows = 20
		table, err := Read(data, []string{"key"}, maxRows)
		if err != nil {
			if _, explained := problem.As(err); !explained {
				t.Fatalf("the error is not fit to show: %v", err)
			}
			return
		}
		if !slices.Contains(table.Header, "key") || len(table.Rows) > maxRows {
			t.Fatalf("%d rows under %q", len(table.Rows), table.Header)
		}
		line := 1
		for _, row := range table.Rows {
			pastHeader := row.Cells[min(len(row.Cells), len(table.Header)):]
			if row.Line <= line || strings.Join(row.Cells, "") == "" || strings.Join(pastHeader, "") != "" {
				t.Fatalf("after line %d, under %q: %+v", line, table.Header, row)
			}
			line = row.Line
		}
		requireSameWhenSaved(t, table)
	})
}

// requireSameWhenSaved wraps each cell as a spreadsheet does to keep it text, under a header that no row can pass for.
func requireSameWhenSaved(t *testing.T, table Table) {
	t.Helper()
	const marker = "saved_again_under_this_heading"
	var saved strings.Builder
	w := csv.NewWriter(&saved)
	w.Comma = ';'
	_ = w.Write(append([]string{marker}, table.Header...)) // a Builder does not fail
	for _, row := range table.Rows {
		_ = w.Write(append([]string{""}, mapCells(row.Cells, func(cell string) string { return `="` + cell + `"` })...))
	}
	w.Flush()
	again, err := Read([]byte(saved.String()), []string{marker}, len(table.Rows))
	sameCells := func(a, b Row) bool { return slices.Equal(a.Cells, b.Cells[1:]) }
	if err != nil || !slices.EqualFunc(table.Rows, again.Rows, sameCells) {
		t.Fatalf("%+v, saved as %q, reads as %+v (%v)", table, saved.String(), again, err)
	}
}

// A cell that needs no help from its column means the same in any column,
// and what it means reads back in each notation.
func FuzzAmounts(f *testing.F) {
	for _, seed := range []string{
		"1,250",
		"1.250,50",
		"$4,200.00",
		"(12.5)",
		"12-",
		"USD 1'000.5",
		"１２",
		"1e3",
		"1,23,456.7",
		"€5",
		".",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, cell string) {
		amount, err := Amounts{"", "USD"}.Parse(cell)
		if err != nil {
			return
		}
		if amount > 0 && strings.HasPrefix(tidy(cell), "-") {
			t.Fatalf("%q lost its sign, and reads as %s", cell, amount)
		}
		point := amount.Format("USD")
		comma := strings.NewReplacer(".", ",", ",", ".").Replace(point)
		for _, c := range [][2]string{{".", cell}, {",", cell}, {".", point}, {",", comma}} {
			if again, err := (Amounts{c[0], "USD"}).Parse(c[1]); err != nil || again != amount {
				t.Fatalf("%q is %s, but %q with the mark %q is %s (%v)", cell, amount, c[1], c[0], again, err)
			}
		}
		if plain, err := money.Parse(cell); err == nil && plain != amount {
			t.Fatalf("%q is %s here, and %s in the API", cell, amount, plain)
		}
	})
}
