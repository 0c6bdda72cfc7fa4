package gate_test

import (
	"strings"
	"testing"
	"time"

	"github.com/sluice-console/sluice/internal/risk"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/gate"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/store"
)

func (f fixture) choices(id string) string {
	f.T.Helper()
	standing, err := f.Reviews.Standing(f.T.Context(), f.dana, f.Review(f.action(id).OutcomeReviewID).Review)
	f.OK(err)
	var ids []string
	for _, option := range standing.Options {
		ids = append(ids, option.ID)
	}
	return strings.Join(ids, " ")
}

func (f fixture) choose(id, choice string) {
	f.T.Helper()
	f.Decide(f.dana, f.action(id).OutcomeReviewID, choice)
}

func (f fixture) find(actor policy.Actor, id string, found gate.Discovery) error {
	_, err := f.Gate.RecordFinding(f.T.Context(), actor, id, found)
	return err
}

func TestADeadWorkersHoldIsShownAndCanBeResolved(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		grant := f.begin(pay("a", func(q *gate.Request) {
			q.Irreversibility = risk.Irreversible
			q.Blocks = 3
		}))
		f.Advance(time.Minute)
		holds, err := f.Gate.List(t.Context(), f.dana, gate.Filter{Budget: "pay", Holding: true})
		f.OK(err)
		hold := holds.Items[0]
		equal(t, "the owner", hold.Last().By, "agent:payer")
		equal(t, "the age", f.Clock.Now().Sub(hold.CreatedAt()), time.Minute)
		equal(t, "unknowns", f.unknowns(), 1)
		f.wantMoney("0", "10")

		asked := f.Review(hold.OutcomeReviewID)
		equal(t, "the review's irreversibility", asked.Irreversibility, risk.Irreversible)
		equal(t, "what it blocks", asked.Blocks, 3)
		refusal := f.refuses(pay("a"), "outcome_unknown")
		equal(t, "the review in the refusal", refusal.Extra["outcome_review_id"], any(asked.ID))
		_, err = f.Reviews.Cancel(t.Context(), f.agent, asked.ID, "")
		f.Refused(err, "not_cancellable")

		equal(t, "the choices", f.choices(grant.ActionID), "applied compensate")
		ballot := review.Ballot{Choice: gate.NotApplied, Revision: hold.Revision(), Note: "not there"}
		_, err = f.Gate.Resolve(t.Context(), f.dana, grant.ActionID, ballot)
		f.Refused(err, "too_early")
		ballot.Revision = asked.Revision
		_, err = f.Reviews.Decide(t.Context(), f.dana, asked.ID, ballot)
		f.Refused(err, "too_early")
		f.Advance(30 * time.Second)
		equal(t, "the choices", f.choices(grant.ActionID), "applied not_applied compensate")
		f.choose(grant.ActionID, gate.NotApplied)
		f.wantMoney("0", "0")
		equal(t, "unknowns", f.unknowns(), 0)
		f.begin(pay("a"))
	})
}

func TestAnIdempotentRetrySharesTheHoldAndItsFailureClearsNothing(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		request := pay("a", recovery(gate.Idempotent), cost("100"))
		first := f.begin(request)
		equal(t, "the review", f.report(first, gate.Unknown).OutcomeReviewID, "")
		equal(t, "the state", f.report(f.begin(request), gate.Failed).State(), gate.Unknown)
		f.wantMoney("0", "100")

		f.report(f.begin(request), gate.Succeeded)
		f.report(first, gate.Succeeded)
		f.wantMoney("100", "0")
		equal(t, "alerts", len(f.Events("action.contradicted")), 0)
		wantText(t, string(f.Events("action.settled")[0].Data), `"source":"retry","automatic":true`)
	})
}

func TestRetryIsOfferedOnlyWhileTheVendorKnowsTheKey(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		request := pay("a", recovery(gate.Idempotent), maxAttempts(1), keyValidFor(time.Hour))
		id := f.report(f.begin(request), gate.Unknown).ActionID
		f.refuses(request, "outcome_unknown")
		f.choose(id, gate.Retry)
		f.report(f.begin(request), gate.Unknown)

		f.Advance(59*time.Minute - time.Second)
		equal(t, "the choices", f.choices(id), "applied not_applied retry compensate")
		f.Advance(time.Second)
		equal(t, "the choices", f.choices(id), "applied not_applied compensate")
		ballot := review.Ballot{Choice: gate.Retry, Revision: f.action(id).Revision(), Note: "again"}
		_, err := f.Gate.Resolve(t.Context(), f.dana, id, ballot)
		f.Refused(err, "invalid")
		f.refuses(request, "outcome_unknown")
	})
}

func TestALookupSettlesOnlyOnceNoWorkerCanBeInItsCall(t *testing.T) {
	each(t, func(_ *testing.T, f fixture) {
		request := pay("a", recovery(gate.Lookup))
		first := f.begin(request)
		f.report(first, gate.Unknown)
		f.refuses(request, "lookup_required")
		notApplied := gate.Discovery{AttemptID: first.AttemptID}
		f.Advance(89 * time.Second)
		f.Refused(f.find(f.agent, first.ActionID, notApplied), "too_early")
		f.Advance(time.Second)
		f.OK(f.find(f.agent, first.ActionID, notApplied))
		f.wantMoney("0", "0")

		f.begin(request)
		f.Advance(2 * time.Minute)
		f.Refused(f.find(f.agent, first.ActionID, notApplied), "attempt_closed")
		for range 2 {
			f.OK(f.find(f.agent, first.ActionID, gate.Discovery{Applied: true, Cost: amount("8")}))
		}
		f.wantMoney("8", "0")
		f.Refused(f.find(f.dana, first.ActionID, gate.Discovery{}), "already_applied")
	})
}

