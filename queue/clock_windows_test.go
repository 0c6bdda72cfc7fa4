package queue_test

import (
	"testing"
	"time"

	"github.com/sluice-console/sluice/internal/money"
	"github.com/sluice-console/sluice/queue/budget"
	"github.com/sluice-console/sluice/queue/review"
)

// farAhead is a skew that is much longer than any window here.
const farAhead = 365 * day

// whileFarAhead runs write under a clock that is far ahead. It then corrects the clock, and the log steps back.
func (f clockFixture) whileFarAhead(write func()) {
	f.Clock.Advance(farAhead)
	write()
	f.Clock.Advance(-farAhead)
	f.Advance(0)
}

func (f clockFixture) wantState(key string, want review.State) {
	f.T.Helper()
	if got := f.Submit(f.agent, review.Request{Key: key, Category: "refund"}).State; got != want {
		f.T.Errorf("%s is %s, want %s", key, got, want)
	}
}

const oneADay = `rules: [{name: one, when: category == "refund", auto_approve: true, up_to: {count: 1, window: 24h}}]`

func TestALimitUsedUnderAFastClockIsFullForOneWindow(t *testing.T) {
	eachClockFixture(t, func(_ *testing.T, f clockFixture) {
		f.Policy(oneADay)
		f.whileFarAhead(func() { f.wantState("while fast", review.Approved) })
		f.wantState("at the step", review.Pending)
		f.Advance(day - time.Second)
		f.wantState("at the end of the window", review.Pending)
		f.Advance(time.Second)
		f.wantState("after the window", review.Approved)
		f.wantState("once more", review.Pending)
	})
}

func TestAReplicaThatStaysFastGetsNoFreshLimitAtEachStep(t *testing.T) {
	eachClockFixture(t, func(_ *testing.T, f clockFixture) {
		f.Policy(oneADay)
		fast := f.replica(farAhead)
		fast.wantState("first", review.Approved)
		f.wantState("second", review.Pending)
		fast.wantState("third", review.Pending)
		f.wantState("fourth", review.Pending)
	})
}

func TestATopUpUnderAFastClockCountsForADay(t *testing.T) {
	eachClockFixture(t, func(t *testing.T, f clockFixture) {
		f.Policy("budgets: {top_up_limit: 10}")
		_, _, err := f.Budgets.Create(t.Context(), f.dana, budget.Request{Name: "pay", Ceiling: new(money.Unit)})
		f.OK(err)
		topUp := func(key string, wantRecorded bool) {
			request := budget.TopUpRequest{Key: key, Amount: 10 * money.Unit, Reason: "more"}
			recorded := must(f.Budgets.TopUp(t.Context(), f.dana, "pay", request)).Entry != nil
			if recorded != wantRecorded {
				t.Errorf("%s: recorded with one owner is %t", key, recorded)
			}
		}
		f.whileFarAhead(func() { topUp("while fast", true) })
		f.Advance(day - time.Second)
		topUp("within a day", false)
		f.Advance(time.Second)
		topUp("after a day", true)
	})
}
