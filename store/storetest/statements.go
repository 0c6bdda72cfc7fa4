package storetest

import (
	"slices"
	"sync"
)

// Statement is one statement that a store ran.
type Statement struct {
	Query string
	Args  []any
}

// StatementLog collects statements. Give its Record to store.Options.Trace.
type StatementLog struct {
	mu         sync.Mutex
	statements []Statement
}

// Record adds a statement.
func (l *StatementLog) Record(query string, args []any) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.statements = append(l.statements, Statement{query, slices.Clone(args)})
}

// Take returns the statements since the last call, oldest first.
func (l *StatementLog) Take() []Statement {
	l.mu.Lock()
	defer l.mu.Unlock()
	taken := l.statements
	l.statements = nil
	return taken
}
