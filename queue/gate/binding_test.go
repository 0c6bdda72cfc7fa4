package gate_test

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/sluice-console/sluice/internal/duration"
	"github.com/sluice-console/sluice/internal/risk"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/gate"
	"github.com/sluice-console/sluice/queue/review"
)

func validFor(length time.Duration) func(*review.Request) {
	return func(q *review.Request) { q.ValidFor = duration.Duration(length) }
}

func traced(id string) func(*gate.Request) { return func(q *gate.Request) { q.TraceID = id } }

// approveEdited asks about a request, and has a person approve it with other arguments.
func (f fixture) approveEdited(request gate.Request, edited string) string {
	f.T.Helper()
	id := f.ask(request, func(q *review.Request) { q.Editable = true })
	ballot := review.Ballot{Choice: review.Approve, Revision: 1, Args: json.RawMessage(edited)}
	_, err := f.Reviews.Decide(f.T.Context(), f.dana, id, ballot)
	f.OK(err)
	return id
}

func TestAnApprovalBindsACallThatDoesNotNameIt(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		grave := func(q *review.Request) { q.Irreversibility = risk.Irreversible }
		approved := f.approve(pay("a", run("r1")), grave, atRisk("10"), validFor(2*time.Second))
		for _, name := range []string{"a", "b", "c"} {
			f.refuses(pay("a", key(name), run("r1"), cost("50")), "approval_mismatch")
		}
		grant := f.begin(pay("a", key("b"), run("r1")))
		equal(t, "the approval's user", f.Review(approved.ReviewID).UsedBy, grant.ActionID)
		equal(t, "the irreversibility", grant.Irreversibility, risk.Irreversible)
		f.report(grant, gate.Failed)
		f.refuses(pay("a", key("c"), run("r1")), "approval_used")
		f.as(f.Agent("other")).refuses(pay("a", key("c"), run("r1")), "approval_used")

		f.approve(pay("lapses", run("r1")), validFor(2*time.Second))
		f.Advance(48 * time.Hour)
		f.refuses(pay("a", key("b"), run("r1")), "approval_expired")
		f.refuses(pay("lapses", run("r1")), "approval_expired")
		f.wantMoney("0", "0")
	})
}

func TestTheGateTakesThisKeysApprovalOrElseTheOldestThatItCanUse(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		f.Policy(`rules: [{name: banks, when: vendor == "bank", roles: [budget-owner]}]`)
		same := func(name string, changes ...func(*gate.Request)) gate.Request {
			return pay("a", append(changes, key(name), run("r1"))...)
		}
		f.approve(same("too small"), atRisk("1"))
		f.approve(same("lapsed"), validFor(time.Second))
		byApprover := f.Decide(f.Person("omar", policy.Approver), f.ask(same("by an approver")), review.Approve).ID
		older := f.approve(same("older")).ReviewID
		newer := f.approve(same("newer")).ReviewID
		own := f.approve(same("own")).ReviewID
		f.Advance(time.Second)

		equal(t, "its own approval", f.begin(same("own")).Last().ReviewID, own)
		equal(t, "an owner's approval", f.begin(same("k1", vendor("bank"))).Last().ReviewID, older)
		equal(t, "the oldest approval", f.begin(same("k2")).Last().ReviewID, byApprover)
		equal(t, "in place of its own", f.begin(same("lapsed")).Last().ReviewID, newer)
		f.refuses(same("k3"), "approval_mismatch")
	})
}

func TestWithNoRunOnlyThatTokensLastDayOfApprovalsBinds(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		for name, c := range map[string]struct{ asked, called string }{
			"neither has a run":   {},
			"the call has none":   {asked: "r1"},
			"the review has none": {called: "r1"},
		} {
			approval := f.approve(pay(name, run(c.asked), cost("1"))).ReviewID
			call := func(k string) gate.Request { return pay(name, key(name+k), run(c.called), cost("1")) }
			equal(t, "another token's approval", f.as(f.Agent("t"+approval[24:])).begin(call("0")).Last().ReviewID, "")
			f.Advance(time.Second)
			grant := f.begin(call("1"))
			equal(t, name, grant.Last().ReviewID, approval)
			f.finishRunning()
			f.Advance(24*time.Hour - time.Second - time.Microsecond)
			f.refuses(call("2"), "approval_used")
			f.Advance(time.Microsecond)
			f.report(f.begin(call("2")), gate.Succeeded)
		}
	})
}

// finishRunning reports the success of every running action, as its own worker would.
func (f fixture) finishRunning() {
	page, err := f.Gate.List(f.T.Context(), f.dana, gate.Filter{State: gate.Running})
	f.OK(err)
	for _, a := range page.Items {
		f.report(gate.Answer{Detail: gate.Detail{Action: a}, AttemptID: a.Last().AttemptID}, gate.Succeeded)
	}
}

