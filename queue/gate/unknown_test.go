package gate_test

import (
	"strings"
	"testing"
	"time"

	"github.com/sluice-console/sluice/internal/duration"
	"github.com/sluice-console/sluice/internal/risk"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/gate"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/store"
)

func (d desk) choices(id string) string {
	d.T.Helper()
	standing, err := d.Reviews.Standing(d.T.Context(), d.dana, d.Review(d.action(id).OutcomeReviewID).Review)
	d.OK(err)
	var ids []string
	for _, option := range standing.Options {
		ids = append(ids, option.ID)
	}
	return strings.Join(ids, " ")
}

func (d desk) choose(id, choice string) {
	d.T.Helper()
	d.Decide(d.dana, d.action(id).OutcomeReviewID, choice)
}

func (d desk) find(actor policy.Actor, id string, found gate.Discovery) error {
	_, err := d.Gate.RecordFinding(d.T.Context(), actor, id, found)
	return err
}

func TestADeadWorkersHoldIsShownAndCanBeResolved(t *testing.T) {
	each(t, func(t *testing.T, d desk) {
		grant := d.begin(pay("a", func(q *gate.Request) { q.Irreversibility, q.Blocks = risk.Irreversible, 3 }))
		d.Advance(time.Minute)
		holds, err := d.Gate.List(t.Context(), d.dana, gate.Filter{Budget: "pay", Holding: true})
		d.OK(err)
		hold := holds.Items[0]
		equal(t, "the owner", hold.Last().By, "agent:payer")
		equal(t, "the age", d.Clock.Now().Sub(hold.CreatedAt()), time.Minute)
		equal(t, "unknowns", d.unknowns(), 1)
		d.wantMoney("0", "10")

		asked := d.Review(hold.OutcomeReviewID)
		equal(t, "the review's irreversibility", asked.Irreversibility, risk.Irreversible)
		equal(t, "what it blocks", asked.Blocks, 3)
		equal(t, "the review in the refusal", d.refuses(pay("a"), "outcome_unknown").Extra["outcome_review_id"], any(asked.ID))
		_, err = d.Reviews.Cancel(t.Context(), d.agent, asked.ID, "")
		d.Refused(err, "not_cancellable")

		equal(t, "the choices", d.choices(grant.ActionID), "applied compensate")
		_, err = d.Gate.Resolve(t.Context(), d.dana, grant.ActionID, review.Ballot{Choice: gate.NotApplied, Revision: hold.Revision(), Note: "not there"})
		d.Refused(err, "too_early")
		_, err = d.Reviews.Decide(t.Context(), d.dana, asked.ID, review.Ballot{Choice: gate.NotApplied, Revision: asked.Revision, Note: "not there"})
		d.Refused(err, "too_early")
		d.Advance(30 * time.Second)
		equal(t, "the choices", d.choices(grant.ActionID), "applied not_applied compensate")
		d.choose(grant.ActionID, gate.NotApplied)
		d.wantMoney("0", "0")
		equal(t, "unknowns", d.unknowns(), 0)
		d.begin(pay("a"))
	})
}

func TestAnIdempotentRetrySharesTheHoldAndItsFailureClearsNothing(t *testing.T) {
	each(t, func(t *testing.T, d desk) {
		request := pay("a", recovery(gate.Idempotent), cost("100"))
		first := d.begin(request)
		equal(t, "the review", d.report(first, gate.Unknown).OutcomeReviewID, "")
		equal(t, "the state", d.report(d.begin(request), gate.Failed).State(), gate.Unknown)
		d.wantMoney("0", "100")

		d.report(d.begin(request), gate.Succeeded)
		d.report(first, gate.Succeeded)
		d.wantMoney("100", "0")
		equal(t, "alerts", len(d.Events("action.contradicted")), 0)
		equal(t, "the recovery is automatic", strings.Contains(string(d.Events("action.settled")[0].Data), `"source":"retry","automatic":true`), true)
	})
}

