package gate_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/budget"
	"github.com/sluice-console/sluice/queue/gate"
	"github.com/sluice-console/sluice/queue/review"
)

const paymentsHeader = "key,status,amount,id\n"

// paid makes a call to acme that succeeds at 10.00, as tx1.
func (f fixture) paid(key string) gate.Answer {
	f.T.Helper()
	grant := f.begin(pay(key, vendor("acme")))
	f.OK(f.tryReport(grant, gate.Result{Outcome: gate.Succeeded, RemoteID: "tx1"}))
	return grant
}

// differing previews rows of which exactly one differs from the books, and returns that one with its correction.
func (f fixture) differing(rows string) (plain, corrected gate.Settlement) {
	f.T.Helper()
	preview, _ := f.preview(gate.Statement{File: []byte(paymentsHeader + rows)})
	equal(f.T, "settled, left and agreed", fmt.Sprint(len(preview.Settle), len(preview.Leave), preview.Agreed), "0 1 0")
	plain = preview.Leave[0].Settlement
	corrected = plain
	corrected.Correction = &preview.Leave[0].Discrepancy.Difference
	return plain, corrected
}

func (f fixture) settleAs(person policy.Actor, settlement gate.Settlement) gate.Outcome {
	f.T.Helper()
	outcomes, err := f.Gate.SettleMany(f.T.Context(), person, "January", []gate.Settlement{settlement})
	f.OK(err)
	return outcomes[0]
}

func (f fixture) wantAgreed(rows string) {
	f.T.Helper()
	equal(f.T, "the statement", f.says(paymentsHeader+rows, gate.Mapping{}), "1 agreed")
}

func (f fixture) contradictionAlerts() (count int) {
	for _, e := range f.Events("alerts.") {
		count += min(1, strings.Count(string(e.Data), "OutcomeContradicted"))
	}
	return count
}

func TestAnOverchargeIsShownAndCorrectedOnce(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		f.paid("k")
		f.wantAgreed("k,paid,10,TX1")
		f.wantAgreed("k,paid,,")
		equal(t, "the statement", f.says(paymentsHeader+"k,paid,25,tx1", gate.Mapping{}),
			"k left: the statement says $25.00, and $10.00 is recorded")

		plain, corrected := f.differing("k,paid,25,tx1")
		_, stale := f.differing("k,paid,30,tx1")
		equal(t, "the code", f.settleAs(f.dana, plain).Code, gate.AmountDiffers)
		f.wantMoney("10", "0")
		for range 2 {
			equal(t, "the code of the correction", f.settleAs(f.dana, corrected).Code, "")
		}
		equal(t, "the code of a stale correction", f.settleAs(f.dana, stale).Code, gate.AmountDiffers)
		f.wantMoney("25", "0")
		f.wantAgreed("k,paid,25,tx1")
		equal(t, "overruns", len(f.Events("action.overran")), 1)
		equal(t, "contradictions", f.contradictionAlerts(), 0)
	})
}

func TestASecondPaymentRaisesItsAlertOnce(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		grant := f.paid("k")
		plain, _ := f.differing("k,paid,10,tx2")
		equal(t, "alerts after a preview", f.contradictionAlerts(), 0)
		for range 2 {
			equal(t, "the code", f.settleAs(f.dana, plain).Code, gate.SecondPayment)
		}
		equal(t, "alerts", f.contradictionAlerts(), 1)
		equal(t, "contradictions", len(f.Events("action.contradicted")), 1)
		f.wantMoney("10", "0")

		const both = "k,paid,8,tx2\nk,paid,10,tx1"
		_, corrected := f.differing(both)
		for range 2 {
			equal(t, "the code of the correction", f.settleAs(f.dana, corrected).Code, "")
		}
		f.wantMoney("18", "0")
		f.wantAgreed(both)
		equal(t, "the action's own ID", f.action(grant.ActionID).RemoteID(), "tx1")
	})
}

func TestTwoChargesOfAnUnknownOutcomeRaiseTheAlertAndSettleNothing(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		f.lose("k")
		_, corrected := f.differing("k,paid,10,tx1\nk,paid,10,tx2")
		equal(t, "the code", f.settleAs(f.dana, corrected).Code, gate.SecondPayment)
		equal(t, "alerts", f.contradictionAlerts(), 1)
		f.wantMoney("0", "10")
	})
}

