package web

import (
	"net/url"
	"strings"

	"github.com/a-h/templ"

	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/views"
)

// questionPanel shows a closed question. While it is pending, the decision's form shows it.
func (s *Server) questionPanel(v *visit, r review.Detail) (templ.Component, error) {
	if r.State == review.Pending {
		return nil, nil
	}
	files := views.Files{}
	return views.AnswerPanel(r, files), v.describeOptionFiles(files, r.Content)
}

// describeOptionFiles adds the uploads that a question's options name to files.
func (v *visit) describeOptionFiles(files views.Files, content review.Content) error {
	var uploads []review.Evidence
	for _, id := range (review.Content{Question: content.Question}).Uploads() {
		uploads = append(uploads, review.NewEvidence("", review.Upload, id))
	}
	return v.describeFiles(files, uploads)
}

// readAnswer reads a question's form, and finds all its mistakes at once.
func (v *visit) readAnswer(form review.Form) (review.Values, error) {
	values := review.Values{}
	var found mistakes
	for _, entry := range views.QuestionEntries(form) {
		value := entry.Value(v.fields(entry.Control))
		found.add(entry.Control, entry.Mistake(value))
		if value != nil {
			values[entry.Name] = value
		}
	}
	return values, found.refusal()
}

// mistakes gathers what is wrong in a form's entries, so that the page can show each beside its field.
type mistakes struct {
	first     string
	byControl map[string]string
}

func (m *mistakes) add(control, mistake string) {
	if mistake == "" {
		return
	}
	if m.byControl == nil {
		m.first = control
		m.byControl = map[string]string{}
	}
	m.byControl[control] = mistake
}

// refusal is nil if there are no mistakes.
func (m *mistakes) refusal() error {
	if m.byControl == nil {
		return nil
	}
	refusal := problem.New(problem.Invalid, "invalid", "%s", m.byControl[m.first])
	return refusal.At(m.first).With(views.Mistakes, m.byControl)
}

// typedEntries is the answer or the arguments as they were typed. A check page sends them on in that form, so that
// going back without scripts finds every field as it was left.
func (v *visit) typedEntries() url.Values {
	typed := url.Values{}
	for name, values := range v.Request().PostForm {
		if name == "args" || strings.HasPrefix(name, views.ArgumentPrefix) || strings.HasPrefix(name, views.AnswerPrefix) {
			typed[name] = values
		}
	}
	return typed
}
