package gate_test

import (
	"testing"

	"github.com/sluice-console/sluice/queue/budget"
	"github.com/sluice-console/sluice/queue/gate"
	"github.com/sluice-console/sluice/queue/review"
)

// Everything is wrong with one call, and it is mended a step at a time.
func TestTheChecksRunInOrderAndARefusalUsesUpNothing(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		request := pay("a", vendor("acme"), func(q *gate.Request) { q.Inputs = map[string]string{"script": "v1"} })
		first := f.begin(request)
		f.outage()
		f.Policy("rules: [{name: never, when: vendor == 'acme', deny: true}]")
		_, err := f.Reviews.SetInput(t.Context(), f.agent, review.Input{Name: "script", Version: "v2"})
		f.OK(err)
		charge := budget.Adjustment{Key: "k", Kind: budget.Charge, Amount: *amount("95"), Reason: "paid by card"}
		_, err = f.Budgets.Adjust(t.Context(), f.dana, "pay", charge)
		f.OK(err)
		halt, _, err := f.Gate.Halt(t.Context(), f.dana, gate.HaltRequest{Reason: "looking"})
		f.OK(err)

		dearer := pay("a", vendor("acme"), cost("11"))
		_, err = f.Gate.Begin(t.Context(), f.Agent("renderer", "render.*"), dearer)
		f.Refused(err, "forbidden")
		f.refuses(dearer, "key_reused")
		f.refuses(request, "in_flight")
		f.report(first, gate.Failed)
		f.refuses(request, "halted")
		_, err = f.Gate.Lift(t.Context(), f.dana, halt.ID)
		f.OK(err)
		f.refuses(request, "denied_by_rule")
		f.Policy("rules: [{name: ask, when: vendor == 'acme', require_approval: true}]")
		f.refuses(request, "context_stale")
		request.Inputs = map[string]string{"script": "v2"}
		f.refuses(request, "vendor_open")
		f.OK(f.Gate.CloseBreaker(t.Context(), f.dana, "acme"))
		f.refuses(request, "approval_required")
		request = f.approve(request)
		escalation := f.exhausts(request)

		equal(t, "the approval's user", f.Review(request.ReviewID).UsedBy, "")
		f.wantMoney("95", "0")
		f.addBudget(f.dana, escalation, "5")
		equal(t, "attempts", len(f.begin(request).Attempts), 2)
	})
}
