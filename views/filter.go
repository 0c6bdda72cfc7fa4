package views

import (
	"context"
	"io"
	"net/url"
	"strings"
	"time"

	"github.com/a-h/templ"

	"github.com/sluice-console/sluice/internal/problem"
)

// filterField is one field of a list's filter. Its name is the same in the address, in the API and in a problem.
type filterField struct {
	name, label string
	value       *string
}

// filterBar is all the fields of a list's filter.
type filterBar []filterField

// read fills the fields from the query of an address.
func (bar filterBar) read(query url.Values) {
	for _, field := range bar {
		*field.value = strings.TrimSpace(query.Get(field.name))
	}
}

// label is empty if the filter has no such field.
func (bar filterBar) label(name string) string {
	for _, field := range bar {
		if field.name == name {
			return field.label
		}
	}
	return ""
}

// used lists the fields that are not empty.
func (bar filterBar) used() (fields filterBar) {
	for _, field := range bar {
		if *field.value != "" {
			fields = append(fields, field)
		}
	}
	return fields
}

// summary says what the filter is while its form is folded.
func (bar filterBar) summary() string {
	parts := []string{"Filter"}
	for _, field := range bar.used() {
		parts = append(parts, field.label+": "+Visible(*field.value))
	}
	return dotted(parts...)
}

// pairs gives the names and values for Link.
func (bar filterBar) pairs() (pairs []string) {
	for _, field := range bar.used() {
		pairs = append(pairs, field.name, *field.value)
	}
	return pairs
}

// labelled puts a field's label in the place of its name, with which a problem's detail starts.
func (bar filterBar) labelled(fault *problem.Error) *problem.Error {
	copied := *fault
	copied.Detail = bar.label(fault.Field) + strings.TrimPrefix(fault.Detail, fault.Field)
	return &copied
}

func (f filterField) input() input {
	in := input{name: f.name, label: f.label, value: *f.value}
	if f.name == "from" || f.name == "to" {
		// A date field would drop a time, or a mistake, that came in the address.
		in.kind = pick(in.value == "" || isDate(in.value), "date", "text")
	}
	return in
}

func isDate(text string) bool {
	_, err := time.Parse(time.DateOnly, text)
	return err == nil
}

// filterFields renders the form's fields, and points at the one that is at fault, if any is.
func filterFields(bar filterBar, inputs []input, fault *problem.Error) templ.Component {
	return templ.ComponentFunc(func(ctx context.Context, w io.Writer) error {
		const formName = "/filter"
		frame := frameOf(ctx)
		if fault != nil {
			frame.Refusal = &Refusal{Action: formName, Problem: bar.labelled(fault)}
		}
		ctx = context.WithValue(WithFrame(ctx, frame), formKey{}, formName)
		for _, in := range inputs {
			if err := field(in).Render(ctx, w); err != nil {
				return err
			}
		}
		return nil
	})
}
