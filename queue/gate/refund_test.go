package gate_test

import (
	"fmt"
	"testing"

	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/budget"
	"github.com/sluice-console/sluice/queue/gate"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/queue/spend"
)

// wantCost checks that an action, its budget, and the spend of its agent and vendor all give the same cost.
func (f fixture) wantCost(actionID, want string) {
	f.T.Helper()
	f.wantMoney(want, "0")
	equal(f.T, "the action's spend", f.action(actionID).Spent, *amount(want))
	report, err := f.Spend.Report(f.T.Context(), f.dana, spend.Filter{}, spend.ByAgent, spend.ByVendor)
	f.OK(err)
	wanted := []spend.Line{{Agent: "payer", Vendor: "acme", Spent: *amount(want)}}
	equal(f.T, "the spend", fmt.Sprint(report.Lines), fmt.Sprint(wanted))
	costs, err := f.Budgets.Costs(f.T.Context(), f.dana, f.action(actionID).Budget, "")
	f.OK(err)
	ofVendor := []budget.Cost{{Vendor: "acme", Spent: *amount(want)}}
	equal(f.T, "the budget's costs", fmt.Sprint(costs.ByVendor()), fmt.Sprint(ofVendor))
}

func (f fixture) answerRefund(reviewID string, ballot review.Ballot) error {
	ballot.Revision = 1
	_, err := f.Reviews.Decide(f.T.Context(), f.dana, reviewID, ballot)
	return err
}

func TestARefundFromAStatementLowersWhatItsActionAndVendorCost(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		operator := f.Person("omar", policy.Operator)
		id := f.paid("k").ActionID
		_, corrected := f.differing("k,paid,7,tx1")
		_, err := f.Gate.SettleMany(t.Context(), f.dana, "January", []gate.Settlement{corrected, corrected})
		f.OK(err)
		f.wantCost(id, "7")
		f.wantAgreed("k,paid,7,tx1")

		_, corrected = f.differing("k,paid,12,tx1")
		f.settleAs(f.dana, corrected)
		f.wantCost(id, "12")

		_, corrected = f.differing("k,paid,4,tx1")
		f.OK(f.answerRefund(f.settleAs(operator, corrected).ReviewID, review.Ballot{Choice: budget.Cancel}))
		f.wantCost(id, "12")

		asked := f.settleAs(operator, corrected).ReviewID
		f.wantCost(id, "12")
		f.OK(f.answerRefund(asked, review.Ballot{Choice: budget.AddBudget, Amount: amount("5")}))
		f.wantCost(id, "7")
		f.wantAgreed("k,paid,7,tx1")
	})
}

func TestAnOwnerAnswersARefundOnlyByRecordingOrDecliningIt(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		id := f.paid("k").ActionID
		f.paid("other")
		_, corrected := f.differing("k,paid,7,tx1")
		asked := f.settleAs(f.Person("omar", policy.Operator), corrected).ReviewID
		f.Refused(f.answerRefund(asked, review.Ballot{Choice: budget.SwitchApproach}), "invalid")
		// More than was asked would be a refund of some other action's money.
		f.Refused(f.answerRefund(asked, review.Ballot{Choice: budget.AddBudget, Amount: amount("15")}), "invalid")
		f.wantMoney("20", "0")
		equal(t, "the action's spend", f.action(id).Spent, *amount("10"))
	})
}

func TestARefundThatTheBudgetRefusesDoesNotStopTheOtherFindings(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		f.paid("k")
		f.lose("next")
		_, corrected := f.differing("k,paid,2,tx1")
		_, next := f.preview(gate.Statement{File: []byte(paymentsHeader + "next,paid,10,tx2")})
		byHand := budget.Adjustment{Key: "by hand", Kind: budget.Refund, Amount: *amount("8"), Reason: "a credit note"}
		_, err := f.Budgets.Adjust(t.Context(), f.dana, "pay", byHand)
		f.OK(err)

		outcomes, err := f.Gate.SettleMany(t.Context(), f.dana, "January", []gate.Settlement{corrected, next[0]})
		f.OK(err)
		wantText(t, outcomes[0].Detail, "more than the 2.00 spent")
		equal(t, "corrections", len(f.Events("action.corrected")), 0)
		f.wantMoney("12", "0")
	})
}