func TestRetryIsOfferedOnlyWhileTheVendorKnowsTheKey(t *testing.T) {
	each(t, func(t *testing.T, d desk) {
		request := pay("a", recovery(gate.Idempotent), func(q *gate.Request) { q.MaxAttempts, q.KeyValidFor = 1, new(duration.Duration(time.Hour)) })
		id := d.report(d.begin(request), gate.Unknown).ActionID
		d.refuses(request, "outcome_unknown")
		d.choose(id, gate.Retry)
		d.report(d.begin(request), gate.Unknown)

		d.Advance(59*time.Minute - time.Second)
		equal(t, "the choices", d.choices(id), "applied not_applied retry compensate")
		d.Advance(time.Second)
		equal(t, "the choices", d.choices(id), "applied not_applied compensate")
		_, err := d.Gate.Resolve(t.Context(), d.dana, id, review.Ballot{Choice: gate.Retry, Revision: d.action(id).Revision(), Note: "again"})
		d.Refused(err, "invalid")
		d.refuses(request, "outcome_unknown")
	})
}

func TestALookupSettlesOnlyOnceNoWorkerCanBeInItsCall(t *testing.T) {
	each(t, func(_ *testing.T, d desk) {
		request := pay("a", recovery(gate.Lookup))
		first := d.begin(request)
		d.report(first, gate.Unknown)
		d.refuses(request, "lookup_required")
		notApplied := gate.Discovery{AttemptID: first.AttemptID}
		d.Advance(89 * time.Second)
		d.Refused(d.find(d.agent, first.ActionID, notApplied), "too_early")
		d.Advance(time.Second)
		d.OK(d.find(d.agent, first.ActionID, notApplied))
		d.wantMoney("0", "0")

		d.begin(request)
		d.Advance(2 * time.Minute)
		d.Refused(d.find(d.agent, first.ActionID, notApplied), "attempt_closed")
		for range 2 {
			d.OK(d.find(d.agent, first.ActionID, gate.Discovery{Applied: true, Cost: amount("8")}))
		}
		d.wantMoney("8", "0")
		d.Refused(d.find(d.dana, first.ActionID, gate.Discovery{}), "already_applied")
	})
}

func TestWithNoRecoveryOnlyAnOperatorsFindingCounts(t *testing.T) {
	each(t, func(t *testing.T, d desk) {
		id := d.begin(pay("a")).ActionID
		d.Advance(2 * time.Minute)
		d.Refused(d.find(d.agent, id, gate.Discovery{}), "outcome_unknown")
		d.Refused(d.find(d.agent, id, gate.Discovery{Applied: true, Cost: amount("0")}), "outcome_unknown")
		d.wantMoney("0", "10")
		d.Refused(d.find(d.Person("omar", policy.Approver), id, gate.Discovery{Applied: true}), "forbidden")
		d.OK(d.find(d.dana, id, gate.Discovery{Note: "not on the statement"}))
		equal(t, "who decided the review", d.Review(d.action(id).OutcomeReviewID).Decision.By, "dana")
	})
}

func TestANewKeyDoesNotGetRoundADoubt(t *testing.T) {
	each(t, func(_ *testing.T, d desk) {
		renamed := func(key string) func(*gate.Request) { return func(q *gate.Request) { q.Key = key } }
		d.report(d.begin(pay("a", renamed("failed"))), gate.Failed)
		id := d.begin(pay("a")).ActionID
		d.Clock.Advance(time.Minute) // not yet swept
		d.refuses(pay("a", renamed("again")), "duplicates_unknown")
		d.refuses(pay("a", renamed("failed")), "duplicates_unknown")
		d.refuses(pay("b", func(q *gate.Request) { q.FallbackFor = id }), "duplicates_unknown")
		d.begin(pay("a", renamed("elsewhere"), run("r2")))
	})
}

