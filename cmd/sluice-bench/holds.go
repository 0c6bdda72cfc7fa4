package main

import (
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/sluice-console/sluice/queue/review"
)

const holdTarget = 100 * time.Millisecond

// largeCommand is one request that touches many rows, and the reviews that it needs.
type largeCommand struct {
	name    string
	reviews int
	// fields are added to each of the reviews.
	fields             string
	method, path, body string
}

var largeCommands = []largeCommand{
	{"Cancelling a run", 18_000, `"run_id": "large"`, "POST", "/api/v1/runs/cancel", `{"run_id": "large"}`},
	{
		"A new input", 10_000, `"inputs": {"script": "v1"}`,
		"PUT", "/api/v1/inputs", `{"name": "script", "version": "v2"}`,
	},
	{
		"Cancelling an agent", 10_000, `"category": "loop"`,
		"POST", "/api/v1/agents/cancel-reviews", `{"agent": "agent", "reason": "it loops"}`,
	},
}

// holds measures how long large commands keep the writer from a person, who writes again and again while they run.
func (b *bench) holds() error {
	return b.onEachDatabase(func(database string, s sluice) error {
		for _, command := range largeCommands {
			if err := b.hold(database, s, command); err != nil {
				return fmt.Errorf("%s: %w", command.name, err)
			}
		}
		if err := s.holdForBatch(database); err != nil {
			return err
		}
		return b.incidentHolds(database, s)
	})
}

func (b *bench) hold(database string, s sluice, command largeCommand) error {
	count := min(command.reviews, b.Large)
	err := s.fill(count, func(c conn, n int64) error {
		body := fmt.Sprintf(`{"key": "held-%d", "title": "t", %s}`, n, command.fields)
		_, err := c.do(s.agent, "POST", "/api/v1/reviews", body)
		return err
	})
	if err != nil {
		return err
	}
	return s.reportHold(database+", "+command.name, fmt.Sprint(count, " reviews"), func() error {
		_, err := s.once(s.person, command.method, command.path, command.body)
		return err
	})
}

// holdForBatch is hold for the largest batch of decisions, whose request must name its reviews.
func (s sluice) holdForBatch(database string) error {
	ids, err := s.pendingReviews(review.MaxBatch)
	if err != nil {
		return err
	}
	var batch review.Batch
	for _, id := range ids {
		batch.Reviews = append(batch.Reviews, review.BatchItem{ID: id, Revision: 1, Choice: review.Approve})
	}
	body, err := json.Marshal(batch)
	if err != nil {
		return err
	}
	return s.reportHold(database+", A batch of decisions", fmt.Sprint(len(ids), " reviews"), func() error {
		_, err := s.once(s.person, "POST", "/api/v1/reviews/decisions", string(body))
		return err
	})
}

// reportHold runs a command of some size, and reports the longest that a halt waited meanwhile.
func (s sluice) reportHold(name, size string, command func() error) error {
	var commandErr error
	var took time.Duration
	answered := make(chan struct{})
	go func() {
		defer close(answered)
		took, commandErr = timed(command)
	}()
	waits, err := s.haltUntil(answered)
	<-answered
	if commandErr != nil {
		return commandErr
	}
	if err != nil {
		return err
	}
	longest := slices.Max(waits)
	figure := fmt.Sprintf("%s in %.1f s; a halt waited at most %s", size, took.Seconds(), ms(longest))
	report(name, figure, "under 100ms", longest < holdTarget)
	return nil
}

// haltUntil sets one halt after another, and times each. That includes its own commit.
func (s sluice) haltUntil(done <-chan struct{}) ([]time.Duration, error) {
	c, err := s.dial()
	if err != nil {
		return nil, err
	}
	defer c.Close()
	var waits []time.Duration
	for {
		took, err := timed(func() error {
			_, err := c.do(s.person, "POST", "/api/v1/halts", fmt.Sprintf(`{"run_id": "halted-%d"}`, serial.Add(1)))
			return err
		})
		if err != nil {
			return nil, err
		}
		waits = append(waits, took)
		select {
		case <-done:
			return waits, nil
		case <-time.After(5 * time.Millisecond):
		}
	}
}
