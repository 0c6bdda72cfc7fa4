package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

const floodTarget = 500 * time.Millisecond

// floods times what people do while one token floods the server, and beside that, with no flood.
func (b *bench) floods() error {
	large := strings.Repeat("x", 900_000)
	for _, f := range []flood{
		{"no flood", 0, nil},
		{"9,000 connections", min(9000, b.Large), reviewBody},
		{"256 of 900 kB", min(256, b.Large), func(n int64) string {
			return fmt.Sprintf(`{"key": "large-%d", "title": "t", "action": {"name": "write", "args": {"text": %q}}}`, n, large)
		}},
	} {
		if err := b.onEachDatabase(func(name string, s sluice) error { return b.during(name, s, f) }); err != nil {
			return fmt.Errorf("%s: %w", f.name, err)
		}
	}
	return nil
}

// onEachDatabase measures a new server on SQLite, and then one on PostgreSQL if the run has that.
func (b *bench) onEachDatabase(measure func(name string, s sluice) error) error {
	s, err := b.newSQLite()
	if err != nil {
		return err
	}
	if err := measure("SQLite", s); err != nil {
		return err
	}
	b.stopAll()
	if b.Postgres == "" {
		return nil
	}
	defer b.stopAll()
	database, err := b.scratchDatabase()
	if err != nil {
		return err
	}
	s, err = b.newSluice("--database", database)
	if err != nil {
		return err
	}
	return measure("PostgreSQL", s)
}

// flood is one token that submits reviews on many connections, as fast as it is answered.
type flood struct {
	name        string
	connections int
	body        func(n int64) string
}

// run floods until ctx ends, and returns how many reviews were accepted. Like a looping agent, it ignores refusals.
func (f flood) run(ctx context.Context, s sluice) int64 {
	var accepted atomic.Int64
	var senders sync.WaitGroup
	for range f.connections {
		senders.Go(func() {
			for ctx.Err() == nil {
				accepted.Add(f.sendOnOneConnection(ctx, s))
			}
		})
	}
	senders.Wait()
	return accepted.Load()
}

func (f flood) sendOnOneConnection(ctx context.Context, s sluice) (accepted int64) {
	c, err := s.dial()
	if err != nil {
		return 0
	}
	defer c.Close()
	defer context.AfterFunc(ctx, func() { _ = c.Close() })()
	for {
		_, err := c.do(s.agent, "POST", "/api/v1/reviews", f.body(serial.Add(1)))
		switch {
		case err == nil:
			accepted++
		case !errors.Is(err, errRefused):
			return accepted
		}
	}
}

func (b *bench) during(database string, s sluice, f flood) error {
	const rounds = 100
	ids, err := s.pendingReviews(rounds)
	if err != nil {
		return err
	}
	ctx, stop := context.WithTimeout(b.ctx, 5*time.Minute)
	defer stop()
	accepted := make(chan int64, 1)
	go func() { accepted <- f.run(ctx, s) }()
	time.Sleep(b.For) // for the flood to build up

	// Each request opens a connection, as a person who has just arrived must.
	steps := []struct {
		name string
		do   func(i int) (answer, error)
		took []time.Duration
	}{
		{name: "A decision", do: func(i int) (answer, error) {
			return s.once(s.person, "POST", "/api/v1/reviews/"+ids[i]+"/decision", approval)
		}},
		{name: "A halt", do: func(i int) (answer, error) {
			return s.once(s.person, "POST", "/api/v1/halts", fmt.Sprintf(`{"run_id": "halted-%d"}`, i))
		}},
		{name: "The queue page", do: func(int) (answer, error) { return s.once(s.asBrowser(), "GET", "/", "") }},
	}
	refused := make([]int, len(steps))
	peak := 0.0
	for i := range rounds {
		for n := range steps {
			start := time.Now()
			if _, err := steps[n].do(i); err != nil {
				refused[n]++
			}
			steps[n].took = append(steps[n].took, time.Since(start))
			peak = max(peak, s.megabytes())
		}
		time.Sleep(b.For / rounds)
	}
	stop()

	mention(database+", "+f.name, "%d reviews accepted, in at most %.0f MB", <-accepted, peak)
	for n, step := range steps {
		p99 := percentile(step.took, 99)
		figure := fmt.Sprintf("%d refused, median %s, p99 %s", refused[n], ms(percentile(step.took, 50)), ms(p99))
		report("  "+step.name, figure, "none refused, p99 under 500ms", refused[n] == 0 && p99 < floodTarget)
	}
	return nil
}
