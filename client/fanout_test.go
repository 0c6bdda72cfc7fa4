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
	f := newFixture(t)
	f.Policy("pressure: {min_in_flight: 3, max_in_flight: 3}")
	var started atomic.Int64
	ended := make(chan error, 1)
	ask := func(ctx context.Context, index int, admission string) error {
		started.Add(1)
		_, err := f.agent.Ask(ctx, client.ReviewRequest{Key: fmt.Sprint(index), Title: "Keep it?", Admission: admission})
		return err
	}
	go func() { ended <- f.agent.FanOut(t.Context(), client.AdmissionRequest{Key: "shots", Count: 7}, ask) }()
	for decided := range 7 {
		awaitEvents(f.Site, "review.opened", min(7, decided+3))
		if started.Load() > int64(decided+3) {
			t.Fatalf("%d have started with %d decided", started.Load(), decided)
		}
		id := f.Events("review.opened")[decided].Subject
		_, err := f.admin.Decide(t.Context(), id, client.Ballot{Choice: "approve", Revision: 1})
		f.OK(err)
	}
	f.OK(<-ended)
}

func TestFanOutStopsAtTheFirstErrorAndGivesBackItsPlaces(t *testing.T) {
	f := newFixture(t)
	outOfInk := errors.New("out of ink")
	shots := client.AdmissionRequest{Key: "shots", Count: 40}
	err := f.agent.FanOut(t.Context(), shots, func(ctx context.Context, index int, _ string) error {
		if index == 0 {
			return outOfInk
		}
		<-ctx.Done()
		return ctx.Err()
	})
	load, loadErr := f.agent.Pressure(t.Context())
	f.OK(loadErr)
	if !errors.Is(err, outOfInk) || load.Room != load.Limit {
		t.Errorf("got %v, with room for %d of %d", err, load.Room, load.Limit)
	}
}
