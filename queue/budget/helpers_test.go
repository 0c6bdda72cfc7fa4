package budget_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/sluice-console/sluice/internal/duration"
	"github.com/sluice-console/sluice/internal/ids"
	"github.com/sluice-console/sluice/internal/money"
	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/queue/budget"
	"github.com/sluice-console/sluice/queue/gate"
	"github.com/sluice-console/sluice/queue/review"
)

// The helpers here are about the monthly budget "shots". Their amounts are whole units.

func whole(units money.Amount) *money.Amount { return new(units * money.Unit) }

func equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("%s is %v, want %v", what, got, want)
	}
}

// createShots gives it 100 each month, and runCeiling for each run unless that is nil.
func (f fixture) createShots(runCeiling *money.Amount) {
	f.T.Helper()
	request := budget.Request{Name: "shots", Ceiling: whole(100), RunCeiling: runCeiling, Period: budget.Monthly}
	_, _, err := f.Budgets.Create(f.T.Context(), f.dana, request)
	f.OK(err)
}

func (f fixture) shots() budget.Detail {
	f.T.Helper()
	detail, err := f.Budgets.Get(f.T.Context(), f.agent, "shots")
	f.OK(err)
	return detail
}

// wantMonth checks a month's balance, and that its ledger leads from its opening balance to that.
func (f fixture) wantMonth(month string, authorized, spent, held money.Amount) {
	f.T.Helper()
	span := budget.Span{Month: month}
	span.Limit = 500
	ledger, err := f.Budgets.Ledger(f.T.Context(), f.agent, "shots", span)
	f.OK(err)
	sum := ledger.Opening
	for _, e := range ledger.Items {
		sum.Authorized += e.Change.Authorized
		sum.Spent += e.Change.Spent
		sum.Held += e.Change.Held
	}
	want := budget.Balance{Authorized: *whole(authorized), Spent: *whole(spent), Held: *whole(held)}
	equal(f.T, "the balance of "+month, ledger.Closing, want)
	equal(f.T, "the sum of the ledger of "+month, sum, want)
}

func (f fixture) toNextMonth() {
	now := f.Clock.Now().UTC()
	f.Advance(time.Date(now.Year(), now.Month()+1, 1, 0, 0, 1, 0, time.UTC).Sub(now))
}

func (f fixture) tryCall(runID string, units money.Amount) (gate.Answer, error) {
	key := ids.New()
	request := gate.Request{Key: key, Action: review.Action{Name: "a" + key}, Budget: "shots", Cost: whole(units)}
	request.RunID = runID
	request.Lease = duration.Duration(duration.Day)
	return f.Gate.Begin(f.T.Context(), f.agent, request)
}

func (f fixture) hold(runID string, units money.Amount) gate.Answer {
	f.T.Helper()
	grant, err := f.tryCall(runID, units)
	f.OK(err)
	return grant
}

func (f fixture) finish(grant gate.Answer, outcome gate.State) {
	f.T.Helper()
	result := gate.Result{AttemptID: grant.AttemptID, Outcome: outcome}
	_, err := f.Gate.Report(f.T.Context(), f.agent, grant.ActionID, result)
	f.OK(err)
}

func (f fixture) spend(runID string, units money.Amount) {
	f.T.Helper()
	f.finish(f.hold(runID, units), gate.Succeeded)
}

// refusedCall returns the review that the refusal names, if it names one.
func (f fixture) refusedCall(runID string, units money.Amount, code string) (reviewID string) {
	f.T.Helper()
	_, err := f.tryCall(runID, units)
	f.Refused(err, code)
	refusal, _ := problem.As(err)
	reviewID, _ = refusal.Extra["review_id"].(string)
	return reviewID
}

func (f fixture) tryCeilings(from string, ceiling, runCeiling *money.Amount) (budget.Receipt, error) {
	request := budget.CeilingsRequest{Key: ids.New(), Ceiling: ceiling, RunCeiling: runCeiling, From: from, Reason: "r"}
	return f.Budgets.ChangeCeilings(f.T.Context(), f.dana, "shots", request)
}

func (f fixture) ceilings(from string, ceiling, runCeiling *money.Amount) budget.Receipt {
	f.T.Helper()
	receipt, err := f.tryCeilings(from, ceiling, runCeiling)
	f.OK(err)
	return receipt
}

func (f fixture) tryClose() (budget.Receipt, error) {
	return f.Budgets.Close(f.T.Context(), f.dana, "shots", budget.CloseRequest{Reason: "it is over"})
}

// tryChange sends an owner's top-up or adjustment. The run and the month may be empty.
func (f fixture) tryChange(kind budget.Kind, units money.Amount, runID, month string) (budget.Receipt, error) {
	if kind == budget.TopUp {
		request := budget.TopUpRequest{Key: ids.New(), Amount: *whole(units), Reason: "more", RunID: runID}
		return f.Budgets.TopUp(f.T.Context(), f.dana, "shots", request)
	}
	a := budget.Adjustment{Key: ids.New(), Kind: kind, Amount: *whole(units), Reason: "a slip", RunID: runID, Month: month}
	return f.Budgets.Adjust(f.T.Context(), f.dana, "shots", a)
}

func (f fixture) change(kind budget.Kind, units money.Amount, runID, month string) budget.Receipt {
	f.T.Helper()
	receipt, err := f.tryChange(kind, units, runID, month)
	f.OK(err)
	return receipt
}

// lastAuthors names who answers for the latest record.
func (f fixture) lastAuthors() string {
	chain := f.shots().Authorizations
	last := chain[len(chain)-1]
	return fmt.Sprintf("%s by %s and %s", last.Kind, last.By, last.Second)
}
