package gate_test

import (
	"testing"

	"github.com/sluice-console/sluice/internal/money"
	"github.com/sluice-console/sluice/queue/gate"
)

func TestAPreviewSaysWhatConfirmingThenDoes(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		f.Policy("gate: {breaker: {min_calls: 100}}")
		f.paid("earlier")
		f.report(f.begin(pay("denied", vendor("acme"))), gate.Failed)
		f.lose("cheaper", "dearer", "failed", "huge")
		file := "key,status,amount\ncheaper,paid,8\ndearer,paid,12\nhuge,paid," + money.Max.String() +
			"\nfailed,failed,\ndenied,paid,5"
		want := []gate.Effect{
			{Spent: *amount("8"), Released: *amount("2")},
			{Spent: *amount("12"), Overran: true},
			{Released: *amount("10")},
			{Spent: *amount("5"), Contradicted: true},
		}
		events := len(f.Events(""))
		preview, settlements := f.preview(gate.Statement{File: []byte(file)})
		equal(t, "events after a preview", len(f.Events("")), events)
		equal(t, "findings", len(preview.Settle), len(want))
		wantText(t, preview.Settle[1].Remark, "more than was held, so this raises an alert")
		wantText(t, preview.Settle[3].Remark, "taken to have failed, so this raises an alert")
		// Only the budget knows that it cannot take this amount.
		equal(t, "the row that is left", preview.Leave[0].Key, "huge")
		wantText(t, preview.Leave[0].Remark, "too large")

		outcomes, err := f.Gate.SettleMany(t.Context(), f.dana, "January", settlements)
		f.OK(err)
		for i, outcome := range outcomes {
			equal(t, "the preview of "+outcome.Key, preview.Settle[i].Effect, want[i])
			equal(t, "the effect of "+outcome.Key, outcome.Effect, want[i])
		}
		f.wantMoney("35", "10")
		equal(t, "overruns", len(f.Events("action.overran")), 1)
		equal(t, "contradictions", f.contradictionAlerts(), 1)
	})
}
