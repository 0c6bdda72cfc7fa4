package client_test

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"testing"

	"github.com/sluice-console/sluice/client"
)

func TestFanOutStartsOnlyWhatIsAdmitted(t *testing.T) {
	s, agent, admin := gateSite(t)
	s.Policy("pressure: {min_in_flight: 3, max_in_flight: 3}")
	var started atomic.Int64
	ended := make(chan error, 1)
	go func() {
		ended <- agent.FanOut(t.Context(), client.AdmissionRequest{Key: "shots", Count: 7}, func(ctx context.Context, index int, admission string) error {
			started.Add(1)
			_, err := agent.Ask(ctx, client.ReviewRequest{Key: fmt.Sprint(index), Title: "Keep it?", Admission: admission})
			return err
		})
	}()
	for decided := range 7 {
		if awaitEvents(s, "review.opened", min(7, decided+3)); started.Load() > int64(decided+3) {
			t.Fatalf("%d have started with %d decided", started.Load(), decided)
		}
		_, err := admin.Decide(t.Context(), s.Events("review.opened")[decided].Subject, client.Ballot{Choice: "approve", Revision: 1})
		s.OK(err)
	}
	s.OK(<-ended)
}

func TestFanOutStopsAtTheFirstErrorAndGivesBackItsPlaces(t *testing.T) {
	s, agent, _ := gateSite(t)
	outOfInk := errors.New("out of ink")
	err := agent.FanOut(t.Context(), client.AdmissionRequest{Key: "shots", Count: 40}, func(ctx context.Context, index int, _ string) error {
		if index == 0 {
			return outOfInk
		}
		<-ctx.Done()
		return ctx.Err()
	})
	load, loadErr := agent.Pressure(t.Context())
	if s.OK(loadErr); !errors.Is(err, outOfInk) || load.Room != load.Limit {
		t.Errorf("got %v, with room for %d of %d", err, load.Room, load.Limit)
	}
}
