package spreadsheet

import (
	"fmt"
	"regexp"
	"strings"

	"golang.org/x/text/width"

	"github.com/sluice-console/sluice/internal/money"
)

var (
	spacing = strings.NewReplacer(" ", "", "\u00a0", "", "\u202f", "", "'", "", "’", "", "−", "-")
	// withCurrency splits a cell into a leading sign, a currency, the number, a currency and a trailing sign.
	withCurrency = regexp.MustCompile(`^([-(]?)([\pL\p{Sc}]*)([-+]?[\d.,]+(?:[eE][-+]?\d+)?)([\pL\p{Sc}]*)([-)]?)$`)
	// notations maps each decimal mark to the numbers that can be read with it.
	notations = map[string]*regexp.Regexp{
		".": regexp.MustCompile(`^[-+]?(\d*|[1-9]\d{0,2}(,\d{2,3})*,\d{3})(\.\d*)?([eE][-+]?\d+)?$`),
		",": regexp.MustCompile(`^[-+]?(\d*|[1-9]\d{0,2}(\.\d{3})+)(,\d*)?([eE][-+]?\d+)?$`),
	}
	thousands = map[string]string{".": ",", ",": "."}
)

// Amounts reads the money in one column. "1,250" can mean 1.25 or 1250, so the column's other cells
// decide which decimal mark it uses.
type Amounts struct {
	mark     string // "" if the column does not tell
	currency string
}

// Amounts looks at how a column writes its numbers. They must be in the currency, if they name one.
func (t Table) Amounts(column int, currency string) Amounts {
	seen := map[string]bool{}
	for _, row := range t.Rows {
		if parts := withCurrency.FindStringSubmatch(tidy(row.Cell(column))); parts != nil {
			if marks := marksOf(parts[3]); len(marks) == 1 {
				seen[marks[0]] = true
			}
		}
	}
	switch {
	case seen[","] && !seen["."]:
		return Amounts{",", currency}
	case seen["."] && !seen[","]:
		return Amounts{".", currency}
	default:
		return Amounts{"", currency}
	}
}

func tidy(cell string) string { return spacing.Replace(width.Fold.String(cell)) }

// marksOf lists the decimal marks with which number can be read.
func marksOf(number string) (marks []string) {
	for _, mark := range []string{".", ","} {
		if notations[mark].MatchString(number) {
			marks = append(marks, mark)
		}
	}
	return marks
}

// Parse reads one cell. Its error continues a sentence that starts with the cell's name.
func (a Amounts) Parse(cell string) (money.Amount, error) {
	parts := withCurrency.FindStringSubmatch(tidy(cell))
	if parts == nil || len(marksOf(parts[3])) == 0 {
		return 0, fmt.Errorf("%.40q is not an amount", cell)
	}
	sign, unit, number := parts[1]+parts[5], parts[2]+parts[4], parts[3]
	isSymbol := strings.HasPrefix(money.Amount(0).Format(a.currency), unit+"0")
	if unit != "" && !strings.EqualFold(unit, a.currency) && !isSymbol {
		return 0, fmt.Errorf("%.40q is not in %s", cell, a.currency)
	}
	marks := marksOf(number)
	mark := marks[0]
	if len(marks) > 1 && strings.ContainsAny(number, ".,") {
		mark = a.mark
		if mark == "" {
			const detail = "%.40q could have a decimal mark or a thousands separator; " +
				"write it with two or four decimals"
			return 0, fmt.Errorf(detail, cell)
		}
	}
	amount, err := money.Parse(strings.ReplaceAll(strings.ReplaceAll(number, thousands[mark], ""), ",", "."))
	if err != nil {
		return 0, fmt.Errorf("%.40q %w", cell, err)
	}
	if sign != "" && amount > 0 {
		return -amount, nil
	}
	return amount, nil
}
