package review

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/sluice-console/sluice/internal/check"
	"github.com/sluice-console/sluice/internal/exactjson"
	"github.com/sluice-console/sluice/internal/problem"
)

// maxNumberLength bounds the characters of a number in an answer. Within it, every digit is kept.
const maxNumberLength = 100

// Values holds an answer: the JSON of each value, exactly as it was given, by the name of its field.
type Values map[string]json.RawMessage

// Path names the field in a refusal of an answer.
func (f Field) Path() string { return "answer." + f.Name }

// Check returns an answer without its nulls, or refuses it for its first value that is unknown, missing or wrong.
func (f Form) Check(given Values) (Values, error) {
	names := make([]string, len(f.Fields))
	for i, field := range f.Fields {
		names[i] = field.Name
	}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if !slices.Contains(names, name) {
			const format = "is not a field of this question; its fields are %s"
			return nil, problem.Field(Field{Name: shortened(name)}.Path(), format, strings.Join(names, ", "))
		}
	}
	checked := Values{}
	for _, field := range f.Fields {
		value := given[field.Name]
		if err := field.Check(value); err != nil {
			return nil, err
		}
		if !exactjson.IsAbsent(value) {
			checked[field.Name] = value
		}
	}
	return checked, nil
}

func shortened(name string) string {
	if letters := []rune(name); len(letters) > maxFieldName {
		return string(letters[:maxFieldName]) + "…"
	}
	return name
}

// Check refuses a value that the field does not take. A value that is left out, or is null, counts as missing.
func (f Field) Check(value json.RawMessage) error {
	switch {
	case exactjson.IsAbsent(value) && f.Required:
		return problem.Field(f.Path(), "is required")
	case exactjson.IsAbsent(value):
		return nil
	case f.Type == NumberField:
		return f.checkNumber(value)
	case f.Type == BooleanField:
		return f.checkBoolean(value)
	case f.Type == DateField:
		return f.checkDate(value)
	case f.Type == ChoiceField && f.Multiple:
		return f.checkChoices(value)
	case f.Type == ChoiceField:
		return f.checkChoice(value)
	default:
		return f.checkText(value)
	}
}

// IsNumber reports whether a text is one number as JSON writes it, with nothing around it.
func IsNumber(text string) bool {
	return text != "" && strings.Trim(text, "0123456789+-.eE") == "" && json.Valid([]byte(text))
}

func (f Field) checkNumber(value json.RawMessage) error {
	if !IsNumber(string(value)) {
		return problem.Field(f.Path(), "must be a number, such as 12 or 12.5")
	}
	return check.Text(f.Path(), string(value), maxNumberLength)
}

func (f Field) checkBoolean(value json.RawMessage) error {
	if text := string(value); text != "true" && text != "false" {
		return problem.Field(f.Path(), "must be true or false")
	}
	return nil
}

func (f Field) checkDate(value json.RawMessage) error {
	text, _ := asString(value)
	if _, err := time.Parse(time.DateOnly, text); err != nil {
		return problem.Field(f.Path(), "must be a date that exists, written as year-month-day: 2027-01-31")
	}
	return nil
}

func (f Field) checkText(value json.RawMessage) error {
	text, isString := asString(value)
	if !isString {
		return problem.Field(f.Path(), "must be a string")
	}
	if f.Required && strings.TrimSpace(text) == "" {
		return problem.Field(f.Path(), "is required")
	}
	return check.Text(f.Path(), text, check.MaxNote)
}

func (f Field) checkChoice(value json.RawMessage) error {
	id, isString := asString(value)
	if !isString {
		return problem.Field(f.Path(), "must be the id of one option, as a string")
	}
	return f.checkOption(id)
}

func (f Field) checkChoices(value json.RawMessage) error {
	var ids []string
	if exactjson.Decode(value, &ids) != nil {
		return problem.Field(f.Path(), "must be a list of the ids of options")
	}
	if f.Required && len(ids) == 0 {
		return problem.Field(f.Path(), "is required")
	}
	for i, id := range ids {
		if err := f.checkOption(id); err != nil {
			return err
		}
		if slices.Contains(ids[:i], id) {
			return problem.Field(f.Path(), "has %q twice", id)
		}
	}
	return nil
}

func (f Field) checkOption(id string) error {
	ids := make([]string, len(f.Options))
	for i, option := range f.Options {
		ids[i] = option.ID
	}
	return check.OneOf(f.Path(), id, ids...)
}

func asString(value json.RawMessage) (text string, isString bool) {
	err := exactjson.Decode(value, &text)
	return text, err == nil
}
