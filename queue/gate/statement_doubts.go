package gate

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/currency"
	"golang.org/x/text/unicode/norm"

	"github.com/sluice-console/sluice/internal/spreadsheet"
)

// The code here looks at the cells that a mapping does not read, for signs that a row is not what it seems.
// It never takes a value from them: it can only leave a row for a person, or add a remark.

// doubt is a reason not to believe a row, or a remark on it. Both are usually empty.
type doubt struct {
	unclear, remark string
	// suspect is true if the remark is about the row's money, and the person has not said to leave that unread.
	suspect bool
}

// longestLabel is the length, in bytes, past which a cell is free text and is not looked at.
const longestLabel = 32

// These are the words of headings and cells that raise a doubt.
var (
	moneyWords = []string{
		"amount", "amt", "cost", "total", "price", "paid", "charge", "charged", "billed", "gross", "net", "fee", "fees",
		"debit", "credit", "sum", "value",
	}
	notMoneyWords     = []string{"id", "date", "time", "at", "on", "by", "to", "card", "type", "currency"}
	currencyWords     = []string{"currency", "ccy", "cur", "curr"}
	reversalWords     = []string{"refund", "refunded", "refunds", "reversal", "reversed", "chargeback", "returned"}
	directionHeadings = []string{
		"direction", "balance_impact", "debit_credit", "credit_debit", "debit_or_credit", "dr_cr", "d_c", "in_out",
	}
	directionWords = map[string][]string{
		MoneyOut: {"out", "outgoing", "outbound", "debit", "dbit", "dr", "d"},
		MoneyIn:  {"in", "incoming", "inbound", "credit", "crdt", "cr", "c", "deposit"},
	}
	noMovementWords = []string{"neutral", "memo"}
)

var (
	// unitOrWord finds a currency sign with any letters before it, as in "US$", or else a word.
	unitOrWord = regexp.MustCompile(`[A-Z]{0,2}\p{Sc}|\pL+`)
	figure     = regexp.MustCompile(`^[-+−(]* ?[-+−]?[.,]?\d[\d.,'’ ]*[-)]?$`)
	dottedDate = regexp.MustCompile(`^\d{1,4}\.\d{1,2}\.\d{1,4}$`)
)

// unreadColumn is a column that the mapping does not name, and what its heading suggests that it holds.
type unreadColumn struct {
	index                                             int
	heading                                           string
	status, money, currency, reversals, directionOnly bool
}

func (s sheet) unreadColumns() []unreadColumn {
	read := []int{s.key, s.status, s.amount, s.fee, s.unit, s.remoteID}
	isWorksheet := s.isWorksheet()
	var unread []unreadColumn
	for i, name := range s.Header {
		// What Sluice itself wrote into a worksheet is not the vendor's word.
		isOurs := isWorksheet && slices.Contains(worksheetHeadings[worksheetAnswers:], name)
		if isOurs || slices.Contains(read, i) {
			continue
		}
		namesMoney := hasWord(name, moneyWords) || s.unitIn(s.headings[i], true) != ""
		unread = append(unread, unreadColumn{
			index:         i,
			heading:       s.headings[i],
			status:        slices.Contains(statusHeadings, name),
			money:         namesMoney && !hasWord(name, notMoneyWords),
			currency:      hasWord(name, currencyWords),
			reversals:     hasWord(name, reversalWords),
			directionOnly: slices.Contains(directionHeadings, name),
		})
	}
	return unread
}

func (s sheet) isWorksheet() bool {
	return slices.Contains(s.Header, "began_at") && slices.Contains(s.Header, "held")
}

// hasWord reports whether a folded name has one of the words.
func hasWord(name string, wanted []string) bool {
	return slices.ContainsFunc(strings.Split(name, "_"), func(word string) bool { return slices.Contains(wanted, word) })
}

// label is the column's cell in a row, or "" if that is free text.
func (c unreadColumn) label(cells spreadsheet.Row) string {
	if cell := cells.Cell(c.index); len(cell) <= longestLabel {
		return cell
	}
	return ""
}

