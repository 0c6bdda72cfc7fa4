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

func (f fixture) ask(request gate.Request, changes ...func(*review.Request)) string {
	f.T.Helper()
	asked := review.Request{Key: request.Key, Action: &request.Action, Origin: request.Origin}
	for _, change := range changes {
		change(&asked)
	}
	return f.Submit(f.agent, asked).ID
}

func (f fixture) approve(request gate.Request, changes ...func(*review.Request)) gate.Request {
	f.T.Helper()
	request.ReviewID = f.Decide(f.dana, f.ask(request, changes...), review.Approve).ID
	return request
}

// race sends requests at once, through two servers on one database, and counts the answers by code.
func (f fixture) race(requests []gate.Request) map[string]int {
	servers := []*queue.Queue{f.Queue, queue.New(f.Database.Open(f.T), "")}
	errs := make([]error, len(requests))
	var workers sync.WaitGroup
	for i, request := range requests {
		workers.Go(func() { _, errs[i] = servers[i%2].Gate.Begin(f.T.Context(), f.agent, request) })
	}
	workers.Wait()
	codes := map[string]int{}
	for _, err := range errs {
		if problem.Code(err) == "" {
			f.OK(err)
		}
		codes[problem.Code(err)]++
	}
	return codes
}

func TestOneApprovalLetsOneKeyThrough(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		approved := f.approve(pay("a"))
		requests := make([]gate.Request, 8)
		for i := range requests {
			requests[i] = approved
			requests[i].Key = fmt.Sprint("worker", i)
		}
		codes := f.race(requests)
		equal(t, "grants", codes[""], 1)
		equal(t, "refusals", codes["approval_used"], 7)
		f.wantMoney("0", "10")
	})
}

func TestOnlyTheApprovedArgumentsPass(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		to := func(address, id string) gate.Request {
			mail := review.Action{Name: "mail.send", Args: json.RawMessage(`{"to": "` + address + `"}`)}
			return gate.Request{Key: "mail", ReviewID: id, Action: mail}
		}
		f.refuses(to("b@example.org", f.approve(to("a@example.org", "")).ReviewID), "approval_mismatch")

		id := f.ask(to("a@example.org", ""), func(q *review.Request) {
			q.Key = "editable"
			q.Editable = true
		})
		edit := review.Ballot{Choice: review.Approve, Revision: 1, Args: json.RawMessage(`{"to":"c@example.org"}`)}
		_, err := f.Reviews.Decide(t.Context(), f.dana, id, edit)
		f.OK(err)
		f.refuses(to("a@example.org", id), "approval_mismatch")
		equal(t, "the approval's user", f.Review(id).UsedBy, "")
		grant := f.begin(to("c@example.org", id))
		equal(t, "the approval's user", f.Review(id).UsedBy, grant.ActionID)
	})
}

func TestAnApprovalCoversItsMoneyItsTimeAndItsInputs(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		f.refuses(f.approve(pay("dear"), atRisk("9.999999")), "approval_mismatch")

		fromScript := func(q *review.Request) { q.Inputs = map[string]string{"script": "v1"} }
		unused := f.approve(pay("unused"), fromScript)
		used := f.approve(pay("used"), fromScript)
		f.report(f.begin(used), gate.Failed)
		_, err := f.Reviews.SetInput(t.Context(), f.agent, review.Input{Name: "script", Version: "v2"})
		f.OK(err)
		f.refuses(unused, "context_stale")
		f.refuses(pay("used"), "context_stale")
		f.refuses(pay("own", func(q *gate.Request) { q.Inputs = map[string]string{"script": "v1"} }), "context_stale")

		old := f.approve(pay("old"))
		f.Advance(24 * time.Hour)
		f.refuses(old, "approval_expired")
		f.wantMoney("0", "0")
	})
}

func TestOnlyAnApprovedApprovalPasses(t *testing.T) {
	each(t, func(_ *testing.T, f fixture) {
		request := pay("a", run("r1"))
		id := f.ask(request)
		for range 2 { // pending, then rejected
			f.refuses(pay("a", run("r1"), approvedIn(id)), "approval_required")
			f.refuses(request, "approval_required")
			f.Decide(f.dana, id, review.Reject)
		}
		f.begin(pay("a", run("r2")))

		outcome := f.report(f.begin(pay("lost")), gate.Unknown).OutcomeReviewID
		f.refuses(pay("b", approvedIn(outcome)), "approval_required")
		f.refuses(pay("b", approvedIn("no-such-review")), "not_found")
	})
}

func TestRulesRunAgainOnTheRealCall(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		f.Policy(`rules:
  - {name: small, when: 'budget_risk < 5', auto_approve: true}
  - {name: large, when: 'budget_risk > 50', quorum: 2}
  - {name: banks, when: 'vendor == "bank"', roles: [budget-owner], irreversibility: irreversible}
  - {name: blocked, when: 'vendor == "shady"', deny: true}
  - {name: metered, when: 'vendor == "metered"', require_budget: true}`)
		automatic := f.ask(pay("a"))
		f.refuses(pay("a", approvedIn(automatic), cost("20")), "approval_required")
		f.refuses(pay("a", approvedIn(automatic), cost("1"), vendor("bank")), "approval_required")
		f.begin(pay("a", approvedIn(automatic), cost("1")))

		f.refuses(pay("b", cost("60")), "approval_required")
		f.refuses(pay("c", vendor("shady")), "denied_by_rule")
		equal(t, "recorded denials", len(f.Events("access.denied")), 1)
		f.refuses(pay("d", vendor("metered"), func(q *gate.Request) { q.Cost = nil }), "budget_required")

		grave := func(q *review.Request) { q.Irreversibility = risk.Irreversible }
		f.refuses(f.approve(pay("e", cost("60")), grave), "approval_required")
		byApprover := f.Decide(f.Person("omar", policy.Approver), f.ask(pay("f"), grave), review.Approve).ID
		f.refuses(pay("f", vendor("bank"), approvedIn(byApprover)), "approval_required")
		grant := f.begin(f.approve(pay("g", vendor("bank")), grave))
		equal(t, "irreversibility", grant.Irreversibility, risk.Irreversible)
	})
}
