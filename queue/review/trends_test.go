package review_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/sluice-console/sluice/internal/testenv"
	"github.com/sluice-console/sluice/internal/trace"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/review"
)

func TestTrends(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		omar := f.Person("omar", policy.Approver)
		ask := func(category string, count int) (ids []string) {
			request := review.Request{Category: category, Origin: trace.Origin{RunID: "ep4"}}
			for i := range count {
				request.Key = fmt.Sprint(category, i)
				ids = append(ids, f.Submit(f.agent, request).ID)
			}
			return ids
		}
		captions, takes := ask("caption", 12), ask("take", 11)
		f.Advance(time.Hour)
		for _, id := range captions { // Each waited an hour, and was looked at for two seconds.
			f.Decide(f.dana, id, review.Approve)
			f.Advance(2 * time.Second)
		}
		for _, id := range takes[1:] {
			f.Decide(omar, id, review.Approve)
			f.Advance(time.Minute)
		}
		f.Advance(time.Hour - 10*time.Minute - 24*time.Second)

		now := f.Clock.Now()
		trends, err := review.ReadTrends(f.Read(), f.Project, review.LastPeriod(now, 3*time.Hour, 3), now)
		f.OK(err)
		busiest := trends.People[0]
		got := fmt.Sprint(trends.Arrivals, trends.Decisions, trends.Depth, trends.Runs, busiest.Name, busiest.Votes)
		if want := "[23 0 0] [0 22 0] [23 1 1] [{ep4 23 1 2h0m0s}]dana12"; got != want {
			t.Errorf("got %s, want %s", got, want)
		}
		if !trends.Categories[0].RubberStamped() || trends.Categories[1].RubberStamped() {
			t.Errorf("got %+v", trends.Categories)
		}
	})
}

func TestThePiecesOfABatchShareTheTimeSpentOnIt(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		var ids []string
		for n := range 12 {
			ids = append(ids, f.Submit(f.agent, previs(fmt.Sprint(n))).ID)
		}
		f.Advance(12 * time.Minute)
		for _, id := range ids {
			f.Decide(f.dana, id, review.Approve)
			f.Clock.Advance(30 * time.Millisecond)
		}
		now := f.Clock.Now()
		trends, err := review.ReadTrends(f.Read(), f.Project, review.LastPeriod(now, 3*time.Hour, 3), now)
		f.OK(err)
		if got := trends.Categories[0].MedianLook.Round(time.Second); got != time.Minute {
			t.Errorf("the median look is %s, want a minute", got)
		}
	})
}

func TestTheChartsCountMoreReviewsThanTheTablesCover(t *testing.T) {
	testenv.Slow(t, "it submits a thousand reviews")
	each(t, func(t *testing.T, f fixture) {
		const waiting = review.MostDetailed + 1
		for n := range waiting {
			f.Submit(f.agent, review.Request{Key: fmt.Sprint(n), Origin: trace.Origin{RunID: "ep4"}})
		}
		now := f.Clock.Now()
		trends, err := review.ReadTrends(f.Read(), f.Project, review.LastPeriod(now, 3*time.Hour, 3), now)
		f.OK(err)
		got := fmt.Sprint(trends.Arrivals, trends.Depth, trends.Runs[0].Pending, trends.LatestOnly, trends.Partial)
		if want := "[0 0 1001] [0 0 1001] 1000 true false"; got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	})
}
