package gate

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/sluice-console/sluice/internal/check"
	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/internal/spreadsheet"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/store"
)

// NoColumn stands in a Mapping for a column that the statement does not have, or that must not be read.
const NoColumn = "-"

// A status word means Applied, NotApplied or one of these.
const (
	MeansUnclear = "unclear" // Its action is left for a person.
	MeansSkip    = "skip"    // The row is passed over, as for a step that a later row completes.
)

// These say how a statement writes a payment.
const (
	PositiveSign = "positive"
	NegativeSign = "negative"
	MoneyOut     = "out"
	MoneyIn      = "in"
)

// maxMappedStatuses bounds the status words of one mapping.
const maxMappedStatuses = 200

// Mapping says how to read a vendor's statement. It names each column by its heading.
// What it leaves empty comes from the mapping that is remembered for the vendor, and then from the usual headings.
type Mapping struct {
	Key       string            `json:"key,omitempty" doc:"The heading of the column with the action's key or ID."`
	Status    string            `json:"status,omitempty" doc:"With -, every row is applied."`
	Amount    string            `json:"amount,omitempty" doc:"With -, an action costs what it holds."`
	Fee       string            `json:"fee,omitempty" doc:"It is added to the amount."`
	Currency  string            `json:"currency,omitempty" doc:"With -, the amounts are in the project's currency."`
	RemoteID  string            `json:"remote_id,omitempty" doc:"With -, no ID is recorded or compared."`
	Sign      string            `json:"sign,omitempty" enum:"positive,negative" doc:"Of a payment's amount. positive by default."`
	Direction string            `json:"direction,omitempty" enum:"out,in" doc:"What a column such as Direction says of a payment. out by default."`
	Statuses  map[string]string `json:"statuses,omitempty" doc:"What each status word means: applied, not_applied, unclear or skip. The usual words need no entry."`
}

func (m Mapping) headings() []string {
	return []string{m.Key, m.Status, m.Amount, m.Fee, m.Currency, m.RemoteID}
}

func (m Mapping) validate() error {
	if m.Key == NoColumn {
		return problem.Field("mapping.key", "must name a column")
	}
	meanings := map[string]string{}
	for _, text := range slices.Sorted(maps.Keys(m.Statuses)) {
		err := cmp.Or(
			check.Key("mapping.statuses", text),
			check.Required("mapping.statuses", m.Statuses[text]),
			check.OneOf("mapping.statuses", m.Statuses[text], Applied, NotApplied, MeansUnclear, MeansSkip),
		)
		if err != nil {
			return err
		}
		word := statusWord(text)
		if earlier, repeated := meanings[word]; repeated && earlier != m.Statuses[text] {
			return problem.Field("mapping.statuses", "gives two meanings to %q", word)
		}
		meanings[word] = m.Statuses[text]
	}
	for _, heading := range m.headings() {
		if err := check.Line("mapping", heading, check.MaxKey); err != nil {
			return err
		}
	}
	return cmp.Or(
		check.Count("mapping.statuses", len(m.Statuses), maxMappedStatuses),
		check.OneOf("mapping.sign", cmp.Or(m.Sign, PositiveSign), PositiveSign, NegativeSign),
		check.OneOf("mapping.direction", cmp.Or(m.Direction, MoneyOut), MoneyOut, MoneyIn),
	)
}

// over fills in what m leaves empty from another mapping. The result has a meaning only for the status words that do
// not have their usual one, so two mappings that read alike are equal.
func (m Mapping) over(other Mapping) Mapping {
	statuses := map[string]string{}
	for _, meanings := range []map[string]string{other.Statuses, m.Statuses} {
		for text, meaning := range meanings {
			statuses[statusWord(text)] = meaning
		}
	}
	maps.DeleteFunc(statuses, func(word, meaning string) bool { return meaning == usualMeaning(word) })
	if len(statuses) == 0 {
		statuses = nil
	}
	return Mapping{
		Key:       cmp.Or(m.Key, other.Key),
		Status:    cmp.Or(m.Status, other.Status),
		Amount:    cmp.Or(m.Amount, other.Amount),
		Fee:       cmp.Or(m.Fee, other.Fee),
		Currency:  cmp.Or(m.Currency, other.Currency),
		RemoteID:  cmp.Or(m.RemoteID, other.RemoteID),
		Sign:      cmp.Or(m.Sign, other.Sign, PositiveSign),
		Direction: cmp.Or(m.Direction, other.Direction, MoneyOut),
		Statuses:  statuses,
	}
}

func (m Mapping) equal(other Mapping) bool {
	return reflect.DeepEqual(m.over(Mapping{}), other.over(Mapping{}))
}

// These are the status words that need no mapping.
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

// statusWord folds a status, so that "Not applied" and "NOT_APPLIED" are one word.
// It keeps as they are those that folding would empty or confuse, such as "✓" and "-1".
func statusWord(text string) string {
	word := spreadsheet.Name(text)
	if word == "" || strings.HasPrefix(text, "-") {
		return text
	}
	return word
}

func usualMeaning(word string) string {
	switch {
	case slices.Contains(appliedStatuses, word):
		return Applied
	case slices.Contains(notAppliedStatuses, word):
		return NotApplied
	default:
		return MeansUnclear
	}
}

// meaning says what a status word means. The mapping must have come from over.
func (m Mapping) meaning(word string) string {
	if m.Status == NoColumn {
		return Applied
	}
	return cmp.Or(m.Statuses[word], usualMeaning(word))
}

// StatementMapped records how to read a vendor's statements from now on. The vendor is its subject.
type StatementMapped struct {
	Vendor  string  `json:"vendor"`
	Mapping Mapping `json:"mapping"`
}

func (StatementMapped) EventType() string { return "statement.mapped" }

func (e StatementMapped) Describe() string {
	return fmt.Sprintf("said how to read the statements of %s", e.Vendor)
}

func registerMappings(schema *store.Schema) {
	schema.Tables("statement_mappings")
	store.Project(schema, func(w store.Writer, e store.Event, mapped StatementMapped) error {
		const put = `INSERT INTO statement_mappings VALUES (?, ?, ?)
			ON CONFLICT (project, vendor) DO UPDATE SET record = excluded.record`
		return w.Exec(put, e.Stream, mapped.Vendor, store.JSON(mapped.Mapping))
	})
}

// rememberedMapping reads a vendor's mapping, which is empty if it has none.
func rememberedMapping(r store.Reader, project, vendor string) (Mapping, error) {
	const query = "SELECT record FROM statement_mappings WHERE project = ? AND vendor = ?"
	mapping, _, err := store.One(r, store.Record[Mapping], query, project, vendor)
	return mapping, err
}

// RememberMapping keeps a mapping for the vendor's later statements, in place of any earlier one.
// A repeat changes nothing.
func (s *Service) RememberMapping(ctx context.Context, actor policy.Actor, vendor string, mapping Mapping) error {
	return s.guard.Do(ctx, actor, policy.Operate, func(tx *store.Tx, actor policy.Actor) error {
		if err := cmp.Or(requirePerson(actor), check.Key("vendor", vendor), mapping.validate()); err != nil {
			return err
		}
		earlier, err := rememberedMapping(tx, tx.Stream(), vendor)
		if err != nil {
			return err
		}
		if mapping.equal(earlier) {
			return nil
		}
		return tx.Append(vendor, StatementMapped{Vendor: vendor, Mapping: mapping.over(Mapping{})})
	})
}
