package gate

import (
	"cmp"
	"encoding/csv"
	"slices"
	"strings"
	"unicode"

	"github.com/sluice-console/sluice/internal/check"
	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/internal/spreadsheet"
	"github.com/sluice-console/sluice/internal/textfile"
	"github.com/sluice-console/sluice/internal/words"
)

// These bound what a Layout lists, and how far into a file its header is looked for.
const (
	maxListedColumns  = 300
	maxListedStatuses = 40
	headerLines       = 50
)

// These are the headings that need no mapping.
var (
	keyHeadings = []string{
		"key", "idempotency_key", "action_key", "action_id", "client_reference", "your_reference", "reference",
	}
	statusHeadings   = []string{"status", "applied", "outcome", "state", "result", "payment_status"}
	costHeadings     = []string{"amount", "cost", "charged", "total"}
	remoteIDHeadings = []string{"remote_id", "transaction_id", "payment_id", "charge_id", "id"}
)

// Layout says how a statement was read, and what there is to choose from.
type Layout struct {
	Mapping    Mapping      `json:"mapping" doc:"The columns that were read. Change it and send it back to read others."`
	Remembered string       `json:"remembered,omitempty" enum:"used,unfit" doc:"Present if the vendor has a mapping. It is unfit, and not used, if the file lacks one of its columns."`
	Columns    []Column     `json:"columns"`
	Statuses   []StatusWord `json:"statuses" doc:"The first 40 different words of the status column."`
}

// These say what became of the mapping that is remembered for a statement's vendor.
const (
	MappingUsed  = "used"
	MappingUnfit = "unfit"
)

// Column is one column of a statement.
type Column struct {
	Heading string `json:"heading"`
	Example string `json:"example,omitempty" doc:"The start of its first cell that is not empty."`
}

// StatusWord is one of the words in a statement's status column, as it was first spelled.
type StatusWord struct {
	Word    string `json:"word"`
	Rows    int    `json:"rows"`
	Meaning string `json:"meaning" enum:"applied,not_applied,unclear,skip"`
}

// sheet is a statement's table, with the mapping that it is read by.
type sheet struct {
	spreadsheet.Table
	// headings are as the file spells them. Those of Table are folded, and so have lost any currency sign.
	headings []string
	title    string // It is the text above the header.
	currency string // It is the project's.

	mapping    Mapping
	remembered string
	// These are the indexes of the columns. That of a missing column is negative.
	key, status, amount, fee, unit, remoteID int
	// fault says why the rows cannot be read until a person chooses other columns. It is nil if they can.
	fault error
}

// openSheet finds a statement's table and its columns. It fails only for what no mapping could mend.
func openSheet(file []byte, currency string, chosen, remembered Mapping) (sheet, error) {
	table, top, err := findTable(file, chosen.Key, remembered.Key)
	if err != nil {
		return sheet{}, err
	}
	if len(table.Rows) == 0 {
		return sheet{}, malformed("the statement has a header and no rows")
	}
	s := sheet{Table: table, currency: currency}
	s.title, s.headings = splitAtHeader(top, table)
	switch {
	case remembered.equal(Mapping{}):
	case s.hasColumnsOf(remembered):
		s.remembered = MappingUsed
	default:
		s.remembered = MappingUnfit
		remembered = Mapping{}
	}
	s.mapping = chosen.over(remembered)
	s.findColumns()
	return s, nil
}

// findTable returns the table whose header has a key's heading, and the file's first lines.
// If there is no such header it takes the widest line of words, so that a person can be asked which column it is.
func findTable(file []byte, keys ...string) (table spreadsheet.Table, top []string, err error) {
	names := slices.Clone(keyHeadings)
	for _, key := range keys {
		if name := spreadsheet.Name(key); name != "" {
			names = append(names, name)
		}
	}
	text, _ := textfile.Decode(file) // Read gives the reason if this fails.
	top = strings.SplitN(text, "\n", headerLines+1)
	top = top[:min(len(top), headerLines)]

	table, err = spreadsheet.Read(file, names, MaxStatementRows)
	if err == nil || table.Header != nil {
		return table, top, err
	}
	other, otherErr := spreadsheet.Read(file, possibleHeadings(top), MaxStatementRows)
	if other.Header == nil {
		return table, top, err
	}
	return other, top, otherErr
}

// possibleHeadings lists the first few cells of each line that has no number or date.
func possibleHeadings(lines []string) []string {
	const fromEachLine = 5
	isFigure := func(name string) bool { return !strings.ContainsFunc(name, unicode.IsLetter) && name != "" }
	var names []string
	for _, line := range lines {
		cells := strings.FieldsFunc(line, func(r rune) bool { return strings.ContainsRune(",;\t|", r) })
		cells = foldAll(cells[:min(len(cells), maxListedColumns)])
		if !slices.ContainsFunc(cells, isFigure) {
			names = append(names, cells[:min(len(cells), fromEachLine)]...)
		}
	}
	return slices.DeleteFunc(names, func(name string) bool { return name == "" })
}

func foldAll(texts []string) []string {
	names := make([]string, len(texts))
	for i, text := range texts {
		names[i] = spreadsheet.Name(text)
	}
	return names
}

