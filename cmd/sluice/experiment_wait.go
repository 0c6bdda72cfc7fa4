package main

import (
	"context"
	"time"

	"github.com/sluice-console/sluice/client"
	"github.com/sluice-console/sluice/internal/duration"
)

// waitFlags let a CI job stay while people decide. A lab token cannot read reviews, so the job asks again instead
// of holding a poll open.
type waitFlags struct {
	Wait duration.Duration `placeholder:"1h" help:"Wait up to this long for people to decide."`
}

const (
	firstPause   = 100 * time.Millisecond
	longestPause = 5 * time.Second
)

// untilDecided calls look until it names no page on which a person is awaited, or the deadline has passed.
func untilDecided(ctx context.Context, deadline time.Time, look func() (awaited string, err error)) error {
	announced := ""
	for pause := firstPause; ; pause = min(2*pause, longestPause) {
		awaited, err := look()
		if err != nil {
			return err
		}
		if awaited == "" {
			return nil
		}
		if !time.Now().Before(deadline) {
			say("Nobody decided in time. The review stays in the queue: run this command again to wait longer.")
			return nil
		}
		if awaited != announced {
			announced = awaited
			say("Waiting for a person: %s", awaited)
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(min(pause, time.Until(deadline))):
		}
	}
}

func (f waitFlags) deadline() time.Time { return time.Now().Add(f.Wait.Std()) }

// patience lets a job that may wait outlast a restart of the server.
func (f waitFlags) patience() []client.Option {
	if f.Wait == 0 {
		return nil
	}
	return []client.Option{client.WithPatience(min(f.Wait.Std(), waitPatience))}
}
