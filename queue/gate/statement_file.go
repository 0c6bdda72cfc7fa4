package gate

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"

	"github.com/sluice-console/sluice/internal/check"
	"github.com/sluice-console/sluice/internal/money"
	"github.com/sluice-console/sluice/internal/spreadsheet"
)

// MaxStatementRows bounds a vendor's statement.
const MaxStatementRows = 20_000

// roundedNumber is what a spreadsheet leaves of a long ID that it took for a number.
var roundedNumber = regexp.MustCompile(`^\d([.,]\d+)?[eE]\+\d+$`)

// statementRow is what a statement says of one key.
type statementRow struct {
	// line is zero for an action that the statement leaves out.
	line     int
	key      string
	status   string // It is as the file spells it.
	applied  bool
	skipped  bool
	cost     *money.Amount
	remoteID string
	// unclear says why the row cannot be believed. It is empty if the row can.
	unclear string
	// remark is what a person should know before they believe the row.
	remark string
	// suspect is true if a remark is about its money, so that the row cannot be said to agree with the books.
	suspect bool
	// hasFailure is true once a failed attempt has been merged into a charge.
	hasFailure bool
}

// rowReader reads the rows of a sheet whose columns have been found.
type rowReader struct {
	sheet
	amounts, fees spreadsheet.Amounts
	unread        []unreadColumn
	// amountUnit and titleUnit are the currencies that the amount's heading and the title rows name, if they do.
	amountUnit, titleUnit string
}

func (s sheet) readRows() ([]statementRow, error) {
	if s.fault != nil {
		return nil, s.fault
	}
	reader := rowReader{
		sheet:      s,
		amounts:    s.Amounts(s.amount, s.currency),
		fees:       s.Amounts(s.fee, s.currency),
		unread:     s.unreadColumns(),
		amountUnit: s.unitOfAmounts(),
		titleUnit:  s.unitIn(s.title, false),
	}
	var rows []statementRow
	for _, cells := range s.Rows {
		row := reader.parse(cells)
		if roundedNumber.MatchString(row.key) {
			const format = "line %d has the key %s: a spreadsheet has rounded it; export again with that column as text"
			return nil, malformed(format, row.line, row.key)
		}
		rows = append(rows, row)
	}
	return rows, nil
}

func (r rowReader) parse(cells spreadsheet.Row) statementRow {
	meaning := r.mapping.meaning(statusWord(cells.Cell(r.status)))
	row := statementRow{
		line:     cells.Line,
		key:      cells.Cell(r.key),
		status:   cells.Cell(r.status),
		applied:  meaning == Applied,
		skipped:  meaning == MeansSkip,
		remoteID: cells.Cell(r.remoteID),
	}
	if roundedNumber.MatchString(row.remoteID) || check.Line("", row.remoteID, check.MaxKey) != nil {
		row.remoteID = ""
	}
	if row.skipped {
		return row
	}
	if meaning == MeansUnclear {
		row.unclear = fmt.Sprintf("its status %.40q says neither applied nor not applied", row.status)
		return row
	}
	cost, err := r.cost(cells)
	// A refund that failed says nothing of its payment, so the direction matters whatever the status.
	if errors.Is(err, errNegative) || errors.Is(err, errPositive) || (err != nil && row.applied) {
		row.unclear = err.Error()
	}
	row.add(r.doubtDirection(cells))
	if !row.applied {
		return row
	}
	row.cost = cost
	row.add(r.doubtStatus(cells))
	if doubt := r.doubtCurrency(cells); doubt.unclear != "" {
		row.unclear = doubt.unclear // It is the likely cause of any other fault.
	} else {
		row.add(doubt)
	}
	if cost == nil {
		row.add(r.doubtHold(cells))
	}
	return row
}

// add keeps the first reason not to believe the row, and every remark.
func (r *statementRow) add(d doubt) {
	r.unclear = cmp.Or(r.unclear, d.unclear)
	r.remark = joinRemarks(r.remark, d.remark)
	r.suspect = r.suspect || d.suspect
}

func joinRemarks(first, second string) string {
	if first == "" || second == "" {
		return first + second
	}
	return first + "; " + second
}

var (
	errNegative = errors.New("its amount is negative, like a refund. If payments are negative here, choose that sign")
	errPositive = errors.New("its amount is positive, like a refund from this vendor")
)

// cost reads a row's amount with its fee. It is nil if the row has no amount.
func (r rowReader) cost(cells spreadsheet.Row) (*money.Amount, error) {
	if cells.Cell(r.amount) == "" {
		return nil, nil
	}
	sign, wrongSign := money.Amount(1), errNegative
	if r.mapping.Sign == NegativeSign {
		sign, wrongSign = -1, errPositive
	}
	amount, err := r.amounts.Parse(cells.Cell(r.amount))
	if err != nil {
		return nil, fmt.Errorf("its amount %w", err)
	}
	if sign*amount < 0 {
		return nil, wrongSign
	}
	fee, err := r.fees.Parse(cmp.Or(cells.Cell(r.fee), "0"))
	if err != nil {
		return nil, fmt.Errorf("its fee %w", err)
	}
	if sign*fee < 0 {
		return nil, errors.New("its fee and its amount have opposite signs")
	}
	total, err := (sign * amount).Add(sign * fee)
	if err != nil {
		return nil, fmt.Errorf("its amount with its fee %w", err)
	}
	return &total, nil
}
