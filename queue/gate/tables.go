package gate

import (
	"cmp"
	"slices"
	"time"

	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/internal/risk"
	"github.com/sluice-console/sluice/store"
)

// UnknownCounter counts the actions that are in doubt.
const UnknownCounter = "actions/unknown"

var (
	actionTable = store.NewTable("actions", "project, id, seq, key, digest, run_id, trace_id, root_trace_id, vendor, budget, stands_for, compensates, irreversible, "+
		"state, unsettled, in_doubt, lease_until, held, spent, record").Replacing(2, "state")
	callTable = store.NewTable("vendor_calls", "project, vendor, at, seq, bad")
)

func registerTables(schema *store.Schema) {
	schema.Tables("actions", "recoveries", "vendor_calls", "breakers", "halts")
	projectChange[Granted](schema)
	projectChange[Priced](schema)
	projectChange[MarkedUnknown](schema)
	store.Project(schema, func(w store.Writer, e store.Event, c Counted) error { return c.Save(w, e) })
	projectChange[Extended](schema)
	projectChange[Reported](schema)
	projectChange[Lapsed](schema)
	projectChange[Found](schema)
	projectChange[BecameUnknown](schema)
	projectChange[OperatorAsked](schema)
	projectChange[AttemptAllowed](schema)
	projectChange[Settled](schema)
	projectChange[Contradicted](schema)
	store.Declare[Overran](schema)
	store.Declare[FellBack](schema)
	registerRecoveries(schema)
	registerBreakers(schema)
	registerHalts(schema)
}

func projectChange[T change](schema *store.Schema) {
	store.Project(schema, func(w store.Writer, e store.Event, c T) error {
		before, exists, err := findBefore(w, e, c)
		if err != nil {
			return err
		}
		a := before
		a.Attempts, a.Findings = slices.Clone(a.Attempts), slices.Clone(a.Findings)
		c.apply(&a, e)
		a.UpdatedAt = e.Time
		store.Remember(w, rowKey{e.Stream, e.Subject}, a)
		if err := a.put(w); err != nil || !exists {
			return err
		}
		return cmp.Or(countDoubt(w, before, a), recordCall(w, e, before, a))
	})
}

func findBefore(r store.Reader, e store.Event, c change) (before Action, exists bool, err error) {
	if granted, ok := c.(Granted); ok && granted.Attempt == 1 {
		return Action{}, false, nil
	}
	before, err = Find(r, e.Stream, e.Subject)
	return before, true, err
}

func (a Action) put(w store.Writer) error {
	var leaseUntil time.Time
	if last := a.Last(); last.running() {
		leaseUntil = last.LeaseUntil
	}
	return actionTable.Put(w, a.Project, a.ActionID, a.Seq, a.Key, a.Digest, a.RunID, a.TraceID, a.RootTraceID, a.Vendor, a.Budget, a.Fallback.FirstKey,
		a.Compensates, a.Irreversibility == risk.Irreversible, a.State(), a.unsettled(), a.InDoubt(), leaseUntil, a.Held(), a.Spent, store.JSON(a))
}

func countDoubt(w store.Writer, before, after Action) error {
	switch {
	case before.InDoubt() == after.InDoubt():
		return nil
	case after.InDoubt():
		return store.Count(w, after.Project, UnknownCounter, +1)
	default:
		return store.Count(w, after.Project, UnknownCounter, -1)
	}
}

const selectRecords = "SELECT record FROM actions WHERE project = ? AND "

func scanAction(row store.Row) (a Action, err error) {
	err = row.Scan(store.JSON(&a))
	return a, err
}

// selectActions reads the actions of a project that meet a condition, which may end in ORDER BY and LIMIT.
func selectActions(r store.Reader, project, condition string, args ...any) ([]Action, error) {
	return store.All(r, scanAction, selectRecords+condition, append([]any{project}, args...)...)
}

func selectAction(r store.Reader, project, condition string, args ...any) (Action, bool, error) {
	return store.One(r, scanAction, selectRecords+condition, append([]any{project}, args...)...)
}

// Find reads an action by its ID. Another project's is not found.
func Find(r store.Reader, project, id string) (Action, error) {
	return store.Recall(r, rowKey{project, id}, func() (Action, error) {
		a, found, err := selectAction(actionTable.Only(r, "id", id), project, "id = ?", id)
		if !found {
			return Action{}, cmp.Or[error](err, problem.Missing("action", id))
		}
		return a, nil
	})
}

type rowKey struct{ project, id string }

// FindByKey reads an action by its key.
func FindByKey(r store.Reader, project, key string) (Action, bool, error) {
	return selectAction(actionTable.Only(r, "key", key), project, "key = ?", key)
}

// findNamed reads the action that a caller names by its ID or by its key.
func findNamed(r store.Reader, project, name string) (Action, bool, error) {
	a, found, err := selectAction(r, project, "id = ?", name)
	if found || err != nil {
		return a, found, err
	}
	return FindByKey(r, project, name)
}
