package store

import (
	"context"
	"encoding/json"

	"github.com/sluice-console/sluice/internal/ids"
	"github.com/sluice-console/sluice/internal/problem"
)

type seenKey struct{}

// WithSeen returns a context whose commands know what their caller had seen when it decided to send them.
// The text means something only to the command, whose slice also makes it for the page. Without it, as from the API,
// a command acts on whatever it finds.
func WithSeen(ctx context.Context, seen string) context.Context {
	return context.WithValue(ctx, seenKey{}, &seen)
}

func seenOf(ctx context.Context) *string {
	seen, _ := ctx.Value(seenKey{}).(*string)
	return seen
}

// Seen returns what the command's caller had seen, if it said. See WithSeen.
func (tx *Tx) Seen() (seen string, said bool) {
	if tx.seen == nil {
		return "", false
	}
	return *tx.seen, true
}

// RequireSeen refuses the command if its caller had seen something other than current.
// The message says what has changed. A command calls this once it knows that it has something to do,
// so that a repeat stays harmless.
func (tx *Tx) RequireSeen(current, format string, args ...any) error {
	if seen, said := tx.Seen(); said && seen != current {
		return problem.Changed(format, args...)
	}
	return nil
}

// SeenAs sums up plain data that is too long for a form to carry.
func SeenAs(shown any) string {
	data, _ := json.Marshal(shown) // Plain data cannot fail.
	return ids.Digest(data)
}
