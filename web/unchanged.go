package web

import (
	"cmp"
	"context"
	"fmt"

	"github.com/sluice-console/sluice/store"
	"github.com/sluice-console/sluice/views"
)

// acting runs a form's handler so that it acts only on what was seen, and reports only what it did.
//
// If the form has a field named seen, its commands are given that: see store.WithSeen and seen in views/form.templ.
// If none of its commands changes anything, redirect says so in place of the handler's message.
func acting(act handler) handler {
	return func(v *visit) error {
		plain := v.ctx
		defer func() { v.ctx, v.changes = plain, nil }() // A refusal goes on to show a page, which may redirect.
		v.ctx, v.changes = store.TrackChanges(v.ctx)
		if v.Request().PostForm.Has("seen") {
			v.ctx = store.WithSeen(v.ctx, v.field("seen"))
		}
		return act(v)
	}
}

// ifUnchanged gives the reason to show if the form turns out to have changed nothing.
func (v *visit) ifUnchanged(format string, args ...any) {
	v.whyUnchanged = fmt.Sprintf(format, args...)
}

// truthful returns a form's message of success, unless the form has changed nothing.
func (v *visit) truthful(flash string) string {
	if v.changes == nil || v.changes.Any() {
		return flash
	}
	return views.NothingChanged + " " + cmp.Or(v.whyUnchanged, "It was already as you asked.")
}

// seenOf is the context for a command on one of a form's selected rows: see seenInRow in views/form.templ.
func (v *visit) seenOf(id string) context.Context {
	if !v.Request().PostForm.Has("seen-" + id) {
		return v.ctx
	}
	return store.WithSeen(v.ctx, v.field("seen-"+id))
}