func TestWithNoRecoveryOnlyAnOperatorsFindingCounts(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		id := f.begin(pay("a")).ActionID
		f.Advance(2 * time.Minute)
		f.Refused(f.find(f.agent, id, gate.Discovery{}), "outcome_unknown")
		f.Refused(f.find(f.agent, id, gate.Discovery{Applied: true, Cost: amount("0")}), "outcome_unknown")
		f.wantMoney("0", "10")
		f.Refused(f.find(f.Person("omar", policy.Approver), id, gate.Discovery{Applied: true}), "forbidden")
		f.OK(f.find(f.dana, id, gate.Discovery{Note: "not on the statement"}))
		equal(t, "who decided the review", f.Review(f.action(id).OutcomeReviewID).Decision.By, "dana")
	})
}

func TestANewKeyDoesNotGetRoundADoubt(t *testing.T) {
	each(t, func(_ *testing.T, f fixture) {
		f.report(f.begin(pay("a", key("failed"))), gate.Failed)
		id := f.begin(pay("a")).ActionID
		f.Clock.Advance(time.Minute) // not yet swept
		f.refuses(pay("a", key("again")), "duplicates_unknown")
		f.refuses(pay("a", key("failed")), "duplicates_unknown")
		f.refuses(pay("b", func(q *gate.Request) { q.FallbackFor = id }), "duplicates_unknown")
		f.refuses(pay("a", key("elsewhere"), run("r2")), "duplicates_unknown")
		f.as(f.Agent("other")).begin(pay("a", key("elsewhere"), run("r2")))
	})
}

func TestWhatDoesNotRecoverInTimeGoesToAnOperator(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		request := pay("a", recovery(gate.Idempotent))
		id := f.report(f.begin(request), gate.Unknown).ActionID
		f.Advance(5*time.Minute - time.Second)
		equal(t, "escalated", f.action(id).Escalated, false)
		f.Advance(time.Second)
		asked := f.Review(f.action(id).OutcomeReviewID)

		retry := f.begin(request)
		ballot := review.Ballot{Choice: gate.NotApplied, Revision: asked.Revision, Note: "read before the retry"}
		_, err := f.Reviews.Decide(t.Context(), f.dana, asked.ID, ballot)
		f.Refused(err, "revision_changed")
		f.report(retry, gate.Succeeded)
		const ending = "answered automatically: settled by a retry with the same key"
		equal(t, "the review's ending", f.Review(asked.ID).Ending(), ending)
	})
}

func TestALateResultSettlesOrContradicts(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		late := f.begin(pay("late"))
		denied := f.begin(pay("denied"))
		confirmed := f.begin(pay("confirmed"))
		f.Advance(2 * time.Minute)
		asked := f.Review(f.report(late, gate.Failed).OutcomeReviewID)
		equal(t, "the review", asked.Decision.Choice, gate.NotApplied)

		f.choose(confirmed.ActionID, gate.Applied)
		f.report(confirmed, gate.Succeeded, amount("7"))
		f.wantMoney("7", "10")
		equal(t, "alerts", len(f.Events("action.contradicted")), 0)

		f.choose(denied.ActionID, gate.NotApplied)
		second := f.begin(pay("denied"))
		equal(t, "the state", f.report(denied, gate.Succeeded).State(), gate.Succeeded)
		f.wantMoney("17", "10")
		f.report(second, gate.Succeeded)
		f.wantMoney("27", "0")
		alerts := f.Events("action.contradicted")
		equal(t, "alerts", len(alerts), 2)
		wantText(t, string(alerts[1].Data), `"second_success":true`)
	})
}

func TestAWorkersFailureFreesNothingThatWasFoundApplied(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		grant := f.begin(pay("a"))
		f.Advance(time.Minute)
		f.choose(grant.ActionID, gate.Applied)
		after := f.report(grant, gate.Failed)
		equal(t, "the state", after.State(), gate.Succeeded)
		equal(t, "contradicted", after.Contradicted, true)
		f.wantMoney("10", "0")
	})
}

func TestCompensationIsANewActionThatPointsBack(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		id := f.report(f.begin(pay("a")), gate.Unknown).ActionID
		undo := gate.Request{Key: "undo", Action: review.Action{Name: "invoice.refund"}, Compensates: id}
		f.refuses(undo, "nothing_to_compensate")
		f.choose(id, gate.Compensate)
		stored, err := f.Gate.Begin(t.Context(), f.agent, pay("a"))
		f.OK(err)
		equal(t, "the agent is asked to undo it", !stored.Proceed && stored.CompensationAsked(), true)
		equal(t, "what is undone", f.begin(undo).Compensates, id)
		f.wantMoney("10", "0")
	})
}

func TestARestoreHaltsTheProjectAndDoubtsWhatWasRunning(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		for _, key := range strings.Fields("a b c d e") {
			f.begin(pay(key, vendor("acme")))
		}
		f.OK(f.asSystem(func(tx *store.Tx) error {
			_, err := f.Gate.HaltAfterRestore(tx, "restored from a backup")
			return err
		}))
		equal(t, "unknowns", f.unknowns(), 5)
		equal(t, "breakers opened", len(f.Events("breaker.")), 0)
		f.refuses(pay("paid after the backup"), "halted")
	})
}
