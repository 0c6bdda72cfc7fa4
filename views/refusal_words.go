package views

import (
	"cmp"
	"context"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/a-h/templ"

	"github.com/sluice-console/sluice/internal/problem"
)

// A problem's detail starts with the name that programs know a field by, as in "expires_at must be a date".
// A person knows the field only by its label, so every page shows "Expiry must be a date".

// Render writes a whole page.
//
// A refusal is told at the top of the page, before the field that knows its own label is rendered. So a page with a
// refusal is rendered twice, and the first time only finds that label.
func Render(ctx context.Context, w io.Writer, frame Frame, page templ.Component) error {
	ctx = WithFrame(ctx, frame)
	if frame.Refusal != nil && frame.Refusal.Problem.Field != "" {
		if err := page.Render(ctx, io.Discard); err != nil {
			return err
		}
	}
	return page.Render(ctx, w)
}

// sentence says why the form was refused.
func (r *Refusal) sentence() string { return Explain(r.Problem, r.label) }

// Explain words a problem for a person, with label in the place of the field's name. If label is empty, the name is
// spelled as words. A path into a document, such as rules[0].when, stays as it is, since the person wrote it so.
func Explain(fault *problem.Error, label string) string {
	rest, startsWithName := strings.CutPrefix(fault.Detail, fault.Field+" ")
	if fault.Field == "" || !startsWithName {
		return Sentence(fault.Detail)
	}
	return Sentence(cmp.Or(asSubject(label), nameInWords(fault.Field)) + " " + rest)
}

// aside matches the end of a label that only explains it, as in "From (UTC)" or "Owner, if any".
var aside = regexp.MustCompile(`( \(|, ).*`)

// asSubject fits a label to start a sentence. It is quoted unless it is a single noun.
func asSubject(label string) string {
	label = aside.ReplaceAllString(label, "")
	notNouns := []string{"By", "Expires", "For", "From", "Lasts", "Starting", "To", "Until", "Why"}
	if strings.Contains(label, " ") || slices.Contains(notNouns, label) {
		return "“" + label + "”"
	}
	return label
}

// nameInWords turns run_id into "run ID".
func nameInWords(name string) string {
	if strings.ContainsAny(name, ".[") {
		return name
	}
	parts := strings.Split(name, "_")
	for i, part := range parts {
		if part == "id" || part == "url" {
			parts[i] = strings.ToUpper(part)
		}
	}
	return strings.Join(parts, " ")
}
