package views

import (
	"context"
	"io"
	"net/url"
	"strings"
	"time"

	"github.com/a-h/templ"

	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/internal/words"
	"github.com/sluice-console/sluice/queue/review"
)

// QueueFilter is the queue's filter form, as typed.
type QueueFilter struct {
	Category string
	review.Criteria
}

// filterField is one field of a QueueFilter. Its name is the same in the address, in the API and in a problem.
type filterField struct {
	name, label string
	value       *string
}

func (f *QueueFilter) fields() []filterField {
	return []filterField{
		{"category", "Category", &f.Category},
		{"agent", "Agent", &f.Agent},
		{"action", "Action", &f.Action},
		{"decider", "Decided by", &f.Decider},
		{"outcome", "Outcome", (*string)(&f.Outcome)},
		{"min_amount", "Least at risk", &f.MinAmount},
		{"max_amount", "Most at risk", &f.MaxAmount},
		{"from", "From (UTC)", &f.From},
		{"to", "To (UTC)", &f.To},
	}
}

// ReadQueueFilter reads a filter from the query of an address.
func ReadQueueFilter(query url.Values) QueueFilter {
	var f QueueFilter
	for _, field := range f.fields() {
		*field.value = strings.TrimSpace(query.Get(field.name))
	}
	return f
}

// IsFilterField reports whether a problem's field is one of the filter's.
func IsFilterField(name string) bool { return filterLabel(name) != "" }

func filterLabel(name string) string {
	for _, field := range new(QueueFilter).fields() {
		if field.name == name {
			return field.label
		}
	}
	return ""
}

// On returns the part of the filter that applies on a tab. Only what is decided has a decider and an outcome.
func (f QueueFilter) On(tab string) QueueFilter {
	if tab != TabDecided {
		f.Decider = ""
		f.Outcome = ""
	}
	return f
}

// used lists the fields that are not empty.
func (f QueueFilter) used() (fields []filterField) {
	for _, field := range f.fields() {
		if *field.value != "" {
			fields = append(fields, field)
		}
	}
	return fields
}

func (f QueueFilter) isEmpty() bool { return f == QueueFilter{} }

// summary says what the filter is while its form is folded.
func (f QueueFilter) summary() string {
	parts := []string{"Filter"}
	for _, field := range f.used() {
		parts = append(parts, field.label+": "+Visible(*field.value))
	}
	return dotted(parts...)
}

// pairs gives the names and values for Link.
func (f QueueFilter) pairs() (pairs []string) {
	for _, field := range f.used() {
		pairs = append(pairs, field.name, *field.value)
	}
	return pairs
}

// encoded is the filter as one value, for a form that is posted. Its own fields could clash with those of the form.
func (f QueueFilter) encoded() string { return strings.TrimPrefix(Link("", f.pairs()...), "?") }

// filterInputs describes the fields that the form has on the queue's tab.
func (q Queue) filterInputs() (inputs []input) {
	for _, field := range q.Place.Filter.fields() {
		if q.Tab != TabDecided && (field.name == "decider" || field.name == "outcome") {
			continue
		}
		in := input{name: field.name, label: field.label, value: *field.value}
		switch field.name {
		case "outcome":
			in.options = outcomeOptions()
		case "min_amount", "max_amount":
			in.attributes = templ.Attributes{"inputmode": "decimal"}
		case "from", "to":
			// A date field would drop a time, or a mistake, that came in the address.
			in.kind = pick(in.value == "" || isDate(in.value), "date", "text")
		}
		inputs = append(inputs, in)
	}
	return inputs
}

func isDate(text string) bool {
	_, err := time.Parse(time.DateOnly, text)
	return err == nil
}

func outcomeOptions() []option {
	options := []option{{"", "Any"}}
	for _, state := range review.Outcomes {
		options = append(options, option{string(state), words.Capitalized(state)})
	}
	return options
}

// filterFields renders the form's fields, and points at the one that is at fault, if any is.
func filterFields(q Queue) templ.Component {
	return templ.ComponentFunc(func(ctx context.Context, w io.Writer) error {
		const formName = "/filter"
		frame := frameOf(ctx)
		if q.FilterFault != nil {
			frame.Refusal = &Refusal{Action: formName, Problem: labelled(q.FilterFault)}
		}
		ctx = context.WithValue(WithFrame(ctx, frame), formKey{}, formName)
		for _, in := range q.filterInputs() {
			if err := field(in).Render(ctx, w); err != nil {
				return err
			}
		}
		return nil
	})
}

// labelled puts a field's label in the place of its name, with which a problem's detail starts.
func labelled(fault *problem.Error) *problem.Error {
	copied := *fault
	copied.Detail = filterLabel(fault.Field) + strings.TrimPrefix(fault.Detail, fault.Field)
	return &copied
}