func (c unreadColumn) says(cell string) string {
	return fmt.Sprintf("the column %.40q has %q", c.heading, cell)
}

// isUnit reports whether a word is a currency's sign or code. A code must be in capitals, unless anyCase is true.
func isUnit(word string, anyCase bool) bool {
	if strings.ContainsFunc(word, isCurrencySign) {
		return unitOrWord.FindString(word) == word
	}
	if len(word) != 3 || (!anyCase && word != strings.ToUpper(word)) {
		return false
	}
	_, err := currency.ParseISO(word)
	return err == nil
}

func isCurrencySign(r rune) bool { return unicode.Is(unicode.Sc, r) }

// isOwn reports whether a sign or code can stand for the project's currency.
func (s sheet) isOwn(unit string) bool {
	if strings.EqualFold(unit, s.currency) {
		return true
	}
	own, err := currency.ParseISO(s.currency)
	if err != nil {
		return false
	}
	sign := fmt.Sprint(currency.NarrowSymbol(own))
	return unit == sign || unit == s.currency[:2]+sign || unit == fmt.Sprint(currency.Symbol(own))
}

// unitIn finds a currency in a text: a foreign one if there is any, and otherwise the project's or "".
func (s sheet) unitIn(text string, anyCase bool) string {
	var found string
	for _, word := range unitOrWord.FindAllString(norm.NFKC.String(text), maxListedColumns) {
		if !isUnit(word, anyCase) {
			continue
		}
		if !s.isOwn(word) {
			return word
		}
		found = word
	}
	return found
}

// unitOfAmounts is the unit that the headings of the amount and the fee name, if they do.
func (s sheet) unitOfAmounts() string {
	headings := spreadsheet.Row{Cells: s.headings}
	both := headings.Cell(s.amount) + " " + headings.Cell(s.fee)
	if hasWord(spreadsheet.Name(both), []string{"cents", "minor"}) {
		return "cents"
	}
	return s.unitIn(both, true)
}

// doubtCurrency is for a row that may be in another currency than the project's.
func (r rowReader) doubtCurrency(cells spreadsheet.Row) doubt {
	stated := []string{cells.Cell(r.unit), r.amountUnit}
	for _, unit := range stated {
		if unit != "" && !r.isOwn(unit) {
			return doubt{unclear: fmt.Sprintf("its amount is in %.10s, not %s", unit, r.currency)}
		}
	}
	stated = append(stated, r.unitIn(cells.Cell(r.amount), true))
	var found doubt
	for _, column := range r.unread {
		cell := column.label(cells)
		if cell == "" || r.isOwn(cell) || (!column.currency && !isUnit(cell, true)) || rulesOut(stated, cell) {
			continue
		}
		why := "it may not be in " + r.currency + ": " + column.says(cell)
		if column.currency && r.mapping.Currency != NoColumn {
			return doubt{unclear: why + "; choose the column of the currency"}
		}
		found.remark = cmp.Or(found.remark, why)
	}
	if r.titleUnit != "" && !r.isOwn(r.titleUnit) && !rulesOut(stated, r.titleUnit) {
		found.remark = cmp.Or(found.remark, "it may not be in "+r.currency+": the file's title has "+r.titleUnit)
	}
	found.suspect = found.remark != "" && r.mapping.Currency != NoColumn
	if r.unit >= 0 && cmp.Or(stated...) == "" && cells.Cell(r.amount) != "" {
		found.remark = cmp.Or(found.remark, "it may not be in "+r.currency+": its currency is empty")
	}
	return found
}

// rulesOut reports whether the units that a row states show that it is not in some other currency.
// A sign that the two share does not, as with "$" and CAD.
func rulesOut(stated []string, other string) bool {
	sign := other
	if unit, err := currency.ParseISO(other); err == nil {
		sign = fmt.Sprint(currency.NarrowSymbol(unit))
	}
	return slices.ContainsFunc(stated, func(unit string) bool { return !strings.HasSuffix(sign, unit) })
}

