package views

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/a-h/templ"

	"github.com/sluice-console/sluice/internal/exactjson"
	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/queue/review"
)

// Entry is a field of a question, or an argument of an editable review, as a form shows it.
type Entry struct {
	review.Field
	Control string // This is its name in the form. An agent's own name for it could clash with another control's.
	Initial string
	rows    int // Above 0, a text has several lines.
}

// AnswerPrefix starts the name of every control that holds a part of an answer.
const AnswerPrefix = "answer-"

// Mistakes is the member of a refusal that has a sentence for each entry at fault, by the name of its control.
const Mistakes = "mistakes"

// QuestionEntries lists the entries of a question's form.
func QuestionEntries(form review.Form) []Entry {
	entries := make([]Entry, len(form.Fields))
	for i, field := range form.Fields {
		entries[i] = Entry{Field: field, Control: fmt.Sprint(AnswerPrefix, i)}
		if field.Type == review.TextField {
			entries[i].rows = 2
		}
	}
	return entries
}

// Value turns what a browser sent for the entry into JSON, or into nil if it was left empty. What does not fit the
// entry's type becomes a string, which Check refuses.
func (e Entry) Value(sent []string) json.RawMessage {
	text := ""
	if len(sent) > 0 {
		text = unixLines(sent[0])
	}
	trimmed := strings.TrimSpace(text)
	switch {
	case trimmed == "":
		return nil
	case e.Multiple:
		return asJSON(sent)
	case e.Type == review.NumberField && review.IsNumber(trimmed):
		return json.RawMessage(trimmed)
	case e.Type == review.BooleanField && (text == "true" || text == "false"):
		return json.RawMessage(text)
	default:
		return asJSON(text)
	}
}

func asJSON[T string | []string](value T) json.RawMessage {
	data, _ := exactjson.Marshal(value) // Strings always encode.
	return data
}

// Mistake says what is wrong with a value, with the entry's label in the place of its name. It is "" if nothing is.
func (e Entry) Mistake(value json.RawMessage) string {
	refusal, refused := problem.As(e.Check(value))
	if !refused {
		return ""
	}
	return "“" + fieldLabel(e.Field) + "”" + strings.TrimPrefix(refusal.Detail, e.Path())
}

func fieldLabel(f review.Field) string { return cmp.Or(strings.TrimSpace(f.Label), f.Name) }

func optionLabel(o review.FieldOption) string { return cmp.Or(strings.TrimSpace(o.Label), o.ID) }

func (e Entry) caption() string {
	caption := Visible(fieldLabel(e.Field))
	switch {
	case e.Multiple:
		return caption + pick(e.Required, " (one or more)", " (any, or none)")
	case e.Required:
		return caption
	default:
		return caption + " (optional)"
	}
}

// input describes the entry to the templates that every form uses. It is not marked as required to the browser,
// which would then hold up the form's other buttons too.
func (e Entry) input(ctx context.Context) input {
	in := input{name: e.Control, label: e.caption(), value: e.Initial, rows: e.rows, attributes: templ.Attributes{}}
	if refusal := refusalHere(ctx); refusal != nil {
		mistakes, _ := refusal.Problem.Extra[Mistakes].(map[string]string)
		in.mistake = mistakes[e.Control]
	}
	switch e.Type {
	case review.DateField:
		in.kind = "date"
	case review.NumberField:
		// A browser's own field for numbers may round a long one, and drops what it cannot read.
		in.attributes["spellcheck"] = "false"
	case review.TextField, review.BooleanField, review.ChoiceField:
	}
	return in
}

// isTicked reports whether an option is chosen. A group of radio buttons that was not sent starts afresh.
func (e Entry) isTicked(ctx context.Context, id string) bool {
	if e.Multiple {
		return ticked(ctx, e.Control, id, false)
	}
	return id == typed(ctx, e.Control, e.Initial)
}

// choices lists the options to tick. A radio button cannot be cleared, so an optional one gets one that means none.
func (e Entry) choices() []review.FieldOption {
	options := e.Options
	if e.Type == review.BooleanField {
		options = []review.FieldOption{{ID: "true", Label: "Yes"}, {ID: "false", Label: "No"}}
	}
	if e.Required || e.Multiple {
		return options
	}
	return append(options[:len(options):len(options)], review.FieldOption{Label: "No answer"})
}

func (e Entry) hasFiles() bool {
	for _, option := range e.Options {
		if option.File != "" {
			return true
		}
	}
	return false
}

// chosenOptions lists the options that a checked value of a choice names.
func chosenOptions(f review.Field, value json.RawMessage) []review.FieldOption {
	var ids []string
	if !f.Multiple {
		ids = []string{answerText(f, value)}
	} else if json.Unmarshal(value, &ids) != nil {
		return nil
	}
	var chosen []review.FieldOption
	for _, id := range ids {
		if option, found := f.Option(id); found {
			chosen = append(chosen, option)
		}
	}
	return chosen
}

// answerText is a checked value as a person reads it.
func answerText(f review.Field, value json.RawMessage) string {
	if f.Type == review.BooleanField {
		return pick(string(value) == "true", "Yes", "No")
	}
	var text string
	if json.Unmarshal(value, &text) != nil {
		return string(value)
	}
	return unixLines(text)
}

func (r Review) canAnswer() bool {
	return r.offers(func(o review.Option) bool { return o.ID == review.Answer })
}
