package client

import (
	"bytes"
	"encoding/json"
	"fmt"
)

// These are choices for a Ballot, besides "approve" and "reject".
const (
	ChoiceAnswer         = "answer"          // It answers a question, with the ballot's Answer.
	ChoiceRequestChanges = "request_changes" // It sends a revisable review back, and needs a note.
)

// Question asks a person for values. Give it in a ReviewRequest, in the place of an action.
type Question struct {
	Fields []Field `json:"fields"`
}

// FieldType says what sort of value a field takes.
type FieldType string

// The types of field.
const (
	TextField    FieldType = "text"
	NumberField  FieldType = "number"
	BooleanField FieldType = "boolean"
	DateField    FieldType = "date"   // The answer is a string, such as "2027-01-31".
	ChoiceField  FieldType = "choice" // The answer is an option's ID or, with Multiple, a list of them.
)

// Field is one value that a question asks for.
type Field struct {
	Name     string        `json:"name"` // This is the value's key in the answer.
	Label    string        `json:"label,omitempty"`
	Type     FieldType     `json:"type"`
	Required bool          `json:"required,omitempty"`
	Multiple bool          `json:"multiple,omitempty"`
	Options  []FieldOption `json:"options,omitempty"`
}

// FieldOption is one of the values that a choice offers.
type FieldOption struct {
	ID    string `json:"id"`
	Label string `json:"label,omitempty"`
	File  string `json:"file,omitempty"` // This is an ID from Upload. A picture is shown as the option's button.
}

// HasAnswer reports whether the review is a question that a person has answered, and that answer is still kept.
func (r Review) HasAnswer() bool { return r.Decision != nil && len(r.Decision.Answer) > 0 }

// ReadAnswer decodes a question's answer into a struct or a map, as json.Unmarshal does. A number that lands in an
// interface is a json.Number, with every digit. It is an error if the question has no answer.
func (r Review) ReadAnswer(into any) error {
	if !r.HasAnswer() {
		return fmt.Errorf("sluice: review %s is %s, and holds no answer", r.ID, r.State)
	}
	decoder := json.NewDecoder(bytes.NewReader(r.Decision.Answer))
	decoder.UseNumber()
	return decoder.Decode(into)
}

// SentBack reports whether a person asked for changes, which Decision.Note describes. Answer with a new request that
// has a new Key, and this review's ID in Supersedes. SentBack stays true once that has cancelled this review, so a
// program that starts again from its first version takes the same path.
func (r Review) SentBack() bool {
	return r.Revisable && r.Decision != nil && r.Decision.Choice == ChoiceRequestChanges
}
