package incident

import (
	"fmt"
	"slices"

	"github.com/sluice-console/sluice/internal/check"
	"github.com/sluice-console/sluice/internal/words"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/budget"
	"github.com/sluice-console/sluice/queue/gate"
	"github.com/sluice-console/sluice/store"
)

// registerTimelineReactions reacts to the events that raise no alert, but belong on the timeline of an open incident.
func registerTimelineReactions(schema *store.Schema) {
	store.React(schema, onReported)
	store.React(schema, func(tx *store.Tx, e store.Event, c gate.FellBack) error {
		seen := observationOf(e, c)
		seen.Recovery = true
		return addToTimelines(tx, seen, Scope{Vendor: c.For.Vendor}, rootScope(c.Origin))
	})
	store.React(schema, func(tx *store.Tx, e store.Event, c gate.Halted) error {
		return addToTimelines(tx, observationOf(e, c), Scope{RootTraceID: c.RootTraceID, Vendor: c.Vendor})
	})
	store.React(schema, func(tx *store.Tx, e store.Event, c gate.Lifted) error {
		return addToTimelines(tx, observationOf(e, c), Scope{RootTraceID: c.RootTraceID, Vendor: c.Vendor})
	})
	store.React(schema, func(tx *store.Tx, e store.Event, c budget.Exhausted) error {
		return addToTimelines(tx, observationOf(e, c), rootScope(c.Origin))
	})
}

// onReported puts on the timeline a failure at a vendor that has an incident, and a retry that succeeded.
func onReported(tx *store.Tx, e store.Event, c gate.Reported) error {
	unresolved, err := CountUnresolved(tx, tx.Stream())
	if err != nil {
		return err
	}
	if unresolved == 0 {
		return nil
	}
	seen := observationOf(e, c)
	vendor := Scope{Vendor: c.Vendor}
	root := rootScope(c.Origin)
	if c.Outcome == gate.Failed {
		seen.Touches = root.RootTraceID
		return addToTimelines(tx, seen, vendor)
	}
	action, err := gate.Find(tx, tx.Stream(), c.ActionID)
	if err != nil {
		return err
	}
	failedBefore := slices.ContainsFunc(action.Attempts, func(a gate.Attempt) bool { return a.State == gate.Failed })
	if c.Outcome != gate.Succeeded || !failedBefore {
		return nil
	}
	seen.Text = fmt.Sprintf("%s succeeded at attempt %d", c.Label(), len(action.Attempts))
	seen.Recovery = true
	return addToTimelines(tx, seen, vendor, root)
}

// observationOf words another slice's event as a line of a timeline.
func observationOf(e store.Event, payload store.Payload) Observed {
	who := policy.NameOf(e.Actor)
	if e.Actor == store.SystemActor {
		who = "Sluice"
	}
	what := payload.Describe()
	if action, ok := payload.(interface{ Relabel(text string) string }); ok { // It embeds a gate.Ref.
		what = action.Relabel(what)
	}
	text := words.Clip(who+" "+what, 2*check.MaxTitle)
	return Observed{What: e.Type, Text: text, By: personIn(e.Actor)}
}

// addToTimelines adds a line to the timeline of each scope's incident, if it is unresolved.
func addToTimelines(tx *store.Tx, seen Observed, scopes ...Scope) error {
	suffix := workSuffix
	if isHalt(seen.What) {
		suffix = ""
	}
	for _, scope := range slices.Compact(scopes) {
		i, found, err := findUnresolved(tx, scope)
		if err != nil {
			return err
		}
		if !found {
			continue
		}
		if err := appendAsSystem(tx, i.ID+suffix, seen); err != nil {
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
		scope.RootTraceID, err = RootOf(tx, tx.Stream(), scope.RootTraceID)
		if err != nil {
			return i, false, err
		}
	}
	i, found, err = findByScope(tx, tx.Stream(), scope)
	return i, found && i.Unresolved(), err
}
