package web

import (
	"encoding/json"

	"github.com/sluice-console/sluice/queue/review"
)

// editorIsStale reports whether the form's arguments editor started from other arguments than the review has now.
// Approving its text would undo a colleague's edit.
func (v *visit) editorIsStale(r review.Review) bool {
	form := v.Request().PostForm
	if form.Has("args_from") {
		return form.Get("args_from") != r.Digest
	}
	return form.Has("args") && r.Edited() && v.number("revision") != r.Revision // An older page has no args_from.
}

// setAsideStaleArgs makes a refused form's stale editor start again from the review's arguments.
// It returns the text that was in it, if the person had changed that.
func (v *visit) setAsideStaleArgs(r review.Review) string {
	if !v.editorIsStale(r) {
		return ""
	}
	text := v.field("args")
	v.Request().PostForm.Del("args")
	if v.frame.Unsent != nil {
		v.frame.Unsent.Typed.Del("args")
	}
	digest, err := review.Action{Name: r.Action, Args: json.RawMessage(text)}.Digest()
	if err == nil && (digest == v.field("args_from") || digest == r.Digest) {
		return ""
	}
	return text
}