func TestARetryFindsANewerApproval(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		f.report(f.begin(f.approve(pay("a", run("r1")), validFor(time.Minute))), gate.Failed)
		f.Advance(time.Minute)
		f.refuses(pay("a"), "approval_expired")
		again := f.approve(pay("a", key("asked again"), run("r1"))).ReviewID
		equal(t, "the retry's approval", f.begin(pay("a")).Last().ReviewID, again)
	})
}

func TestAnEditedActionStaysHeldOnceItsApprovalEnds(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		id := f.approveEdited(pay("a", run("r1")), `{"invoice": "b"}`)
		_, err := f.Reviews.Cancel(t.Context(), f.agent, id, "")
		f.OK(err)
		f.refuses(pay("a", run("r1")), "approval_required")
		f.refuses(pay("b", run("r1")), "approval_required")
	})
}

func TestLeavingOutTheRunDodgesNoRejectionAndNoDoubt(t *testing.T) {
	blockers := map[string]struct {
		code  string
		block func(fixture, gate.Request)
	}{
		"a rejection": {"approval_required", func(f fixture, q gate.Request) {
			f.Decide(f.dana, f.ask(q), review.Reject)
		}},
		"a doubt": {"duplicates_unknown", func(f fixture, q gate.Request) { f.report(f.begin(q), gate.Unknown) }},
	}
	each(t, func(_ *testing.T, f fixture) {
		other := f.as(f.Agent("other"))
		for name, blocker := range blockers {
			for _, runs := range [][2]string{{"r1", ""}, {"", "r1"}} {
				work := name + " in " + runs[0]
				blocker.block(f, pay(work, run(runs[0]), traced("t1"), unpriced))
				call := func(k string, changes ...func(*gate.Request)) gate.Request {
					return pay(work, append(changes, key(work+k), run(runs[1]), unpriced)...)
				}
				f.Advance(24*time.Hour - time.Second)
				f.refuses(call(", same token"), blocker.code)
				other.refuses(call(", same trace", traced("t1")), blocker.code)
				other.refuses(call(", below it", func(q *gate.Request) { q.RootTraceID = "t1" }), blocker.code)
				if name == "a rejection" {
					other.refuses(call(""), blocker.code)
				}
				other.report(other.begin(call(", a stranger")), gate.Succeeded)

				f.Advance(time.Second)
				f.report(f.begin(call(", same token")), gate.Succeeded)
				f.refuses(pay(work, key(work+", same run"), run(runs[0]), unpriced), blocker.code)
			}
		}
	})
}

func TestAPendingReviewHoldsItsActionHoweverLongItWaits(t *testing.T) {
	each(t, func(_ *testing.T, f fixture) {
		f.ask(pay("a", run("r1")))
		f.Advance(30 * duration.Day)
		f.refuses(pay("a", key("without its run")), "approval_required")
		f.begin(pay("a", key("in another run"), run("r2")))
	})
}

func TestTheLaterWordStands(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		first := f.approve(pay("a", run("r1")), validFor(7*duration.Day))
		second := f.ask(pay("a", key("second"), run("r1")))
		f.report(f.begin(first), gate.Failed) // A review that is only pending takes nothing back.
		f.Decide(f.dana, second, review.Reject)
		f.Advance(2 * duration.Day)
		equal(t, "the review in the way", f.refuses(first, "approval_required").Extra["review_id"], any(second))
		f.refuses(pay("a"), "approval_required")
		f.begin(f.approve(pay("a", run("r1")), func(q *review.Request) { q.Key = "third" }))

		// Neither the call nor the second review can get away from it by its run.
		for _, runs := range [][3]string{{"r1", "r1", "r2"}, {"r1", "r1", ""}, {"r1", "", "r1"}, {"", "r1", "r2"}} {
			work := runs[0] + "/" + runs[1] + "/" + runs[2]
			approval := f.approve(pay(work, run(runs[0]))).ReviewID
			f.Decide(f.dana, f.ask(pay(work, key(work+" again"), run(runs[1]))), review.Reject)
			f.refuses(pay(work, run(runs[2]), approvedIn(approval)), "approval_required")
		}

		unaffected := f.approve(pay("b", run("r1")))
		f.Decide(f.dana, f.ask(pay("b", key("elsewhere"), run("r2"))), review.Reject)
		f.begin(unaffected)
	})
}

func TestAnEditOrAnotherAnswerIsALaterNo(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		edited := f.approve(pay("edited"))
		_, err := f.Reviews.Cancel(t.Context(), f.agent, f.approveEdited(pay("edited", key("again")), `{}`), "")
		f.OK(err)
		f.refuses(edited, "approval_required")

		answered := f.approve(pay("answered"))
		later := func(q *review.Request) { q.Choices = []review.Choice{{ID: "later"}} }
		f.Decide(f.dana, f.ask(pay("answered", key("once more")), later), "later")
		f.refuses(answered, "approval_required")
	})
}

