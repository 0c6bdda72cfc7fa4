package gate_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/sluice-console/sluice/internal/risk"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue"
	"github.com/sluice-console/sluice/queue/gate"
	"github.com/sluice-console/sluice/queue/review"
)

const refundPolicy = `rules:
  - name: refunds
    when: action.name == "refund.issue"
    cost: action.args.amount
    budget: pay
    max_attempts: 2
  - name: large
    when: action.name == "refund.issue" && budget_risk >= 50
    quorum: 1
`

const smallRefunds = refundPolicy + `
  - name: small-refunds
    when: action.name == "refund.issue" && action.args.amount < 50
    auto_approve: true
    up_to: {count: 3, total: 100, window: 24h, per: action.args.customer}
  - name: anything-small
    when: budget_risk < 50
    auto_approve: true
`

// refund is a request that states no cost and no budget.
func refund(name, customer string, sum any, changes ...func(*gate.Request)) gate.Request {
	arguments := fmt.Sprintf(`{"order": %q, "customer": %q, "amount": %v}`, name, customer, sum)
	request := gate.Request{Key: name, Action: review.Action{Name: "refund.issue", Args: json.RawMessage(arguments)}}
	for _, change := range changes {
		change(&request)
	}
	return request
}

func (f fixture) stateOf(request gate.Request) review.State { return f.Review(f.ask(request)).State }

func TestThePolicySetsTheCostTheBudgetAndTheAttempts(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		f.Policy(refundPolicy)
		f.refuses(refund("large", "c1", 5000), "approval_required")
		f.refuses(refund("large", "c1", 5000, cost("1"), from("pay")), "approval_required")
		f.refuses(refund("elsewhere", "c1", 5, from("petty-cash")), "budget_mismatch")
		for _, sum := range []string{`-5`, `"five"`, `null`} {
			wantText(t, f.refuses(refund("odd", "c1", sum), "cost_unknown").Detail, "rule refunds")
		}

		greedy := refund("a", "c1", 20, cost("0.01"), func(q *gate.Request) { q.MaxAttempts = 100 })
		f.report(f.begin(greedy), gate.Failed)
		grant := f.begin(greedy)
		f.wantMoney("0", "20")
		f.report(grant, gate.Failed)
		f.refuses(greedy, "attempts_exhausted")

		higher := f.begin(refund("b", "c1", 20, cost("25"), func(q *gate.Request) { q.MaxAttempts = 1 }))
		equal(t, "the attempts", higher.Allowed, 1)
		f.wantMoney("0", "25")
		f.report(higher, gate.Succeeded, amount("0"))
		f.wantMoney("20", "0")
	})
}

func TestOnlyAPersonsFindingCostsLessThanTheRuleSet(t *testing.T) {
	each(t, func(_ *testing.T, f fixture) {
		f.Policy(refundPolicy)
		cheap := gate.Discovery{Applied: true, Cost: amount("1")}
		looked := f.begin(refund("looked up", "c1", 20, recovery(gate.Lookup)))
		f.report(looked, gate.Unknown)
		f.OK(f.find(f.agent, looked.ActionID, cheap))
		f.wantMoney("20", "0")

		assumed := f.begin(refund("assumed", "c1", 20))
		f.report(assumed, gate.Unknown)
		f.OK(f.find(f.dana, assumed.ActionID, gate.Discovery{Applied: true}))
		f.report(assumed, gate.Succeeded, amount("1"))
		f.wantMoney("40", "0")

		checked := f.begin(refund("checked", "c1", 20))
		f.report(checked, gate.Unknown)
		f.OK(f.find(f.dana, checked.ActionID, cheap))
		f.report(checked, gate.Succeeded, amount("1"))
		f.wantMoney("41", "0")
	})
}

