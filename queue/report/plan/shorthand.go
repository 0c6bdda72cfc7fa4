package plan

import (
	"errors"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Checks is a list of checks. A file may give one without the list.
type Checks []Check

// Words is a list of short texts. A file may give one without the list.
type Words []string

// UnmarshalJSONFrom reads one check or a list of them.
func (c *Checks) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	return oneOrMany(decoder, (*[]Check)(c))
}

// UnmarshalJSONFrom reads one text or a list of them.
func (w *Words) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	return oneOrMany(decoder, (*[]string)(w))
}

func oneOrMany[T any](decoder *jsontext.Decoder, list *[]T) error {
	if decoder.PeekKind() == '[' {
		return json.UnmarshalDecode(decoder, list)
	}
	*list = make([]T, 1)
	return json.UnmarshalDecode(decoder, &(*list)[0])
}

// UnmarshalJSONFrom reads a check's fields, or a sentence as its description.
func (c *Check) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	type fields Check
	if decoder.PeekKind() == '"' {
		return json.UnmarshalDecode(decoder, &c.Description)
	}
	return json.UnmarshalDecode(decoder, (*fields)(c))
}

// UnmarshalJSONFrom reads a trigger's fields, or a sentence as its description.
func (t *Trigger) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	type fields Trigger
	if decoder.PeekKind() == '"' {
		return json.UnmarshalDecode(decoder, &t.Description)
	}
	return json.UnmarshalDecode(decoder, (*fields)(t))
}

// UnmarshalJSONFrom reads a string, a boolean, or a number digit for digit.
func (v *Value) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	token, err := decoder.ReadToken()
	if err != nil {
		return err
	}
	switch token.Kind() {
	case '"', '0', 't', 'f':
		*v = Value(token.String())
		return nil
	default:
		return errors.New("must be a number, a short code, true or false")
	}
}
