package views

import (
	"context"
	"net/url"
	"slices"
	"strings"

	"github.com/sluice-console/sluice/internal/money"
	"github.com/sluice-console/sluice/internal/words"
	"github.com/sluice-console/sluice/queue/gate"
)

// MeaningField starts the name of the field for a status word. The word follows, escaped as in a query.
const MeaningField = "meaning-"

// StatementPreview is what a statement would settle.
type StatementPreview struct {
	gate.Preview
	Vendor, Filename, CompleteUntil, Note string
	// Chosen is true once the person has changed the mapping, which is then remembered when they confirm.
	Chosen bool

	// The form sends these back.
	Findings      string // Settle, as JSON
	Discrepancies string // Differing, as JSON
	File          string // the statement, packed as text
	ReadAs        string // sums up the vendor and the mapping that the preview was made with
}

// Differing lists the rows that differ from the books, as far as the page shows them.
func (p StatementPreview) Differing() []gate.Proposal {
	differing := slices.DeleteFunc(slices.Clone(p.Leave), func(f gate.Proposal) bool { return f.Discrepancy == nil })
	return differing[:min(len(differing), statementRowsShown)]
}

// left lists the other rows that are left as they are.
func (p StatementPreview) left() []gate.Proposal {
	return slices.DeleteFunc(slices.Clone(p.Leave), func(f gate.Proposal) bool { return f.Discrepancy != nil })
}

// remarked picks the findings that come with a remark, or the others.
func (p StatementPreview) remarked(with bool) []gate.Proposal {
	return slices.DeleteFunc(slices.Clone(p.Settle), func(f gate.Proposal) bool { return (f.Remark != "") != with })
}

// act says what confirming would do. It is empty if that is nothing.
func (p StatementPreview) act() string {
	var parts []string
	if len(p.Settle) > 0 {
		parts = append(parts, "settle "+words.Count(len(p.Settle), "outcome"))
	}
	if alerts := len(gate.Unalerted(p.Differing())); alerts > 0 {
		parts = append(parts, "raise the alert for "+words.Count(alerts, "second payment"))
	}
	if len(parts) == 0 && p.Chosen && p.Vendor != "" {
		return "Remember the columns"
	}
	return words.Capitalized(strings.Join(parts, " and "))
}

// statementTotals adds up what the findings did to the books when they were rehearsed.
func statementTotals(proposals []gate.Proposal) (applied int, spent, released money.Amount) {
	for _, p := range proposals {
		if p.Applied {
			applied++
		}
		spent = min(spent+p.Effect.Spent, money.Max)
		released = min(released+p.Effect.Released, money.Max)
	}
	return applied, spent, released
}

func (p StatementPreview) columnFields(ctx context.Context) []input {
	m := p.Mapping
	return []input{
		p.columnField("key_column", "Key", m.Key, ""),
		p.columnField("status_column", "Status", m.Status, "None: every row is applied"),
		p.columnField("amount_column", "Amount", m.Amount, "None: the cost is the amount held"),
		p.columnField("currency_column", "Currency", m.Currency, "None: all is in "+frameOf(ctx).Policy.Currency),
		p.columnField("remote_id_column", "Vendor’s ID", m.RemoteID, "None"),
		p.columnField("fee_column", "Fee, added to the amount", m.Fee, "None"),
		{name: "sign", label: "A payment’s amount is", value: m.Sign, options: []option{
			{gate.PositiveSign, "Positive"}, {gate.NegativeSign, "Negative"},
		}},
		{name: "direction", label: "A payment is money going", value: m.Direction, options: []option{
			{gate.MoneyOut, "Out (debit)"}, {gate.MoneyIn, "In (credit)"},
		}},
	}
}

// columnField offers the statement's columns. none labels the choice of no column, and is empty if there must be one.
func (p StatementPreview) columnField(name, label, heading, none string) input {
	options := []option{{"", "Not chosen"}}
	if none != "" {
		options = append(options, option{gate.NoColumn, none})
	}
	for _, column := range p.Columns {
		options = append(options, option{column.Heading, Visible(dotted(column.Heading, column.Example))})
	}
	return input{name: name, label: label, value: heading, options: options}
}

func meaningField(status gate.StatusWord) input {
	return input{
		name:  MeaningField + url.QueryEscape(status.Word),
		label: "“" + Visible(status.Word) + "”, in " + words.Count(status.Rows, "row"),
		value: status.Meaning,
		options: []option{
			{gate.Applied, "Applied"},
			{gate.NotApplied, "Not applied"},
			{gate.MeansUnclear, "Unclear: change nothing"},
			{gate.MeansSkip, "Skip the row"},
		},
	}
}

func correctionLabel(ctx context.Context, d gate.Discrepancy) string {
	switch {
	case d.Difference > 0:
		return "Record " + amount(ctx, d.Difference) + " more"
	case d.NeedsOwner:
		return "Ask an owner to refund " + amount(ctx, -d.Difference)
	default:
		return "Correct it to " + amount(ctx, d.Recorded+d.Difference)
	}
}