func TestAKeyKeepsTheTermsOfItsFirstGrant(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		f.Policy(refundPolicy)
		request := refund("a", "c1", 20)
		f.report(f.begin(request), gate.Failed)
		f.Policy(`rules: [{name: other, when: "true", cost: "7", budget: other, max_attempts: 1}]`)
		f.refuses(refund("a", "c1", 20, cost("21")), "key_reused")
		f.report(f.begin(request), gate.Succeeded)
		f.wantMoney("20", "0")

		repeat, err := f.Gate.Begin(t.Context(), f.agent, request)
		f.OK(err)
		equal(t, "a repeat may proceed", repeat.Proceed, false)
	})
}

func TestAReviewIsPricedAgainWhenItsArgumentsOrThePolicyChange(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		early := f.ask(refund("early", "c1", 80), atRisk("1"))
		f.Policy(refundPolicy)
		_, err := f.Reviews.Decide(t.Context(), f.dana, early, review.Ballot{Choice: review.Approve, Revision: 1})
		f.Refused(err, "revision_changed")
		equal(t, "at risk", f.Decide(f.dana, early, review.Approve).AtRisk(), *amount("80"))

		asked := refund("a", "c1", 900)
		unedited := f.ask(refund("unedited", "c1", 900))
		equal(t, "at risk", f.Review(unedited).AtRisk(), *amount("900"))
		id := f.approveEdited(asked, `{"amount": 90}`)
		equal(t, "at risk after the edit", f.Review(id).AtRisk(), *amount("90"))
		f.refuses(refund("a", "c1", 0, args(`{"amount": 90}`), cost("95")), "approval_mismatch")
		f.begin(refund("a", "c1", 0, args(`{"amount": 90}`)))
		f.wantMoney("0", "90")

		_, err = f.Reviews.Cancel(t.Context(), f.agent, unedited, "")
		f.OK(err)
		f.Policy("{}")
		reopened, err := f.Reviews.Reopen(t.Context(), f.agent, unedited, review.Reopening{})
		f.OK(err)
		equal(t, "with no rule, budget_risk", reopened.BudgetRisk, nil)
	})
}

func TestAZeroCostFitsAnyBudgetButNotARuleThatRequiresOne(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		f.Policy(`rules: [{name: metered, when: vendor == "metered", require_budget: true}]`)
		f.report(f.begin(pay("all", cost("100"))), gate.Succeeded, amount("120"))
		f.refuses(pay("free", cost("0"), vendor("metered")), "budget_required")
		f.begin(pay("free", cost("0")))
		f.begin(pay("unstated", func(q *gate.Request) { q.Cost = nil }))
		equal(t, "escalations", len(f.Events("budget.exhausted")), 0)
	})
}

func TestFiftyRefundsAtOnceApproveExactlyThree(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		f.Policy(smallRefunds)
		servers := []*queue.Queue{f.Queue, queue.New(f.Database.Open(t), "")}
		reviews := make([]review.Detail, 50)
		errs := make([]error, len(reviews))
		var agents sync.WaitGroup
		for i := range reviews {
			request := refund(fmt.Sprint("order-", i), "c1", 9)
			asked := review.Request{Key: request.Key, Title: "Refund", Action: &request.Action}
			agents.Go(func() { reviews[i], _, errs[i] = servers[i%2].Reviews.Submit(t.Context(), f.agent, asked) })
		}
		agents.Wait()
		states := map[review.State]int{}
		for i, asked := range reviews {
			f.OK(errs[i])
			states[asked.State]++
		}
		equal(t, "approved", states[review.Approved], 3)
		equal(t, "pending", states[review.Pending], 47)
	})
}

