package views

import (
	"context"
	"io"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/a-h/templ"
)

type formKey struct{}

// form posts to action, and says which page it came from. If this very form
// was just refused, the fields inside it show what was typed and point at the fault.
// What is typed in it is kept as a draft until a command uses it, unless the field has autocomplete="off".
func form(action, class string) templ.Component {
	return templ.ComponentFunc(func(ctx context.Context, w io.Writer) error {
		return formElement(action, class).Render(context.WithValue(ctx, formKey{}, action), w)
	})
}

// refusalHere is the refusal of the form that is being rendered, or nil.
func refusalHere(ctx context.Context) *Refusal {
	if refusal := frameOf(ctx).Refusal; refusal != nil && refusal.Action == ctx.Value(formKey{}) {
		return refusal
	}
	return nil
}

// wasSent reports whether the form with this action was just refused, so that a section around it must be open.
func wasSent(ctx context.Context, action string) bool {
	refusal := frameOf(ctx).Refusal
	return refusal != nil && refusal.Action == action
}

// GoBackField is sent by a check page's way back, in a browser with no scripts.
const GoBackField = "go_back"

// unsentHere is what the form that is being rendered held and no command has used, or nil.
func unsentHere(ctx context.Context) url.Values {
	if unsent := frameOf(ctx).Unsent; unsent != nil && unsent.Action == ctx.Value(formKey{}) {
		return unsent.Typed
	}
	return nil
}

// sentHere is what the form that is being rendered held when it was sent, or nil if it starts afresh.
func sentHere(ctx context.Context) url.Values {
	if refusal := refusalHere(ctx); refusal != nil {
		return refusal.Typed
	}
	return unsentHere(ctx)
}

// asSeen is the value of a hidden field. Unsent text keeps the revision that it was typed against. So does a form that
// was refused for another reason, or that refusal would let a change slip past the person.
func asSeen(ctx context.Context, name, latest string) string {
	sent := unsentHere(ctx)
	if refusal := refusalHere(ctx); refusal.skippedCheck(name) {
		sent = refusal.Typed
	}
	if values := sent[name]; len(values) == 1 {
		return values[0]
	}
	return latest
}

// typed is what a field held when its form was sent, or otherwise initial.
func typed(ctx context.Context, name, initial string) string {
	if sent := sentHere(ctx); sent.Has(name) {
		return sent.Get(name)
	}
	return initial
}

// ticked is typed for a checkbox or a radio button.
func ticked(ctx context.Context, name, value string, initial bool) bool {
	if sent := sentHere(ctx); sent != nil {
		return slices.Contains(sent[name], value)
	}
	return initial
}

// input describes a field. Its name is also the Field of the problems that belong to it.
type input struct {
	name, label string
	value       string
	hint        string
	mistake     string // It is shown as the fault, where a refusal has one for each of several fields.
	kind        string // the input's type; text by default
	rows        int    // above 0, it is a textarea
	options     []option
	attributes  templ.Attributes
}

// option is one entry of a field that is a select.
type option struct{ value, label string }

func (in input) id(ctx context.Context) string {
	action, _ := ctx.Value(formKey{}).(string)
	return in.name + strings.ReplaceAll(action, "/", "-")
}

// fault is what is wrong with the field, or "". It also gives the refusal the label by which to name the field.
func (in input) fault(ctx context.Context) string {
	if in.mistake != "" {
		return Sentence(in.mistake)
	}
	refusal := refusalHere(ctx)
	if refusal == nil || (refusal.Problem.Field != in.name && !strings.HasPrefix(refusal.Problem.Field, in.name+".")) {
		return ""
	}
	if refusal.Problem.Field == in.name {
		refusal.label = in.label
	}
	return refusal.sentence()
}

func (in input) allAttributes(ctx context.Context) templ.Attributes {
	all := templ.Attributes{"id": in.id(ctx), "name": in.name}
	maps.Copy(all, in.attributes)
	if refusal := refusalHere(ctx); refusal != nil && refusal.Problem.Field != "" {
		delete(all, "autofocus") // A browser focuses the first field that asks, and that must be the one at fault.
	}
	if in.fault(ctx) != "" {
		all["aria-invalid"] = "true"
		all["autofocus"] = true
	}
	if in.hint != "" || in.fault(ctx) != "" {
		all["aria-describedby"] = in.id(ctx) + "-about"
	}
	return all
}
