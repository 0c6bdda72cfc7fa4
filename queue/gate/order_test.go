package gate_test

import (
	"testing"

	"github.com/sluice-console/sluice/queue/budget"
	"github.com/sluice-console/sluice/queue/gate"
	"github.com/sluice-console/sluice/queue/review"
)

// Everything is wrong with one call, and it is mended a step at a time.
func TestTheChecksRunInOrderAndARefusalUsesUpNothing(t *testing.T) {
	each(t, func(t *testing.T, d desk) {
		request := pay("a", vendor("acme"), func(q *gate.Request) { q.Inputs = map[string]string{"script": "v1"} })
		first := d.begin(request)
		d.outage()
		d.Policy("rules: [{name: never, when: vendor == 'acme', deny: true}]")
		_, err := d.Reviews.SetInput(t.Context(), d.agent, review.Input{Name: "script", Version: "v2"})
		d.OK(err)
		_, err = d.Budgets.Adjust(t.Context(), d.dana, "pay", budget.Adjustment{Key: "k", Kind: budget.Charge, Amount: *amount("95"), Reason: "paid by card"})
		d.OK(err)
		halt, _, err := d.Gate.Halt(t.Context(), d.dana, gate.HaltRequest{Reason: "looking"})
		d.OK(err)

		dearer := pay("a", vendor("acme"), cost("11"))
		_, err = d.Gate.Begin(t.Context(), d.Agent("renderer", "render.*"), dearer)
		d.Refused(err, "forbidden")
		d.refuses(dearer, "key_reused")
		d.refuses(request, "in_flight")
		d.report(first, gate.Failed)
		d.refuses(request, "halted")
		_, err = d.Gate.Lift(t.Context(), d.dana, halt.ID)
		d.OK(err)
		d.refuses(request, "denied_by_rule")
		d.Policy("rules: [{name: ask, when: vendor == 'acme', require_approval: true}]")
		d.refuses(request, "context_stale")
		request.Inputs = map[string]string{"script": "v2"}
		d.refuses(request, "vendor_open")
		d.OK(d.Gate.CloseBreaker(t.Context(), d.dana, "acme"))
		d.refuses(request, "approval_required")
		request = d.approve(request)
		escalation := d.exhausts(request)

		equal(t, "the approval's user", d.Review(request.ReviewID).UsedBy, "")
		d.wantMoney("95", "0")
		d.addBudget(d.dana, escalation, "5")
		equal(t, "attempts", len(d.begin(request).Attempts), 2)
	})
}
