package gate

import (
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

// These are the headings that a statement's columns may have.
var (
	keyHeadings = []string{
		"key", "idempotency_key", "action_key", "action_id", "client_reference", "your_reference", "reference",
	}
	statusHeadings   = []string{"status", "applied", "outcome", "state", "result", "payment_status"}
	costHeadings     = []string{"amount", "cost", "charged", "total"}
	remoteIDHeadings = []string{"remote_id", "transaction_id", "payment_id", "charge_id", "id"}
)

// These are the values that a statement's status column may have.
var (
	appliedStatuses = []string{
		"applied", "succeeded", "success", "successful", "paid", "charged", "captured", "settled", "completed",
		"complete", "ok", "yes", "true", "1",
	}
	notAppliedStatuses = []string{
		"not_applied", "failed", "failure", "declined", "rejected", "cancelled", "canceled", "void", "voided",
		"not_found", "no", "false", "0",
	}
)

// roundedNumber is what a spreadsheet leaves of a long ID that it took for a number.
var roundedNumber = regexp.MustCompile(`^\d([.,]\d+)?[eE]\+\d+$`)

// statementRow is what a statement says of one key.
type statementRow struct {
	// line is zero for an action that the statement leaves out.
	line     int
	key      string
	applied  bool
	cost     *money.Amount
	remoteID string
	// unclear says why the row cannot be believed. It is empty if the row can.
	unclear string
}

// statementColumns holds the index of each column of a statement. That of a missing column is negative.
type statementColumns struct {
	key, status, cost, remoteID, currency int
	amounts                               spreadsheet.Amounts
}

func readStatement(file []byte, currency string) ([]statementRow, error) {
	table, err := spreadsheet.Read(file, keyHeadings, MaxStatementRows)
	if err != nil {
		return nil, err
	}
	columns, err := findColumns(table, currency)
	if err != nil {
		return nil, err
	}
	if len(table.Rows) == 0 {
		return nil, malformed("the statement has a header and no rows")
	}
	var rows []statementRow
	for _, cells := range table.Rows {
		row := columns.parse(cells, currency)
		if roundedNumber.MatchString(row.key) {
			const format = "line %d has the key %s: a spreadsheet has rounded it; export again with that column as text"
			return nil, malformed(format, row.line, row.key)
		}
		rows = append(rows, row)
	}
	return rows, nil
}

func malformed(format string, args ...any) error {
	return problem.New(problem.Malformed, "malformed", format, args...)
}

func findColumns(table spreadsheet.Table, currency string) (statementColumns, error) {
	var columns statementColumns
	wanted := []struct {
		index    *int
		headings []string
	}{
		{&columns.key, keyHeadings},
		{&columns.status, statusHeadings},
		{&columns.cost, append([]string{spreadsheet.Name("amount " + currency)}, costHeadings...)},
		{&columns.remoteID, remoteIDHeadings},
		{&columns.currency, []string{"currency"}},
	}
	for _, column := range wanted {
		index, err := table.Column(column.headings...)
		if err != nil {
			return statementColumns{}, err
		}
		*column.index = index
	}
	if columns.status < 0 {
		const why = "the statement has no column named status; add one that says applied or not applied for each row"
		return statementColumns{}, malformed(why)
	}
	columns.amounts = table.Amounts(columns.cost, currency)
	return columns, nil
}

func (c statementColumns) parse(cells spreadsheet.Row, currency string) statementRow {
	status := spreadsheet.Name(cells.Cell(c.status))
	row := statementRow{
		line:     cells.Line,
		key:      cells.Cell(c.key),
		applied:  slices.Contains(appliedStatuses, status),
		remoteID: cells.Cell(c.remoteID),
	}
	if roundedNumber.MatchString(row.remoteID) || check.Line("", row.remoteID, check.MaxKey) != nil {
		row.remoteID = ""
	}
	if !row.applied && !slices.Contains(notAppliedStatuses, status) {
		row.unclear = fmt.Sprintf("its status %.40q says neither applied nor not applied", cells.Cell(c.status))
	}
	if !row.applied || cells.Cell(c.cost) == "" {
		return row
	}
	if named := cells.Cell(c.currency); named != "" && !strings.EqualFold(named, currency) {
		row.unclear = fmt.Sprintf("its amount is in %.10s, not %s", named, currency)
		return row
	}
	cost, err := c.amounts.Parse(cells.Cell(c.cost))
	row.cost = &cost
	switch {
	case err != nil:
		row.unclear = "its amount " + err.Error()
	case cost < 0:
		row.unclear = "its amount is negative, as a refund's would be"
	}
	return row
}

// merge joins two rows about one key. A failure beside a charge is taken for an earlier attempt.
// Two different charges, or opposite statuses under one remote ID, are left to a person.
func (r statementRow) merge(other statementRow) statementRow {
	sameRemoteID := r.remoteID != "" && r.remoteID == other.remoteID
	sameCharge := sameRemoteID && costOr(r.cost, -1) == costOr(other.cost, -1)
	switch {
	case r.unclear != "":
		return r
	case other.unclear != "":
		return other
	case r.applied && other.applied && !sameCharge:
		r.unclear = fmt.Sprintf("line %d charges it again", other.line)
	case r.applied != other.applied && sameRemoteID:
		r.unclear = fmt.Sprintf("line %d says the opposite", other.line)
	case other.applied && !r.applied:
		return other
	}
	return r
}
