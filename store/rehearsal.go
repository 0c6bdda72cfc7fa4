package store

import (
	"context"
	"sync/atomic"
)

// Changes tells a caller whether its commands changed anything. See TrackChanges and Rehearse.
type Changes struct {
	rehearsal bool
	any       atomic.Bool
	outer     *Changes // It is told too, unless it is nil.
}

// Any reports whether a command has appended an event in its actor's name, or has called [Tx.MarkChanged].
// What Sluice only observed on the way, such as an expiry, does not count. Nor does a command that failed.
func (c *Changes) Any() bool { return c.any.Load() }

type changesKey struct{}

// TrackChanges returns a context whose commands report to the returned Changes.
// Most commands answer a repeat as a success, and this is how a caller tells the two apart.
func TrackChanges(ctx context.Context) (context.Context, *Changes) {
	outer := changesOf(ctx)
	changes := &Changes{rehearsal: outer.isRehearsal(), outer: outer}
	return context.WithValue(ctx, changesKey{}, changes), changes
}

// Rehearse returns a context whose commands run for real, reactions included, and are then rolled back.
// The caller keeps the answer. The returned Changes say whether the commands would have changed anything.
//
// Nothing is stored or announced, not even the trace of a refusal. Each command is rolled back on its own, so a second
// one does not see the first. Only the transaction is undone: do not rehearse a method that goes on to act outside it,
// such as by sending a message.
func Rehearse(ctx context.Context) (context.Context, *Changes) {
	changes := &Changes{rehearsal: true}
	return context.WithValue(ctx, changesKey{}, changes), changes
}

// changesOf returns the Changes that a context's commands report to, or nil.
func changesOf(ctx context.Context) *Changes {
	changes, _ := ctx.Value(changesKey{}).(*Changes)
	return changes
}

func (c *Changes) isRehearsal() bool { return c != nil && c.rehearsal }

func (c *Changes) record() {
	for ; c != nil; c = c.outer {
		c.any.Store(true)
	}
}

// MarkChanged says that the command has changed something outside the log. Appending an event needs no such call.
func (tx *Tx) MarkChanged() { tx.changed = true }
