package review_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/sluice-console/sluice/internal/trace"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/queuetest"
	"github.com/sluice-console/sluice/queue/review"
)

func TestTrends(t *testing.T) {
	queuetest.Each(t, func(t *testing.T, w *queuetest.World) {
		agent, dana, omar := w.Agent("studio"), w.Person("dana", policy.Approver), w.Person("omar", policy.Approver)
		ask := func(category string, count int) (ids []string) {
			for i := range count {
				ids = append(ids, w.Submit(agent, review.Request{Key: fmt.Sprint(category, i), Category: category, Origin: trace.Origin{RunID: "ep4"}}).ID)
			}
			return ids
		}
		captions, takes := ask("caption", 12), ask("take", 11)
		w.Advance(time.Hour)
		for _, id := range captions { // each waited an hour, and was looked at for two seconds
			w.Decide(dana, id, review.Approve)
			w.Advance(2 * time.Second)
		}
		for _, id := range takes[1:] {
			w.Decide(omar, id, review.Approve)
			w.Advance(time.Minute)
		}
		w.Advance(time.Hour - 10*time.Minute - 24*time.Second)

		trends, err := review.ReadTrends(w.Read(), w.Project, review.LastPeriod(w.Clock.Now(), 3*time.Hour, 3), w.Clock.Now())
		w.OK(err)
		got := fmt.Sprint(trends.Arrivals, trends.Decisions, trends.Depth, trends.Runs, trends.People[0].Name, trends.People[0].Votes)
		if want := "[23 0 0] [0 22 0] [23 1 1] [{ep4 23 1 2h0m0s}]dana12"; got != want {
			t.Errorf("got %s, want %s", got, want)
		}
		if !trends.Categories[0].RubberStamped() || trends.Categories[1].RubberStamped() {
			t.Errorf("got %+v", trends.Categories)
		}
	})
}
