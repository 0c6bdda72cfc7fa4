package pressure_test

import (
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/internal/risk"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue"
	"github.com/sluice-console/sluice/queue/pressure"
	"github.com/sluice-console/sluice/queue/queuetest"
	"github.com/sluice-console/sluice/queue/review"
)

func admit(w *queuetest.World, agent policy.Actor, key string, count int) pressure.Grant {
	w.T.Helper()
	grant, _, err := w.Pressure.Admit(w.T.Context(), agent, pressure.Request{Key: key, Count: count})
	w.OK(err)
	return grant
}

func reversible(key, admission string) review.Request {
	return review.Request{Key: key, Title: key, Irreversibility: risk.Reversible, Admission: admission}
}

func TestFiftyWorkersAreNeverGrantedMoreThanTheRoom(t *testing.T) {
	queuetest.Each(t, func(t *testing.T, w *queuetest.World) {
		w.Policy("pressure: {min_in_flight: 20}")
		agent := w.Agent("studio")
		replicas := []*queue.Queue{w.Queue, queue.New(w.Database.Open(t), "")}
		w.Submit(agent, reversible("already", ""))
		var granted atomic.Int64
		var workers sync.WaitGroup
		for i := range 50 {
			workers.Go(func() {
				request := pressure.Request{Key: fmt.Sprint(i), Count: 3}
				grant, _, err := replicas[i%2].Pressure.Admit(t.Context(), agent, request)
				if err != nil {
					t.Error(err)
				}
				granted.Add(int64(grant.Granted))
			})
		}
		workers.Wait()
		if granted.Load() != 19 {
			t.Errorf("granted %d, with room for 19", granted.Load())
		}
	})
}

func TestAGrantIsUsedGivenBackOrLapses(t *testing.T) {
	queuetest.Each(t, func(t *testing.T, w *queuetest.World) {
		agent := w.Agent("studio")
		if first := admit(w, agent, "a", 40); first.Granted != 5 || first.RetryAfterSeconds != 30 {
			t.Fatalf("got %+v", first)
		}
		w.Submit(agent, reversible("shot", "a"))
		again := admit(w, agent, "a", 40)
		none := admit(w, agent, "b", 2)
		if again.Granted != 5 || again.Remaining != 4 || none.Granted != 0 {
			t.Fatalf("got %+v and %+v", again, none)
		}
		_, _, err := w.Pressure.Admit(t.Context(), agent, pressure.Request{Key: "a", Count: 41})
		w.Refused(err, "key_reused")

		released, err := w.Pressure.Release(t.Context(), agent, "a")
		w.OK(err)
		if released != 4 || admit(w, agent, "b", 4).Granted != 4 {
			t.Fatalf("released %d; a grant of nothing must not use up its key", released)
		}
		w.Advance(10 * time.Minute)
		if lapsed := admit(w, agent, "c", 9); lapsed.Granted != 4 {
			t.Errorf("got %+v", lapsed)
		}
	})
}

func TestAnUnattendedQueuePausesUpstreamUntilItIsCleared(t *testing.T) {
	queuetest.Each(t, func(t *testing.T, w *queuetest.World) {
		w.Policy("pressure: {grant_ttl: 1h}")
		agent, dana := w.Agent("studio"), w.Person("dana", policy.Approver)
		admit(w, agent, "early", 1)
		for i := range 5 {
			w.Submit(agent, reversible(fmt.Sprint(i), ""))
		}
		w.Clock.Advance(16 * time.Minute) // and no sweep: the command sees it for itself

		for _, admission := range []string{"", "made-up"} {
			_, _, err := w.Reviews.Submit(t.Context(), agent, reversible("more", admission))
			if refusal, ok := problem.As(err); !ok || refusal.Code != "paused" || refusal.RetryAfter != 30*time.Second {
				t.Fatalf("got %v", err)
			}
		}
		if grant := admit(w, agent, "more", 1); grant.Granted != 0 || grant.Level != pressure.Paused {
			t.Fatalf("got %+v", grant)
		}
		w.Submit(agent, reversible("0", "")) // a repeat adds nothing
		w.Submit(agent, reversible("admitted", "early"))
		w.Submit(agent, review.Request{Key: "release", Irreversibility: risk.Irreversible})
		w.Submit(agent, review.Request{Key: "render", Irreversibility: risk.Costly})

		pending, err := w.Reviews.List(t.Context(), dana, review.Filter{})
		w.OK(err)
		for _, r := range pending.Items {
			w.Decide(dana, r.ID, review.Approve)
		}
		if grant := admit(w, agent, "more", 1); grant.Granted != 1 || grant.Level != pressure.Open {
			t.Errorf("got %+v", grant)
		}
	})
}
