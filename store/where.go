package store

import "strings"

// Where gathers the conditions of a query with their arguments. The zero value matches everything.
type Where struct {
	conditions []string
	args       []any
}

// And adds a condition.
func (w *Where) And(condition string, args ...any) {
	w.conditions = append(w.conditions, condition)
	w.args = append(w.args, args...)
}

// If adds a condition only if it applies.
func (w *Where) If(applies bool, condition string, args ...any) {
	if applies {
		w.And(condition, args...)
	}
}

// SQL is the text to put after WHERE.
func (w *Where) SQL() string {
	if len(w.conditions) == 0 {
		return "TRUE"
	}
	return strings.Join(w.conditions, " AND ")
}

// Args are the arguments, in order.
func (w *Where) Args() []any { return w.args }