func TestWhatDoesNotRecoverInTimeGoesToAnOperator(t *testing.T) {
	each(t, func(t *testing.T, d desk) {
		request := pay("a", recovery(gate.Idempotent))
		id := d.report(d.begin(request), gate.Unknown).ActionID
		d.Advance(5*time.Minute - time.Second)
		equal(t, "escalated", d.action(id).Escalated, false)
		d.Advance(time.Second)
		asked := d.Review(d.action(id).OutcomeReviewID)

		retry := d.begin(request)
		_, err := d.Reviews.Decide(t.Context(), d.dana, asked.ID, review.Ballot{Choice: gate.NotApplied, Revision: asked.Revision, Note: "read before the retry"})
		d.Refused(err, "revision_changed")
		d.report(retry, gate.Succeeded)
		equal(t, "the review's ending", d.Review(asked.ID).Ending(), "answered automatically: settled by a retry with the same key")
	})
}

func TestALateResultSettlesOrContradicts(t *testing.T) {
	each(t, func(t *testing.T, d desk) {
		late, denied, confirmed := d.begin(pay("late")), d.begin(pay("denied")), d.begin(pay("confirmed"))
		d.Advance(2 * time.Minute)
		equal(t, "the review", d.Review(d.report(late, gate.Failed).OutcomeReviewID).Decision.Choice, gate.NotApplied)

		d.choose(confirmed.ActionID, gate.Applied)
		d.report(confirmed, gate.Succeeded, amount("7"))
		d.wantMoney("7", "10")
		equal(t, "alerts", len(d.Events("action.contradicted")), 0)

		d.choose(denied.ActionID, gate.NotApplied)
		second := d.begin(pay("denied"))
		equal(t, "the state", d.report(denied, gate.Succeeded).State(), gate.Succeeded)
		d.wantMoney("17", "10")
		d.report(second, gate.Succeeded)
		d.wantMoney("27", "0")
		alerts := d.Events("action.contradicted")
		equal(t, "alerts", len(alerts), 2)
		equal(t, "a second success", strings.Contains(string(alerts[1].Data), `"second_success":true`), true)
	})
}

func TestAWorkersFailureFreesNothingThatWasFoundApplied(t *testing.T) {
	each(t, func(t *testing.T, d desk) {
		grant := d.begin(pay("a"))
		d.Advance(time.Minute)
		d.choose(grant.ActionID, gate.Applied)
		after := d.report(grant, gate.Failed)
		equal(t, "the state", after.State(), gate.Succeeded)
		equal(t, "contradicted", after.Contradicted, true)
		d.wantMoney("10", "0")
	})
}

func TestCompensationIsANewActionThatPointsBack(t *testing.T) {
	each(t, func(t *testing.T, d desk) {
		id := d.report(d.begin(pay("a")), gate.Unknown).ActionID
		undo := gate.Request{Key: "undo", Action: review.Action{Name: "invoice.refund"}, Compensates: id}
		d.refuses(undo, "nothing_to_compensate")
		d.choose(id, gate.Compensate)
		stored, err := d.Gate.Begin(t.Context(), d.agent, pay("a"))
		d.OK(err)
		equal(t, "the agent is asked to undo it", !stored.Proceed && stored.CompensationAsked(), true)
		equal(t, "what is undone", d.begin(undo).Compensates, id)
		d.wantMoney("10", "0")
	})
}

func TestARestoreHaltsTheProjectAndDoubtsWhatWasRunning(t *testing.T) {
	each(t, func(t *testing.T, d desk) {
		for _, key := range strings.Fields("a b c d e") {
			d.begin(pay(key, vendor("acme")))
		}
		d.OK(d.Store.Do(t.Context(), store.Command{Stream: d.Project, Actor: store.SystemActor, Run: func(tx *store.Tx) error {
			_, err := d.Gate.HaltAfterRestore(tx, "restored from a backup")
			return err
		}}))
		equal(t, "unknowns", d.unknowns(), 5)
		equal(t, "breakers opened", len(d.Events("breaker.")), 0)
		d.refuses(pay("paid after the backup"), "halted")
	})
}
