package gate_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/sluice-console/sluice/queue/gate"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/store"
	"github.com/sluice-console/sluice/store/storetest"
)

// twice makes the store run the function of a call's first command two times, and fails the test on an error.
// The command shares its batch with a neighbour whose row the database rejects.
func twice[T any](f fixture, call func() (T, error)) T {
	f.T.Helper()
	events := store.NewTable("events", "stream, seq, at, type, version, actor, subject, data, hash")
	repeatFirstEvent := func(tx *store.Tx) error {
		return events.Put(tx, f.Project, 1, 0, "", 1, "", "", "{}", []byte{})
	}
	var (
		result            T
		err, neighbourErr error
	)
	storetest.InOneBatch(f.Store,
		func() { result, err = call() },
		func() { neighbourErr = f.asSystem(repeatFirstEvent) },
	)
	equal(f.T, "the neighbour failed", neighbourErr != nil, true)
	f.OK(err)
	return result
}

func (f fixture) asSystem(run func(*store.Tx) error) error {
	return f.Store.Do(f.T.Context(), store.Command{Stream: f.Project, Actor: store.SystemActor, Run: run})
}

func TestAnAgentsCommandsMayRunTwice(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		ctx := t.Context()
		request := f.approve(pay("a", recovery(gate.Lookup)))
		grant := twice(f, func() (gate.Answer, error) { return f.Gate.Begin(ctx, f.agent, request) })
		id := grant.ActionID
		equal(t, "the approval's user", f.Review(request.ReviewID).UsedBy, id)
		f.wantMoney("0", "10")

		f.Advance(time.Second)
		beat := twice(f, func() (gate.Answer, error) { return f.Gate.Heartbeat(ctx, f.agent, id, grant.AttemptID) })
		equal(t, "the lease left", beat.LeaseLeft, time.Minute)

		unknown := gate.Result{AttemptID: grant.AttemptID, Outcome: gate.Unknown}
		twice(f, func() (gate.Detail, error) { return f.Gate.Report(ctx, f.agent, id, unknown) })
		equal(t, "unknowns", f.unknowns(), 1)

		applied := gate.Discovery{Applied: true}
		found := twice(f, func() (gate.Detail, error) { return f.Gate.RecordFinding(ctx, f.agent, id, applied) })
		equal(t, "findings", len(found.Findings), 1)
		f.wantMoney("10", "0")
	})
}

func TestTheCommandsThatSettleOutcomesMayRunTwice(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		ctx := t.Context()
		marked := f.begin(pay("marked"))
		lapsed := f.begin(pay("lapsed"))
		unknown := twice(f, func() (gate.Detail, error) {
			return f.Gate.MarkUnknown(ctx, f.dana, marked.ActionID, marked.AttemptID, "its host is gone")
		})
		ballot := review.Ballot{Choice: gate.Applied, Revision: unknown.Revision(), Note: "it is on the statement"}
		twice(f, func() (gate.Detail, error) { return f.Gate.Resolve(ctx, f.dana, marked.ActionID, ballot) })
		f.wantMoney("10", "10")

		f.Clock.Advance(time.Minute)
		twice(f, func() (any, error) { return nil, f.Gate.Sweep(ctx, f.Project) })
		equal(t, "unknowns", f.unknowns(), 1)

		settlements := []gate.Settlement{{ActionID: lapsed.ActionID, AttemptID: lapsed.AttemptID, Applied: true}}
		outcomes := twice(f, func() ([]gate.Outcome, error) {
			return f.Gate.SettleMany(ctx, f.dana, "January", settlements)
		})
		effect := gate.Effect{Spent: *amount("10")}
		want := []gate.Outcome{{ActionID: lapsed.ActionID, Key: "lapsed", State: gate.Succeeded, Effect: effect}}
		equal(t, "the outcomes", fmt.Sprint(outcomes), fmt.Sprint(want))
		f.wantMoney("20", "0")
	})
}

func TestAnOperatorsOtherCommandsMayRunTwice(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		ctx := t.Context()
		id := f.report(f.begin(pay("a", maxAttempts(1))), gate.Failed).ActionID
		allowed := twice(f, func() (gate.Detail, error) { return f.Gate.AllowAttempt(ctx, f.dana, id, "") })
		equal(t, "the attempts allowed", allowed.Allowed, 2)

		f.outage()
		twice(f, func() (any, error) { return nil, f.Gate.CloseBreaker(ctx, f.dana, "acme") })
		equal(t, "closings", len(f.Events("breaker.closed")), 1)

		halt := twice(f, func() (gate.Halt, error) {
			halt, _, err := f.Gate.Halt(ctx, f.dana, gate.HaltRequest{Reason: "looking"})
			return halt, err
		})
		equal(t, "the halt", f.refuses(pay("a"), "halted").Extra["halt_id"], any(halt.ID))
		twice(f, func() (gate.Halt, error) { return f.Gate.Lift(ctx, f.dana, halt.ID) })
		f.begin(pay("a"))
	})
}
