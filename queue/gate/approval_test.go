package gate_test

import (
	"encoding/json"
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/internal/risk"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue"
	"github.com/sluice-console/sluice/queue/gate"
	"github.com/sluice-console/sluice/queue/review"
)

func (d desk) ask(request gate.Request, changes ...func(*review.Request)) string {
	d.T.Helper()
	asked := review.Request{Key: request.Key, Action: &request.Action, Origin: request.Origin}
	for _, change := range changes {
		change(&asked)
	}
	return d.Submit(d.agent, asked).ID
}

func (d desk) approve(request gate.Request, changes ...func(*review.Request)) gate.Request {
	d.T.Helper()
	request.ReviewID = d.Decide(d.dana, d.ask(request, changes...), review.Approve).ID
	return request
}

// race sends requests at once, through two servers on one database, and counts the answers by code.
func (d desk) race(requests []gate.Request) map[string]int {
	servers := []*queue.Queue{d.Queue, queue.New(d.Database.Open(d.T), "")}
	errs := make([]error, len(requests))
	var workers sync.WaitGroup
	for i, request := range requests {
		workers.Go(func() { _, errs[i] = servers[i%2].Gate.Begin(d.T.Context(), d.agent, request) })
	}
	workers.Wait()
	codes := map[string]int{}
	for _, err := range errs {
		if problem.Code(err) == "" {
			d.OK(err)
		}
		codes[problem.Code(err)]++
	}
	return codes
}

func TestOneApprovalLetsOneKeyThrough(t *testing.T) {
	each(t, func(t *testing.T, d desk) {
		approved := d.approve(pay("a"))
		requests := make([]gate.Request, 8)
		for i := range requests {
			requests[i] = approved
			requests[i].Key = fmt.Sprint("worker", i)
		}
		codes := d.race(requests)
		equal(t, "grants", codes[""], 1)
		equal(t, "refusals", codes["approval_used"], 7)
		d.wantMoney("0", "10")
	})
}

func TestOnlyTheApprovedArgumentsPass(t *testing.T) {
	each(t, func(t *testing.T, d desk) {
		to := func(address, id string) gate.Request {
			return gate.Request{Key: "mail", ReviewID: id, Action: review.Action{Name: "mail.send", Args: json.RawMessage(`{"to": "` + address + `"}`)}}
		}
		d.refuses(to("b@example.org", d.approve(to("a@example.org", "")).ReviewID), "approval_mismatch")

		id := d.ask(to("a@example.org", ""), func(q *review.Request) { q.Key, q.Editable = "editable", true })
		_, err := d.Reviews.Decide(t.Context(), d.dana, id, review.Ballot{Choice: review.Approve, Revision: 1, Args: json.RawMessage(`{"to":"c@example.org"}`)})
		d.OK(err)
		d.refuses(to("a@example.org", id), "approval_mismatch")
		equal(t, "the approval's user", d.Review(id).UsedBy, "")
		grant := d.begin(to("c@example.org", id))
		equal(t, "the approval's user", d.Review(id).UsedBy, grant.ActionID)
	})
}

func TestAnApprovalCoversItsMoneyItsTimeAndItsInputs(t *testing.T) {
	each(t, func(t *testing.T, d desk) {
		d.refuses(d.approve(pay("dear"), func(q *review.Request) { q.BudgetRisk = amount("9.999999") }), "approval_mismatch")

		fromScript := func(q *review.Request) { q.Inputs = map[string]string{"script": "v1"} }
		unused, used := d.approve(pay("unused"), fromScript), d.approve(pay("used"), fromScript)
		d.report(d.begin(used), gate.Failed)
		_, err := d.Reviews.SetInput(t.Context(), d.agent, review.Input{Name: "script", Version: "v2"})
		d.OK(err)
		d.refuses(unused, "context_stale")
		d.refuses(pay("used"), "context_stale")
		d.refuses(pay("own", func(q *gate.Request) { q.Inputs = map[string]string{"script": "v1"} }), "context_stale")

		old := d.approve(pay("old"))
		d.Advance(24 * time.Hour)
		d.refuses(old, "approval_expired")
		d.wantMoney("0", "0")
	})
}

func TestOnlyAnApprovedApprovalPasses(t *testing.T) {
	each(t, func(_ *testing.T, d desk) {
		request := pay("a", run("r1"))
		id := d.ask(request)
		for range 2 { // pending, then rejected
			d.refuses(pay("a", run("r1"), approvedIn(id)), "approval_required")
			d.refuses(request, "approval_required")
			d.Decide(d.dana, id, review.Reject)
		}
		d.begin(pay("a", run("r2")))

		outcome := d.report(d.begin(pay("lost")), gate.Unknown).OutcomeReviewID
		d.refuses(pay("b", approvedIn(outcome)), "approval_required")
		d.refuses(pay("b", approvedIn("no-such-review")), "not_found")
	})
}

func TestRulesRunAgainOnTheRealCall(t *testing.T) {
	each(t, func(t *testing.T, d desk) {
		d.Policy(`rules:
  - {name: small, when: 'budget_risk < 5', auto_approve: true}
  - {name: large, when: 'budget_risk > 50', quorum: 2}
  - {name: banks, when: 'vendor == "bank"', roles: [budget-owner], irreversibility: irreversible}
  - {name: blocked, when: 'vendor == "shady"', deny: true}
  - {name: metered, when: 'vendor == "metered"', require_budget: true}`)
		automatic := d.ask(pay("a"))
		d.refuses(pay("a", approvedIn(automatic), cost("20")), "approval_required")
		d.refuses(pay("a", approvedIn(automatic), cost("1"), vendor("bank")), "approval_required")
		d.begin(pay("a", approvedIn(automatic), cost("1")))

		d.refuses(pay("b", cost("60")), "approval_required")
		d.refuses(pay("c", vendor("shady")), "denied_by_rule")
		equal(t, "recorded denials", len(d.Events("access.denied")), 1)
		d.refuses(pay("d", vendor("metered"), func(q *gate.Request) { q.Cost = nil }), "budget_required")

		grave := func(q *review.Request) { q.Irreversibility = risk.Irreversible }
		d.refuses(d.approve(pay("e", cost("60")), grave), "approval_required")
		byApprover := d.Decide(d.Person("omar", policy.Approver), d.ask(pay("f"), grave), review.Approve).ID
		d.refuses(pay("f", vendor("bank"), approvedIn(byApprover)), "approval_required")
		equal(t, "irreversibility", d.begin(d.approve(pay("g", vendor("bank")), grave)).Irreversibility, risk.Irreversible)
	})
}
