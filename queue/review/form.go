package review

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/sluice-console/sluice/internal/check"
	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/store"
)

// These bound a form, so that its page stays usable and its answer stays small.
const (
	MaxFields       = 50
	maxFieldOptions = 100 // This is for one field.
	maxFormOptions  = 500 // This is for all the fields together.
	maxFieldName    = 100 // An option's ID has the same limit.
)

// FieldType says what sort of value a field takes.
type FieldType string

// The types of field.
const (
	TextField    FieldType = "text"
	NumberField  FieldType = "number"
	BooleanField FieldType = "boolean"
	DateField    FieldType = "date"
	ChoiceField  FieldType = "choice"
)

// Form is what a question asks a person to fill in. It is part of the review's Content, so it can be erased.
type Form struct {
	Fields []Field `json:"fields" doc:"From 1 to 50."`
}

// Field is one value that a question asks for.
type Field struct {
	Name     string        `json:"name" doc:"The key of this value in the answer."`
	Label    string        `json:"label,omitempty" doc:"What the person reads. The name by default."`
	Type     FieldType     `json:"type" enum:"text,number,boolean,date,choice"`
	Required bool          `json:"required,omitempty"`
	Multiple bool          `json:"multiple,omitempty" doc:"For a choice: the answer is a list of ids."`
	Options  []FieldOption `json:"options,omitempty" doc:"For a choice: from 1 to 100."`
}

// FieldOption is one of the values that a choice offers.
type FieldOption struct {
	ID    string `json:"id" doc:"What the answer holds if this is chosen."`
	Label string `json:"label,omitempty" doc:"What the person reads. The id by default."`
	File  string `json:"file,omitempty" doc:"An ID from POST /files. A picture is shown as the option's button."`
}

// Option finds one of the field's options by its ID.
func (f Field) Option(id string) (FieldOption, bool) {
	i := slices.IndexFunc(f.Options, func(o FieldOption) bool { return o.ID == id })
	if i < 0 {
		return FieldOption{}, false
	}
	return f.Options[i], true
}

func (f Form) validate() error {
	const path = "question.fields"
	if len(f.Fields) == 0 {
		return problem.Field(path, "needs at least one field")
	}
	if err := check.Count(path, len(f.Fields), MaxFields); err != nil {
		return err
	}
	named := map[string]bool{}
	options := 0
	for i, field := range f.Fields {
		if err := field.validate(fieldPath(i)); err != nil {
			return err
		}
		if named[field.Name] {
			return problem.Field(fieldPath(i)+".name", "%q is taken; each field needs its own name", field.Name)
		}
		named[field.Name] = true
		options += len(field.Options)
	}
	if options > maxFormOptions {
		return problem.Field(path, "has %d options in all; the most is %d", options, maxFormOptions)
	}
	return nil
}

func fieldPath(i int) string { return fmt.Sprintf("question.fields[%d]", i) }

func (f Field) validate(path string) error {
	err := cmp.Or(
		check.Required(path+".name", f.Name),
		check.Line(path+".name", f.Name, maxFieldName),
		check.Line(path+".label", f.Label, check.MaxTitle),
		check.OneOf(path+".type", f.Type, TextField, NumberField, BooleanField, DateField, ChoiceField),
	)
	switch {
	case err != nil:
		return err
	case f.Type == ChoiceField:
		return validateOptions(path+".options", f.Options)
	case len(f.Options) > 0:
		return problem.Field(path+".options", "is only for a field of type choice")
	case f.Multiple:
		return problem.Field(path+".multiple", "is only for a field of type choice")
	default:
		return nil
	}
}

func validateOptions(path string, options []FieldOption) error {
	if len(options) == 0 {
		return problem.Field(path, "needs at least one option")
	}
	if err := check.Count(path, len(options), maxFieldOptions); err != nil {
		return err
	}
	taken := map[string]bool{}
	for i, option := range options {
		at := fmt.Sprintf("%s[%d]", path, i)
		err := cmp.Or(
			check.Required(at+".id", option.ID),
			check.Line(at+".id", option.ID, maxFieldName),
			check.Line(at+".label", option.Label, check.MaxTitle),
			check.Line(at+".file", option.File, check.MaxKey),
		)
		if err != nil {
			return err
		}
		if taken[option.ID] {
			return problem.Field(at+".id", "%q is taken; each option needs its own id", option.ID)
		}
		taken[option.ID] = true
	}
	return nil
}

// requireFiles checks that the project has every file that the options name. The form may be nil.
func (f *Form) requireFiles(r store.Reader, project string) error {
	if f == nil {
		return nil
	}
	for i, field := range f.Fields {
		for j, option := range field.Options {
			if option.File == "" {
				continue
			}
			path := fmt.Sprintf("%s.options[%d].file", fieldPath(i), j)
			if err := requireFile(r, project, path, option.File); err != nil {
				return err
			}
		}
	}
	return nil
}

// files lists the uploads that the options name. The form may be nil.
func (f *Form) files() []string {
	if f == nil {
		return nil
	}
	var ids []string
	for _, field := range f.Fields {
		for _, option := range field.Options {
			if option.File != "" {
				ids = append(ids, option.File)
			}
		}
	}
	return ids
}