func TestALowerAmountIsARefundUnderTheRulesForOwners(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		operator := f.Person("omar", policy.Operator)
		f.paid("k")
		_, corrected := f.differing("k,paid,7,tx1")
		asked := f.settleAs(operator, corrected).ReviewID
		equal(t, "the code while it waits", f.settleAs(operator, corrected).Code, gate.AmountDiffers)
		f.wantMoney("10", "0")
		ballot := review.Ballot{Choice: budget.AddBudget, Revision: 1, Amount: amount("3")}
		_, err := f.Reviews.Decide(t.Context(), f.dana, asked, ballot)
		f.OK(err)
		f.wantMoney("7", "0")
		f.wantAgreed("k,paid,7,tx1")

		_, corrected = f.differing("k,paid,6,tx1")
		equal(t, "an owner's review", f.settleAs(f.dana, corrected).ReviewID, "")
		f.wantMoney("6", "0")

		f.Policy("budgets: {top_up_limit: 5}")
		_, corrected = f.differing("k,paid,1,tx1")
		equal(t, "it waits for a second owner", f.settleAs(f.dana, corrected).ReviewID != "", true)
		f.wantMoney("6", "0")
	})
}

func TestWhatAColleagueSettlesAfterThePreviewIsComparedAgain(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		f.lose("dearer", "again", "same", "denied")
		rows := "dearer,paid,9,a\nagain,paid,10,b\nsame,paid,10,c\ndenied,paid,10,d"
		_, settlements := f.preview(gate.Statement{File: []byte(paymentsHeader + rows)})
		for i, found := range []gate.Discovery{{Applied: true}, {Applied: true, RemoteID: "z"}, {Applied: true}, {}} {
			_, err := f.Gate.RecordFinding(t.Context(), f.dana, settlements[i].ActionID, found)
			f.OK(err)
		}
		for i, want := range []string{gate.AmountDiffers, gate.SecondPayment, "", "revision_changed"} {
			equal(t, fmt.Sprint("code ", i), f.settleAs(f.dana, settlements[i]).Code, want)
		}
		equal(t, "alerts", f.contradictionAlerts(), 1)
		f.wantMoney("30", "0")
	})
}

func TestACorrectionCountsInTheMonthOfItsPaymentAndOutlastsALateResult(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		f.budget(budget.Request{Name: "monthly", Ceiling: amount("100"), Period: budget.Monthly})
		f.report(f.begin(pay("k", vendor("acme"), from("monthly"))), gate.Failed, amount("1"))
		grant := f.begin(pay("k", vendor("acme"), from("monthly")))
		f.Advance(31 * 24 * time.Hour)
		_, err := f.Gate.RecordFinding(t.Context(), f.dana, grant.ActionID, gate.Discovery{Applied: true})
		f.OK(err)
		f.wantAgreed("k,paid,10,tx1") // The failed attempt's fee is not part of the payment.

		_, corrected := f.differing("k,paid,12,tx1")
		f.settleAs(f.dana, corrected)
		f.report(grant, gate.Succeeded, amount("12"))
		january, err := f.Budgets.Costs(t.Context(), f.dana, "monthly", "2027-01")
		f.OK(err)
		equal(t, "January's spend", january.Spent, *amount("13"))
		f.wantMoneyIn("monthly", "0", "0")
	})
}

func TestARowWhoseMoneyIsInDoubtIsNeverSaidToAgree(t *testing.T) {
	each(t, func(_ *testing.T, f fixture) {
		f.paid("k")
		f.OK(f.tryReport(f.begin(gate.Request{Key: "free", Action: review.Action{Name: "call"}, Vendor: "acme"}),
			gate.Result{Outcome: gate.Succeeded}))
		const settled = "k left: it is settled already, but …"
		f.wantReadings(gate.Mapping{}, map[string]string{
			"key,status,amount,Refunded\nk,paid,10,4.00": settled,
			"key,status,amount,Währung\nk,paid,10,EUR":   settled,
			"key,status,Importe\nk,paid,250":             settled,
			"key,status,amount\nfree,paid,3":             "free left: the statement says $3.00, and $0.00 is recorded",
			"key,status,id\nk,failed,tx0\nk,paid,tx1":    "1 agreed",
		})
		f.wantReadings(gate.Mapping{Amount: gate.NoColumn}, map[string]string{"key,status,Seats\nk,paid,3": "1 agreed"})
	})
}