func TestALimitSlidesAndCountsEachCustomerAndKeyOnce(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		f.Policy(smallRefunds)
		for _, name := range []string{"a", "a", "b", "c"} {
			equal(t, name, f.stateOf(refund(name, "customer-1", 10)), review.Approved)
			f.Advance(time.Hour)
		}
		fourth := f.Review(f.ask(refund("d", "customer-1", 10)))
		equal(t, "the fourth", fourth.State, review.Pending)
		wantText(t, fmt.Sprint(fourth.Rules), "the 4th refund.issue for this customer in 24 h")

		equal(t, "another customer's", f.stateOf(refund("e", "customer-2", 49)), review.Approved)
		equal(t, "at 98", f.stateOf(refund("f", "customer-2", 49)), review.Approved)
		wantText(t, fmt.Sprint(f.Review(f.ask(refund("g", "customer-2", 3))).Rules), "$101.00 for this customer")
		equal(t, "at 100", f.stateOf(refund("h", "customer-2", 2)), review.Approved)
		equal(t, "with no customer", f.stateOf(refund("i", "", 1, args(`{"amount": 1}`))), review.Pending)

		_, err := f.Store.Rebuild(t.Context(), nil)
		f.OK(err)
		f.Advance(20*time.Hour - time.Microsecond)
		equal(t, "inside the window", f.stateOf(refund("j", "customer-1", 10)), review.Pending)
		f.Advance(time.Microsecond)
		equal(t, "once the first has left it", f.stateOf(refund("k", "customer-1", 10)), review.Approved)
		equal(t, "the next", f.stateOf(refund("l", "customer-1", 10)), review.Pending)
		for _, e := range f.Events("") {
			if strings.Contains(string(e.Data), "customer-") {
				t.Fatalf("the log names a customer: %s", e.Data)
			}
		}
	})
}

func TestALimitHoldsAtTheGateToo(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		f.Policy(smallRefunds)
		asked := refund("asked", "c1", 10)
		id := f.ask(asked)
		f.refuses(refund("asked", "c1", 10, approvedIn(id), cost("11")), "approval_mismatch")
		equal(t, "its approval", f.begin(asked).Last().ReviewID, id)

		retried := refund("retried", "c1", 10)
		f.report(f.begin(retried), gate.Failed)
		f.begin(retried)
		f.begin(refund("third", "c1", 10))
		grave := func(q *gate.Request) { q.Irreversibility = risk.Irreversible }
		wantText(t, f.refuses(refund("fourth", "c1", 10, grave), "approval_required").Detail, "small-refunds", "4th")
		f.begin(f.approve(refund("fourth", "c1", 10)))
	})
}

func TestALimitIsNotDodgedByWhatTheReviewLeftOut(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		f.Policy(`rules:
  - {name: tiny, when: budget_risk < 1, auto_approve: true}
  - {name: small, when: budget_risk >= 1 && budget_risk < 50, auto_approve: true, up_to: {count: 1}}
  - {name: gifts, when: category == "gift", auto_approve: true, up_to: {total: 20}}`)
		f.refuses(pay("a", approvedIn(f.ask(pay("a")))), "approval_required")

		gift := func(q *review.Request) { q.Category = "gift" }
		equal(t, "a gift with no amount", f.Review(f.ask(pay("b"), gift)).State, review.Pending)
	})
}

func TestRulesReadTheRunAndTheFacts(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		f.Policy(`rules:
  - {name: reads, when: 'facts.?kind.orValue("") == "read" && run_id == "r1"', auto_approve: true}
  - {name: all, when: "true", require_approval: true}`)
		reads := func(q *review.Request) { q.Facts = json.RawMessage(`{"kind": "read"}`) }
		equal(t, "with no facts", f.stateOf(pay("a", run("r1"))), review.Pending)
		equal(t, "in another run", f.Review(f.ask(pay("b", run("r2")), reads)).State, review.Pending)
		f.begin(pay("c", approvedIn(f.ask(pay("c", run("r1")), reads))))
	})
}