// splitAtHeader returns the text above a table's header, and the headings as they are written.
func splitAtHeader(lines []string, table spreadsheet.Table) (title string, headings []string) {
	for i, line := range lines {
		reader := csv.NewReader(strings.NewReader(line))
		reader.Comma = table.Separator
		reader.TrimLeadingSpace = table.Separator != '\t'
		cells, _ := reader.Read() // A line that cannot be read is not the header.
		if !slices.Equal(foldAll(cells), table.Header) {
			continue
		}
		for _, cell := range cells {
			headings = append(headings, strings.Join(strings.Fields(cell), " "))
		}
		return strings.Join(lines[:i], "\n"), headings
	}
	return "", table.Header
}

// columnHeaded finds a column by its exact heading, or else by the folded one. It gives -1 if there is none.
func (s sheet) columnHeaded(heading string) (int, error) {
	if i := slices.Index(s.headings, heading); i >= 0 && !slices.Contains(s.headings[i+1:], heading) {
		return i, nil
	}
	name := spreadsheet.Name(heading)
	if name == "" {
		return -1, nil
	}
	return s.Column(name)
}

func (s sheet) hasColumnsOf(m Mapping) bool {
	return !slices.ContainsFunc(m.headings(), func(heading string) bool {
		i, _ := s.columnHeaded(heading)
		return heading != "" && heading != NoColumn && i < 0
	})
}

// findColumns sets each column's index, and writes its heading into the mapping.
func (s *sheet) findColumns() {
	wanted := []struct {
		index   *int
		heading *string
		usual   []string
	}{
		{&s.key, &s.mapping.Key, keyHeadings},
		{&s.status, &s.mapping.Status, statusHeadings},
		{&s.amount, &s.mapping.Amount, append([]string{spreadsheet.Name("amount " + s.currency)}, costHeadings...)},
		{&s.fee, &s.mapping.Fee, nil},
		{&s.unit, &s.mapping.Currency, []string{"currency"}},
		{&s.remoteID, &s.mapping.RemoteID, remoteIDHeadings},
	}
	// A column that was chosen for one purpose is not taken for another because of its heading.
	chosen := foldAll(s.mapping.headings())
	for _, column := range wanted {
		usual := slices.DeleteFunc(slices.Clone(column.usual), func(name string) bool {
			return slices.Contains(chosen, name)
		})
		index, err := s.findColumn(*column.heading, usual)
		s.fault = cmp.Or(s.fault, err)
		*column.index = index
		if index >= 0 {
			*column.heading = s.headings[index]
		}
	}
	s.fault = cmp.Or(s.fault, s.checkColumns())
}

func (s sheet) findColumn(heading string, usual []string) (int, error) {
	switch heading {
	case NoColumn:
		return -1, nil
	case "":
		return s.Column(usual...)
	}
	index, err := s.columnHeaded(heading)
	if err != nil || index >= 0 {
		return index, err
	}
	return -1, problem.Field("mapping", "names the column %.80q, but the statement has %s", heading, s.listHeadings())
}

func (s sheet) checkColumns() error {
	switch {
	case s.key < 0:
		const format = "the statement has no column named key or reference. " +
			"Choose the column with the keys that agents gave the gate. The file has %s"
		return malformed(format, s.listHeadings())
	case s.status < 0 && s.mapping.Status != NoColumn:
		const format = "the statement has no column named status. " +
			"Choose the column that says whether each row was applied. The file has %s"
		return malformed(format, s.listHeadings())
	case s.fee >= 0 && (s.amount < 0 || s.amount == s.fee):
		return problem.Field("mapping.fee", "is added to the amount, so choose another column for that")
	default:
		return nil
	}
}

func (s sheet) listHeadings() string {
	var headings []string
	for _, column := range s.columns() {
		headings = append(headings, column.Heading)
	}
	return words.Clip(strings.Join(headings, ", "), 600)
}

func (s sheet) layout() Layout {
	return Layout{Mapping: s.mapping, Remembered: s.remembered, Columns: s.columns(), Statuses: s.statuses()}
}

// columns lists the columns that a mapping can name.
func (s sheet) columns() []Column {
	columns := []Column{}
	for i, heading := range s.headings[:min(len(s.headings), maxListedColumns)] {
		if s.Header[i] == "" || check.Key("", heading) != nil {
			continue
		}
		column := Column{Heading: heading}
		if at := slices.IndexFunc(s.Rows, func(row spreadsheet.Row) bool { return row.Cell(i) != "" }); at >= 0 {
			column.Example = words.Clip(s.Rows[at].Cell(i), 24)
		}
		columns = append(columns, column)
	}
	return columns
}

func (s sheet) statuses() []StatusWord {
	statuses := []StatusWord{}
	places := map[string]int{}
	for _, row := range s.Rows {
		text := row.Cell(s.status)
		word := statusWord(text)
		if place, listed := places[word]; listed {
			statuses[place].Rows++
			continue
		}
		if len(statuses) < maxListedStatuses && check.Key("", text) == nil {
			places[word] = len(statuses)
			statuses = append(statuses, StatusWord{Word: text, Rows: 1, Meaning: s.mapping.meaning(word)})
		}
	}
	return statuses
}

func malformed(format string, args ...any) error {
	return problem.New(problem.Malformed, "malformed", format, args...)
}
