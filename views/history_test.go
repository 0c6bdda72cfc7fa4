package views

import (
	"testing"

	"github.com/sluice-console/sluice/internal/money"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue"
	"github.com/sluice-console/sluice/queue/budget"
	"github.com/sluice-console/sluice/queue/gate"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/store"
)

func TestAHistoryNamesChoicesByTheirLabelsAndMoneyWithItsCurrency(t *testing.T) {
	t.Parallel()
	ctx := WithFrame(t.Context(), Frame{Policy: policy.Document{Currency: "USD"}})
	fifty := 50 * money.Unit
	chose := func(choice string) store.Payload { return review.Decided{Voted: review.Voted{Choice: choice}} }
	own := review.Terms{Choices: []review.Choice{{ID: "credit", Label: "Give credit"}, {ID: gate.Retry, Label: "Again"}}}
	relayed := gate.Ref{Key: "gateway-01a2cbbb-5540-7c24-9639-0d4473baf30a", Name: "refund.issue"}
	withdrawal := review.Terms{Kind: review.Report, Key: review.WithdrawalKey + "1"}
	for _, c := range []struct {
		terms review.Terms
		event store.Payload
		want  string
	}{
		{event: review.Voted{Choice: budget.AddBudget, Amount: &fifty}, want: "voted to add $50.00"},
		{event: chose(review.Answer), want: "sent the answer"},
		{event: chose(review.RequestChanges), want: "asked for changes"},
		{event: chose(gate.NotApplied), want: "recorded that it was not applied"},
		{own, chose("credit"), "chose “Give credit”"},
		{own, chose(gate.Retry), "chose “Again”"},
		{review.Terms{Kind: review.Question}, chose(review.Reject), "declined"},
		{review.Terms{Kind: review.Report}, chose(review.Approve), "signed off"},
		{withdrawal, chose(review.Reject), "kept the report"},
		{event: gate.Metered{Estimate: fifty}, want: "set the estimate to $50.00, in case no usage arrives"},
		{event: gate.Corrected{Correction: gate.Correction{Cost: fifty}}, want: "corrected the cost to $50.00"},
		{event: gate.Reported{Ref: relayed, Outcome: gate.Failed}, want: "reported refund.issue as failed"},
		{event: review.Edited{}, want: "changed the arguments"},
	} {
		entry := queue.Entry{Description: c.event.Describe(), Payload: c.event}
		if got := EventWords(ctx, review.Review{Terms: c.terms}, entry); got != c.want {
			t.Errorf("%T says %q, want %q", c.event, got, c.want)
		}
	}
}
