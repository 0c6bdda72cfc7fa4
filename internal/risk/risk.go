// Package risk grades how hard an action is to take back.
package risk

import (
	"slices"

	"github.com/sluice-console/sluice/internal/check"
)

// Level is an action's irreversibility.
type Level string

// The levels, gravest first.
const (
	Irreversible Level = "irreversible"
	Costly       Level = "costly"
	Reversible   Level = "reversible"
)

var levels = []Level{Irreversible, Costly, Reversible}

// Rank is 0 for the gravest level, and grows from there.
func (l Level) Rank() int { return slices.Index(levels, l) }

// Validate accepts a level, or none.
func (l Level) Validate(field string) error {
	if l == "" {
		return nil
	}
	return check.OneOf(field, l, levels...)
}

// AtLeast returns the graver of l and other. An empty level yields to any.
func (l Level) AtLeast(other Level) Level {
	if l == "" || (other != "" && other.Rank() < l.Rank()) {
		return other
	}
	return l
}
