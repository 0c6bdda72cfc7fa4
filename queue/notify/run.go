package notify

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/sluice-console/sluice/store"
)

const (
	// pollEvery is how often Run looks for retries that have fallen due, and for what other replicas have queued.
	pollEvery = 500 * time.Millisecond
	// stopGrace lets an attempt finish during a shutdown, so that a restart seldom repeats a message.
	stopGrace = 2 * time.Second
)

// Run sends deliveries until ctx ends. Each channel has a goroutine while it has work,
// so one that hangs holds up no other.
func (s *Service) Run(ctx context.Context) {
	ctx = store.WithCaller(ctx, "notifications")
	defer s.sender.Close()
	var senders sync.WaitGroup
	defer senders.Wait()
	var busy sync.Map
	poll := time.NewTicker(pollEvery)
	defer poll.Stop()
	for {
		channels, err := channelsWithWork(s.store.Read(ctx), s.store.Now())
		s.warn(ctx, err)
		for _, c := range channels {
			if _, taken := busy.LoadOrStore(c, true); !taken {
				senders.Go(func() {
					defer busy.Delete(c)
					s.warn(ctx, s.drain(ctx, c))
				})
			}
		}
		select {
		case <-ctx.Done():
			return
		case <-poll.C:
		case <-s.queued:
		}
	}
}

// Deliver is one turn of Run, a channel at a time: it returns once nothing is due.
func (s *Service) Deliver(ctx context.Context) error {
	channels, err := channelsWithWork(s.store.Read(ctx), s.store.Now())
	if err != nil {
		return err
	}
	var failures []error // One channel that fails does not hold up the others.
	for _, c := range channels {
		failures = append(failures, s.drain(ctx, c))
	}
	return errors.Join(failures...)
}

// channelsWithWork finds the channels that have a delivery due, in one query however many are idle.
func channelsWithWork(r store.Reader, now time.Time) ([]Channel, error) {
	const query = selectChannels + `disabled = 0 AND (
			SELECT min(due_at) FROM deliveries d
			WHERE d.project = channels.project AND d.channel = channels.name AND d.state = 'pending'
		) <= ? ORDER BY project, name`
	return store.All(r, scanChannel, query, now)
}

// drain sends a channel's deliveries, one at a time, until none is due.
func (s *Service) drain(ctx context.Context, c Channel) error {
	for ctx.Err() == nil {
		a, claimed, err := s.claim(ctx, c)
		if err != nil {
			return err
		}
		if !claimed {
			return nil
		}
		if err := s.try(ctx, a); err != nil {
			return err
		}
	}
	return nil
}

// try makes one attempt and records its result. When ctx ends, the attempt still has stopGrace to finish,
// and its result is recorded either way.
func (s *Service) try(ctx context.Context, a attempt) error {
	lasting := context.WithoutCancel(ctx)
	sending, cancel := context.WithCancel(lasting)
	defer cancel()
	stop := context.AfterFunc(ctx, func() { time.AfterFunc(stopGrace, cancel) })
	defer stop()
	result := s.send(sending, a)
	return s.do(lasting, a.channel.Project, func(tx *store.Tx) error { return a.finish(tx, result) })
}

func (s *Service) warn(ctx context.Context, err error) {
	if err != nil && ctx.Err() == nil {
		s.store.Logger().Warn("could not send notifications, and will try again", "error", err)
	}
}
