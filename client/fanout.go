package client

import (
	"context"
	"crypto/rand"
	"fmt"
	"sync"
	"time"
)

// FanOut runs work for each index below r.Count, each in its own goroutine, but starts only as
// many as Sluice admits: it asks, starts what was granted, and asks again for the rest. work gets
// the key to put in its review's Admission field. The first error ends the context of the others
// and is returned once they have stopped.
func (c *Client) FanOut(
	ctx context.Context, r AdmissionRequest, work func(ctx context.Context, index int, admission string) error,
) error {
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	f := fanOut{client: c, work: work, fail: fail, finished: make(chan struct{}, 1)}
	// A rerun must not inherit the spent grants of the run before, so its keys are new.
	prefix := r.Key + "/" + rand.Text()[:8]
	for started := 0; started < r.Count && ctx.Err() == nil; {
		rest := r
		rest.Key = fmt.Sprintf("%s/%d", prefix, started)
		rest.Count = r.Count - started
		admission, err := c.Admit(ctx, rest)
		if err != nil {
			fail(err)
			break
		}
		first := started
		started += admission.Granted
		if admission.Granted > 0 {
			f.waves.Go(func() { f.runWave(ctx, admission, first) })
		}
		if started < r.Count {
			f.awaitRoom(ctx, time.Duration(admission.RetryAfterSeconds)*time.Second)
		}
	}
	f.waves.Wait()
	return context.Cause(ctx)
}

type fanOut struct {
	client   *Client
	work     func(ctx context.Context, index int, admission string) error
	fail     context.CancelCauseFunc
	finished chan struct{}
	waves    sync.WaitGroup
}

// runWave runs the work that one admission allows, from index first on, and then gives back the unused places.
func (f *fanOut) runWave(ctx context.Context, admission Admission, first int) {
	var wave sync.WaitGroup
	for index := first; index < first+admission.Granted; index++ {
		wave.Go(func() {
			if err := f.work(ctx, index, admission.Key); err != nil {
				f.fail(err)
			}
			select {
			case f.finished <- struct{}{}:
			default:
			}
		})
	}
	wave.Wait()
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
	defer cancel()
	_ = f.client.ReleaseAdmission(ctx, admission.Key) // failing that, unused places lapse
}

// awaitRoom waits as long as Sluice said, or until a piece of work ends, which often means that its review did.
func (f *fanOut) awaitRoom(ctx context.Context, retryAfter time.Duration) {
	select {
	case <-ctx.Done():
	case <-f.finished:
	case <-time.After(max(retryAfter, time.Second)):
	}
}