func TestAnEditThatWaitsForASecondVoteIsALaterNo(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		f.Policy(`rules: [{name: two, when: action.args.invoice == "b", quorum: 2}]`)
		editable := f.ask(pay("a", key("again")), func(q *review.Request) { q.Editable = true })
		approved := f.approve(pay("a"))
		ballot := review.Ballot{Choice: review.Approve, Revision: 1, Args: json.RawMessage(`{"invoice": "b"}`)}
		_, err := f.Reviews.Decide(t.Context(), f.dana, editable, ballot)
		f.OK(err)
		wantText(t, f.refuses(approved, "approval_required").Detail, "pending with arguments that a person has changed")
	})
}

func TestReopeningARejectionBringsNoEarlierApprovalBack(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		used := f.approve(pay("a", run("r1")))
		f.report(f.begin(used), gate.Failed)
		unused := f.approve(pay("a", key("unused")))
		elsewhere := f.approve(pay("a", key("elsewhere"), run("r2")))
		rejected := f.ask(pay("a", key("again"), run("r1")))
		f.Decide(f.dana, rejected, review.Reject)

		_, err := f.Reviews.Reopen(t.Context(), f.dana, rejected, review.Reopening{})
		f.OK(err)
		f.refuses(used, "approval_expired")
		f.refuses(unused, "approval_expired")
		f.begin(elsewhere)

		f.Decide(f.dana, rejected, review.Approve)
		equal(t, "the retry's approval", f.begin(pay("a", run("r1"))).Last().ReviewID, rejected)
	})
}

func TestAllAttemptsTogetherFitTheMoneyAtRisk(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		request := f.approve(pay("a", func(q *gate.Request) { q.MaxAttempts = 100 }), atRisk("10"))
		f.report(f.begin(request), gate.Failed)
		f.report(f.begin(request), gate.Failed, amount("10"))
		wantText(t, f.refuses(request, "approval_mismatch").Detail, "spent 10.00", "at least 20.00")
		f.refuses(pay("a"), "approval_mismatch")
		f.wantMoney("10", "0")
		f.report(f.begin(f.approve(pay("a"), atRisk("20"), func(q *review.Request) { q.Key = "more" })), gate.Succeeded)

		inDoubt := f.approve(pay("b", recovery(gate.Idempotent)), atRisk("10"))
		f.report(f.begin(inDoubt), gate.Unknown)
		f.begin(inDoubt) // The two attempts share one hold.
		f.wantMoney("20", "10")
	})
}

func TestAVoteCountsOnlyWhileItsVoterHasTheRoles(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		f.Policy(`rules:
  - {name: two, when: "true", quorum: 2, roles: [budget-owner]}
  - {name: three, when: vendor == "bank", quorum: 3}`)
		id := f.ask(pay("a"))
		f.Decide(f.Person("omar", policy.Approver, policy.BudgetOwner), id, review.Approve)
		f.OK(f.Accounts.SetRoles(t.Context(), f.Local(), "omar", []policy.Role{policy.Approver}))
		equal(t, "with one standing vote, the review", f.Decide(f.dana, id, review.Approve).State, review.Pending)

		f.Decide(f.Person("vera", policy.Admin), id, review.Approve)
		f.refuses(pay("a", vendor("bank")), "approval_required") // It has three votes, and two that count.
		f.begin(pay("a"))
	})
}

func TestAMismatchNamesTheArgument(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		approved := f.approve(pay("a", args(`{"amount": 1.0, "to": [{"iban": "DE1"}, "é"]}`)))
		cases := []struct{ sent, want string }{
			{`{"to":[{"iban":"DE1"},"\u00e9"],"amount":1}`, ".amount differs: approved 1.0, sent 1;"},
			{`{"amount":1.0,"to":[{"iban":"DE2"},"é"]}`, `.to[0].iban differs: approved "DE1", sent "DE2";`},
			{`{"amount":1.0,"to":[{"iban":"DE1"}]}`, `.to[1] differs: approved "é", sent nothing;`},
			{`{"amount":1.0,"to":[{"iban":"DE1"},"é"],"cc":null}`, ".cc differs: approved nothing, sent null;"},
			{`null`, ".amount differs: approved 1.0, sent nothing;"},
			{`[]`, " differs: approved {"},
		}
		for _, c := range cases {
			refusal := f.refuses(pay("a", args(c.sent), approvedIn(approved.ReviewID)), "approval_mismatch")
			wantText(t, refusal.Detail, "action.args"+c.want)
		}
		approved.Action.Name = "invoice.void"
		wantText(t, f.refuses(approved, "approval_mismatch").Detail, "approved invoice.pay, and this is invoice.void")
	})
}
