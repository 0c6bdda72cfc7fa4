package gate

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/sluice-console/sluice/internal/check"
	"github.com/sluice-console/sluice/internal/money"
	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/internal/spreadsheet"
)

// MaxStatementRows bounds a vendor's statement.
const MaxStatementRows = 20_000

// The headings that a statement's columns may have, and the words of its status column.
var (
	keyHeadings    = []string{"key", "idempotency_key", "action_key", "action_id", "client_reference", "your_reference", "reference"}
	statusHeadings = []string{"status", "applied", "outcome", "state", "result", "payment_status"}
	costHeadings   = []string{"amount", "cost", "charged", "total"}
	remoteHeadings = []string{"remote_id", "transaction_id", "payment_id", "charge_id", "id"}

	appliedWords    = []string{"applied", "succeeded", "success", "successful", "paid", "charged", "captured", "settled", "completed", "complete", "ok", "yes", "true", "1"}
	notAppliedWords = []string{"not_applied", "failed", "failure", "declined", "rejected", "cancelled", "canceled", "void", "voided", "not_found", "no", "false", "0"}
)

// roundedNumber is what a spreadsheet leaves of a long ID that it took for a number.
var roundedNumber = regexp.MustCompile(`^\d([.,]\d+)?[eE]\+\d+$`)

// entry is one row of a statement.
type entry struct {
	line     int
	key      string
	applied  bool
	cost     *money.Amount
	remoteID string
	unclear  string // why the row cannot be believed, if it cannot
}

type columns struct {
	key, status, cost, remote, currency int
	amounts                             spreadsheet.Amounts
}

func readStatement(file []byte, currency string) ([]entry, error) {
	table, err := spreadsheet.Read(file, keyHeadings, MaxStatementRows)
	if err != nil {
		return nil, err
	}
	c, err := findColumns(table, currency)
	if err != nil {
		return nil, err
	}
	var entries []entry
	for _, row := range table.Rows {
		if key := row.Cell(c.key); roundedNumber.MatchString(key) {
			return nil, problem.New(problem.Malformed, "malformed", "line %d has the key %s: a spreadsheet has rounded it; export again with that column as text", row.Line, key)
		}
		entries = append(entries, c.entry(row, currency))
	}
	if len(entries) == 0 {
		return nil, problem.New(problem.Malformed, "malformed", "the statement has a header and no rows")
	}
	return entries, nil
}

func findColumns(table spreadsheet.Table, currency string) (c columns, err error) {
	find := func(headings ...string) int {
		column, twice := table.Column(headings...)
		err = cmp.Or(err, twice)
		return column
	}
	inCurrency := spreadsheet.Name("amount " + currency)
	c = columns{key: find(keyHeadings...), status: find(statusHeadings...), cost: find(append([]string{inCurrency}, costHeadings...)...), remote: find(remoteHeadings...), currency: find("currency")}
	c.amounts = table.Amounts(c.cost, currency)
	if c.status < 0 && err == nil {
		err = problem.New(problem.Malformed, "malformed", "the statement has no column named status; add one that says applied or not applied for each row")
	}
	return c, err
}

func (c columns) entry(row spreadsheet.Row, currency string) entry {
	status := spreadsheet.Name(row.Cell(c.status))
	e := entry{line: row.Line, key: row.Cell(c.key), applied: slices.Contains(appliedWords, status), remoteID: row.Cell(c.remote)}
	if roundedNumber.MatchString(e.remoteID) || check.Line("", e.remoteID, check.MaxKey) != nil {
		e.remoteID = ""
	}
	switch named := row.Cell(c.currency); {
	case !e.applied && !slices.Contains(notAppliedWords, status):
		e.unclear = fmt.Sprintf("its status %.40q says neither applied nor not applied", row.Cell(c.status))
	case !e.applied || row.Cell(c.cost) == "":
	case named != "" && !strings.EqualFold(named, currency):
		e.unclear = fmt.Sprintf("its amount is in %.10s, not %s", named, currency)
	default:
		cost, err := c.amounts.Parse(row.Cell(c.cost))
		if e.cost = &cost; err != nil {
			e.unclear = "its amount " + err.Error()
		} else if cost < 0 {
			e.unclear = "its amount is negative, as a refund's would be"
		}
	}
	return e
}

// merge joins two rows about one key. A failure beside a charge is an earlier try; two charges need a person.
func (e entry) merge(other entry) entry {
	same := e.remoteID != "" && e.remoteID == other.remoteID
	switch {
	case e.unclear != "":
		return e
	case other.unclear != "":
		return other
	case e.applied && other.applied && (!same || costOr(e.cost, -1) != costOr(other.cost, -1)):
		e.unclear = fmt.Sprintf("line %d charges it again", other.line)
	case e.applied != other.applied && same:
		e.unclear = fmt.Sprintf("line %d says the opposite", other.line)
	case other.applied && !e.applied:
		return other
	}
	return e
}