// doubtStatus is for a row that counts as applied only because the mapping reads no status.
// That may have been chosen for an earlier file, which had none.
func (r rowReader) doubtStatus(cells spreadsheet.Row) doubt {
	if r.mapping.Status != NoColumn {
		return doubt{}
	}
	var found doubt
	for _, column := range r.unread {
		cell := column.label(cells)
		word := statusWord(cell)
		meaning := usualMeaning(word)
		why := "it may not have been applied: " + column.says(cell)
		switch {
		case meaning == NotApplied && column.status:
			return doubt{unclear: why + "; choose the column of the status"}
		case meaning == NotApplied && !isNothing(word):
			found = doubt{remark: why, suspect: true}
		case meaning == MeansUnclear && column.status:
			found.remark = cmp.Or(found.remark, why)
		}
	}
	return found
}

// doubtDirection is for a row that may be about money coming back, such as a refund.
func (r rowReader) doubtDirection(cells spreadsheet.Row) doubt {
	expected, opposite := directionWords[MoneyOut], directionWords[MoneyIn]
	if r.mapping.Direction == MoneyIn {
		expected, opposite = opposite, expected
	}
	var found doubt
	for _, column := range r.unread {
		cell := column.label(cells)
		name := spreadsheet.Name(cell)
		if name == "" || (column.directionOnly && hasWord(name, expected)) {
			continue
		}
		if column.directionOnly && (hasWord(name, opposite) || hasWord(name, noMovementWords)) {
			return doubt{unclear: "it is not money going " + r.mapping.Direction + ": " + column.says(cell)}
		}
		isOpposite := len(name) > 1 && slices.Contains(opposite, name)
		isReversal := hasWord(name, reversalWords) || (column.reversals && !isNothing(name))
		if found.remark == "" && (column.directionOnly || isOpposite || isReversal) {
			found.remark = "money may have gone the other way: " + column.says(cell)
			found.suspect = true
		}
	}
	return found
}

// isNothing reports whether a folded cell says zero or no.
func isNothing(name string) bool {
	return strings.Trim(name, "0_") == "" || name == "no" || name == "false" || name == "n"
}

// doubtHold is for a row that gives no amount, while it should or while a column that is not read may hold one.
func (r rowReader) doubtHold(cells spreadsheet.Row) doubt {
	var found doubt
	for _, column := range r.unread {
		cell := column.label(cells)
		isNumber, isMoney := classify(cell)
		if !isNumber && !column.money {
			continue
		}
		why := "no amount was read, and " + column.says(cell)
		mayBeTheCost := isNumber && (isMoney || column.money) && !isNothing(spreadsheet.Name(cell))
		if mayBeTheCost && r.mapping.Amount != NoColumn {
			return doubt{unclear: why + "; choose the column of the amount"}
		}
		found.remark = cmp.Or(found.remark, why)
	}
	found.suspect = found.remark != "" && r.mapping.Amount != NoColumn
	// A worksheet shows the hold, so there an empty amount accepts it.
	if found.remark == "" && r.amount >= 0 && !r.isWorksheet() {
		found.remark = "its amount is empty, so it costs what it holds"
	}
	return found
}

// classify reports whether a cell is a number, and whether it is written as money is: with decimals or a currency.
func classify(cell string) (isNumber, isMoney bool) {
	bare := unitOrWord.ReplaceAllStringFunc(norm.NFKC.String(cell), func(word string) string {
		if !isUnit(word, true) {
			return word
		}
		isMoney = true
		return ""
	})
	bare = strings.TrimSpace(strings.TrimRightFunc(bare, unicode.IsLetter)) // It may end in a word such as "kr".
	if !figure.MatchString(bare) || dottedDate.MatchString(bare) {
		return false, false
	}
	return true, isMoney || strings.ContainsAny(bare, ".,")
}
