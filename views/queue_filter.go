package views

import (
	"net/url"

	"github.com/a-h/templ"

	"github.com/sluice-console/sluice/internal/words"
	"github.com/sluice-console/sluice/queue/review"
)

// QueueFilter is the queue's filter form, as typed.
type QueueFilter struct {
	Category string
	review.Criteria
}

func (f *QueueFilter) fields() filterBar {
	return filterBar{
		{"category", "Category", &f.Category},
		{"agent", "Agent", &f.Agent},
		{"owner", "Agent’s owner", &f.Owner},
		{"action", "Action", &f.Action},
		{"decider", "Decided by", &f.Decider},
		{"outcome", "Outcome", (*string)(&f.Outcome)},
		{"min_amount", "Lowest amount", &f.MinAmount},
		{"max_amount", "Highest amount", &f.MaxAmount},
		{"from", "From (UTC)", &f.From},
		{"to", "To (UTC)", &f.To},
	}
}

// ReadQueueFilter reads a filter from the query of an address.
func ReadQueueFilter(query url.Values) QueueFilter {
	var f QueueFilter
	f.fields().read(query)
	return f
}

// IsFilterField reports whether a problem's field is one of the filter's.
func IsFilterField(name string) bool { return new(QueueFilter).fields().label(name) != "" }

// On returns the part of the filter that applies on a tab. Only what is decided has a decider and an outcome.
func (f QueueFilter) On(tab string) QueueFilter {
	if tab != TabDecided {
		f.Decider = ""
		f.Outcome = ""
	}
	return f
}

func (f QueueFilter) isEmpty() bool { return f == QueueFilter{} }

// pairs gives the names and values for Link.
func (f QueueFilter) pairs() []string { return f.fields().pairs() }

// filterInputs describes the fields that the form has on the queue's tab.
func (q Queue) filterInputs() (inputs []input) {
	for _, field := range q.Place.Filter.fields() {
		if q.Tab != TabDecided && (field.name == "decider" || field.name == "outcome") {
			continue
		}
		inputs = append(inputs, queueFilterInput(field))
	}
	return inputs
}

func queueFilterInput(field filterField) input {
	in := field.input()
	switch field.name {
	case "category", "agent", "owner", "action", "decider":
		// A phone would start these with a capital, and they must match exactly.
		in.attributes = templ.Attributes{"autocapitalize": "none", "spellcheck": "false"}
	case "outcome":
		in.options = outcomeOptions()
	case "min_amount", "max_amount":
		in.attributes = templ.Attributes{"inputmode": "decimal"}
	}
	return in
}

func outcomeOptions() []option {
	options := []option{{"", "Any"}}
	for _, state := range review.Outcomes {
		options = append(options, option{string(state), words.Capitalized(state)})
	}
	return options
}
