package incident

import (
	"fmt"
	"slices"
	"strings"

	"github.com/sluice-console/sluice/internal/check"
	"github.com/sluice-console/sluice/internal/words"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/budget"
	"github.com/sluice-console/sluice/queue/gate"
	"github.com/sluice-console/sluice/store"
)

// registerWitnesses covers the events that raise no alert, and belong on the timeline of an incident that is open anyway.
func registerWitnesses(schema *store.Schema) {
	store.React(schema, onReported)
	store.React(schema, func(tx *store.Tx, e store.Event, c gate.FellBack) error {
		seen := sighting(e, c)
		seen.Recovery = true
		return witness(tx, seen, Scope{Vendor: c.For.Vendor}, rootScope(c.Origin))
	})
	store.React(schema, func(tx *store.Tx, e store.Event, c gate.Halted) error {
		return witness(tx, sighting(e, c), Scope{RootTraceID: c.RootTraceID, Vendor: c.Vendor})
	})
	store.React(schema, func(tx *store.Tx, e store.Event, c gate.Lifted) error {
		return witness(tx, sighting(e, c), Scope{RootTraceID: c.RootTraceID, Vendor: c.Vendor})
	})
	store.React(schema, func(tx *store.Tx, e store.Event, c budget.Exhausted) error {
		return witness(tx, sighting(e, c), rootScope(c.Origin))
	})
}

// onReported notes a failure at a vendor that is in trouble, and a retry that came good.
func onReported(tx *store.Tx, e store.Event, c gate.Reported) error {
	if open, err := CountUnresolved(tx, tx.Stream()); open == 0 || err != nil {
		return err
	}
	seen, vendor, root := sighting(e, c), Scope{Vendor: c.Vendor}, rootScope(c.Origin)
	if c.Outcome == gate.Failed {
		seen.Touches = root.RootTraceID
		return witness(tx, seen, vendor)
	}
	action, err := gate.Find(tx, tx.Stream(), c.ActionID)
	if err != nil || c.Outcome != gate.Succeeded || !slices.ContainsFunc(action.Attempts, func(a gate.Attempt) bool { return a.State == gate.Failed }) {
		return err
	}
	seen.Text, seen.Recovery = fmt.Sprintf("%s succeeded at attempt %d", c.Key, len(action.Attempts)), true
	return witness(tx, seen, vendor, root)
}

func sighting(e store.Event, payload store.Payload) Observed {
	who := policy.NameOf(e.Actor)
	if e.Actor == store.SystemActor {
		who = "Sluice"
	}
	return Observed{What: e.Type, Text: words.Clip(who+" "+payload.Describe(), 2*check.MaxTitle), By: personIn(e.Actor)}
}

// witness adds a line to the timeline of each scope's incident, if it is unresolved.
func witness(tx *store.Tx, seen Observed, scopes ...Scope) error {
	suffix := workSuffix
	if strings.HasPrefix(seen.What, "halt.") {
		suffix = ""
	}
	for _, scope := range slices.Compact(scopes) {
		i, found, err := findUnresolved(tx, scope)
		if found {
			err = observe(tx, i.ID+suffix, seen)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// findUnresolved finds a scope's incident by any trace under its root.
func findUnresolved(tx *store.Tx, scope Scope) (i Incident, found bool, err error) {
	if scope == (Scope{}) {
		return i, false, nil
	}
	if scope.RootTraceID != "" {
		if scope.RootTraceID, err = RootOf(tx, tx.Stream(), scope.RootTraceID); err != nil {
			return i, false, err
		}
	}
	i, found, err = findByScope(tx, tx.Stream(), scope)
	return i, found && i.Unresolved(), err
}
