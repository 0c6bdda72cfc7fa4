package spreadsheet_test

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"

	"github.com/sluice-console/sluice/internal/money"
	"github.com/sluice-console/sluice/internal/spreadsheet"
)

func read(text string) (spreadsheet.Table, error) {
	return spreadsheet.Read([]byte(text), []string{"key"}, 5)
}

func TestSavedAnyWayReadsTheSame(t *testing.T) {
	const clean = "key,amount\ncafé,1250.50\nb,0.25\n"
	tabbed := strings.ReplaceAll(clean, ",", "\t")
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(tabbed)
	windows, _ := charmap.Windows1252.NewEncoder().String(clean)
	for name, text := range map[string]string{
		"clean":           clean,
		"BOM and CRLF":    "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n"),
		"UTF-16 and tabs": utf16,
		"Windows-1252":    windows,
		"decimal commas":  "Key;Amount\ncafé;1.250,50\nb;0,25",
		"declared":        "sep=|\nkey|amount\ncafé|1 250,50 $\nb|USD 0,25",
		"title rows": "Acme \"Pay\" statement,,\nKey,\n\n" +
			"KEY , Amount,\ncafé,\"$1,250.50\",\n,,\nKEY , Amount,\n b ,2.5E-1,\n",
		"full width":    "ｋｅｙ,amount\ncafé,１２５０．５\nb,０.２５",
		"text formulas": "key,amount\n\"=\"\"café\"\"\",1250.5\nb,.25\n",
	} {
		t.Run(name, func(t *testing.T) {
			table, err := read(text)
			if err != nil {
				t.Fatal(err)
			}
			column, _ := table.Column("amount")
			got := map[string]string{}
			for _, row := range table.Rows {
				amount, err := table.Amounts(column, "USD").Parse(row.Cell(column))
				if err != nil {
					t.Fatal(err)
				}
				got[row.Cell(0)] = amount.String()
			}
			if diff := cmp.Diff(map[string]string{"café": "1250.50", "b": "0.25"}, got); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestWhatCannotBeReadIsNamed(t *testing.T) {
	for text, cause := range map[string]string{
		"\r\n":                         "empty",
		"PK\x03\x04sheet":              "save the sheet as CSV",
		"name,amount\na,1":             "column named key",
		"title\nkey,amount\na,1,50":    "line 3 has 3 cells",
		"key,amount\na,1\n\"b,2\nc,3":  "line 3 has a stray or unclosed quote",
		"key\n1\n2\n3\n4\n5\n6":        "more than 5 rows",
		"key,amount\na,\x00\x00\x00\n": "not text",
	} {
		if _, err := read(text); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%q gave %v, want %q", text, err, cause)
		}
	}
	table, _ := read("key,amount,Amount")
	if _, err := table.Column("amount"); err == nil {
		t.Error("one of two columns with the same name was picked")
	}
}

func TestAnAmountIsNeverGuessed(t *testing.T) {
	for _, c := range []struct{ cell, neighbour, want string }{
		{"1,250", "2.50", "1250.00"},
		{"1,250", "2,50", "1.25"},
		{"1.250", "2,50", "1250.00"},
		{"0.125", "3", "0.125"},
		{"1,25,000.00", "3", "125000.00"},
		{"(12.50)", "3", "-12.50"},
		{"1,250", "3", "decimal mark or a thousands separator"},
		{"€5", "3", "not in USD"},
		{"1.2.3", "3", "not an amount"},
		{"#REF!", "3", "not an amount"},
	} {
		table, _ := read("key;amount\na;" + c.cell + "\nb;" + c.neighbour)
		amount, err := table.Amounts(1, "USD").Parse(c.cell)
		if (err == nil && amount.String() != c.want) || (err != nil && !strings.Contains(err.Error(), c.want)) {
			t.Errorf("%s beside %s gave %s, %v; want %s", c.cell, c.neighbour, amount, err, c.want)
		}
	}
}

func TestFormulasStayTextAndNumbersStayNumbers(t *testing.T) {
	var out strings.Builder
	w, err := spreadsheet.NewWriter(&out, "a", "b")
	if err != nil {
		t.Fatal(err)
	}
	morning := time.Date(2027, 1, 5, 9, 0, 0, 0, time.UTC)
	_ = w.Write("=1+1", -money.Unit, " @SUM(A1)", "-2", "x;=1", "a-b, c", morning, time.Time{})
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	want := "\ufeffa,b\r\n'=1+1,-1.00,\" '@SUM(A1)\",'-2,x;'=1,\"a-b, c\",2027-01-05T09:00:00Z,\r\n"
	if diff := cmp.Diff(want, out.String()); diff != "" {
		t.Error(diff)
	}
}
