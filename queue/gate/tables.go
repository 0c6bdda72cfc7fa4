package gate

import (
	"slices"
	"time"

	"github.com/sluice-console/sluice/internal/risk"
	"github.com/sluice-console/sluice/store"
)

// UnknownCounter counts the actions that are in doubt.
const UnknownCounter = "actions/unknown"

// The first two columns of an action are its key. Only those from state on change after its first grant.
const actionColumns = "project, id, seq, key, digest, run_id, trace_id, root_trace_id, vendor, budget, " +
	"stands_for, compensates, irreversible, state, unsettled, in_doubt, lease_until, held, spent, record"

var actionTable = store.NewTable("actions", actionColumns).Replacing(2, "state")

func registerTables(schema *store.Schema) {
	schema.Tables("actions", "recoveries", "vendor_calls", "breakers", "halts")
	projectActionEvent[Granted](schema)
	projectActionEvent[Priced](schema)
	projectActionEvent[MarkedUnknown](schema)
	projectActionEvent[Extended](schema)
	projectActionEvent[Reported](schema)
	projectActionEvent[Lapsed](schema)
	projectActionEvent[Found](schema)
	projectActionEvent[BecameUnknown](schema)
	projectActionEvent[OperatorAsked](schema)
	projectActionEvent[AttemptAllowed](schema)
	projectActionEvent[Settled](schema)
	projectActionEvent[Contradicted](schema)
	projectActionEvent[PaidAgain](schema)
	projectActionEvent[Corrected](schema)
	projectActionEvent[Refunded](schema)
	projectActionEvent[MadePrivate](schema)
	projectActionEvent[Metered](schema)
	projectActionEvent[Estimated](schema)
	projectActionEvent[Excused](schema)
	store.Project(schema, projectRefundCost)
	store.React(schema, followRefund)
	store.Project(schema, func(w store.Writer, e store.Event, counted Counted) error { return counted.Save(w, e) })
	store.Declare[Overran](schema)
	store.Declare[FellBack](schema)
	store.Declare[Erased](schema)
	registerRecoveries(schema)
	registerBreakers(schema)
	registerHalts(schema)
	registerMappings(schema)
	registerRelays(schema)
}

// projectActionEvent registers an event type that changes the row of its subject, an action.
func projectActionEvent[T actionEvent](schema *store.Schema) {
	store.Project(schema, func(w store.Writer, e store.Event, payload T) error {
		return applyActionEvent(w, e, payload)
	})
}

func applyActionEvent(w store.Writer, e store.Event, payload actionEvent) error {
	if granted, ok := payload.(Granted); ok && granted.Attempt == 1 {
		first := Action{}.with(e, payload)
		if err := putAction(w, first); err != nil {
			return err
		}
		return addToSearch(w, e, first)
	}
	before, err := Find(w, e.Stream, e.Subject)
	if err != nil {
		return err
	}
	after := before.with(e, payload)
	if err := putAction(w, after); err != nil {
		return err
	}
	if err := restrict(w, before, after); err != nil {
		return err
	}
	if err := countInDoubt(w, before, after); err != nil {
		return err
	}
	if err := countDoubtInRun(w, before, after); err != nil {
		return err
	}
	return putVendorCall(w, e, before, after)
}

// with returns the action as an event leaves it. It copies the slices, which callers of Find may still hold.
func (a Action) with(e store.Event, payload actionEvent) Action {
	a.Attempts = slices.Clone(a.Attempts)
	a.Findings = slices.Clone(a.Findings)
	payload.apply(&a, e)
	a.UpdatedAt = e.Time
	return a
}

func putAction(w store.Writer, a Action) error {
	var leaseUntil time.Time
	if last := a.Last(); last.running() {
		leaseUntil = last.LeaseUntil
	}
	store.Remember(w, actionCacheKey{a.Project, a.ActionID}, a)
	return actionTable.Put(w,
		a.Project, a.ActionID, a.Seq, a.Key, a.Digest, a.RunID, a.TraceID, a.RootTraceID, a.Vendor, a.Budget,
		a.Fallback.FirstKey, a.Compensates, a.Irreversibility == risk.Irreversible,
		a.State(), a.unsettled(), a.InDoubt(), leaseUntil, a.Held(), a.Spent, store.JSON(a))
}