func TestAHaltMayNameAnAgent(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		other := f.as(f.Agent("other"))
		approved := f.approve(pay("handed on"))
		request := gate.HaltRequest{Target: gate.Target{Agent: "payer"}, Reason: "it loops"}
		halt, _, err := f.Gate.Halt(t.Context(), f.dana, request)
		f.OK(err)
		wantText(t, f.refuses(pay("a"), "halted").Detail, "agent payer")
		other.refuses(approved, "halted")
		other.begin(pay("a"))

		_, err = f.Gate.Lift(t.Context(), f.dana, halt.ID)
		f.OK(err)
		f.begin(approved)
		for _, e := range f.Events("halt.") {
			equal(t, "the version of "+e.Type, e.Version, 2)
		}
		request.RunID = "r1"
		_, _, err = f.Gate.Halt(t.Context(), f.dana, request)
		f.Refused(err, "invalid")
	})
}

func TestAHaltOnAMistypedAgentIsRefused(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		f.AddProject("elsewhere").Agent("stranger")
		for _, name := range []string{"Payer", " payer", "agent:payer", "stranger"} {
			request := gate.HaltRequest{Target: gate.Target{Agent: name}, Reason: "it loops"}
			_, _, err := f.Gate.Halt(t.Context(), f.dana, request)
			f.Refused(err, "invalid")
		}
		f.haltOn(gate.Target{Agent: "dana"})

		// A revoked token's approvals can still be handed on, so it can still be halted.
		approved := f.approve(pay("a"))
		f.OK(f.Accounts.RevokeToken(t.Context(), f.Local(), "payer"))
		f.haltOn(gate.Target{Agent: "payer"})
		f.as(f.Agent("other")).refuses(approved, "halted")
	})
}

func TestACheckGivesTheVerdictAndWritesNothing(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		f.Policy(strings.Replace(smallRefunds, "budget_risk < 50", `action.name == "mail.send"`, 1) + `
  - {name: never, when: action.name == "db.drop", deny: true}`)
		for _, name := range []string{"a", "b", "c"} {
			f.ask(refund(name, "full", 1))
		}
		f.Decide(f.dana, f.ask(refund("rejected", "full", 1)), review.Reject)
		_, _, err := f.Gate.Halt(t.Context(), f.dana, gate.HaltRequest{Target: gate.Target{RunID: "r9"}, Reason: "x"})
		f.OK(err)
		limited := f.Agent("limited", "mail.*")
		events := len(f.Events(""))

		check := func(actor policy.Actor, call gate.Request) gate.Checked {
			checked, err := f.Gate.Check(t.Context(), actor, review.Request{Action: &call.Action, Origin: call.Origin})
			f.OK(err)
			return checked
		}
		for range 5 {
			equal(t, "a small refund", check(f.agent, refund("n", "c1", 5)).Verdict, gate.Allow)
		}
		equal(t, "at risk", *check(f.agent, refund("n", "c1", 5)).BudgetRisk, *amount("5"))
		equal(t, "a large one", check(f.agent, refund("n", "c1", 500)).Verdict, gate.Ask)
		equal(t, "one past the limit", check(f.agent, refund("n", "full", 5)).Verdict, gate.Ask)
		equal(t, "one with no cost", check(f.agent, refund("n", "c1", "null")).Verdict, gate.Deny)
		equal(t, "one out of scope", check(limited, refund("n", "c1", 5)).Verdict, gate.Deny)
		equal(t, "a drop", check(f.agent, gate.Request{Action: review.Action{Name: "db.drop"}}).Rules[0].Name, "never")
		equal(t, "no rule's business", check(f.agent, pay("n")).Verdict, gate.NoOpinion)
		equal(t, "the same when halted", check(f.agent, pay("n", run("r9"))).Verdict, gate.Deny)
		equal(t, "events", len(f.Events("")), events)

		for _, rules := range []string{`rules: [{name: all, when: "true", auto_approve: true}]`, `rules: []`} {
			f.Policy(rules)
			rejected := check(f.agent, refund("rejected", "full", 1))
			equal(t, "what a person rejected", rejected.Verdict, gate.Ask)
			wantText(t, rejected.Reason, "rejected")
		}
	})
}
