package main

import (
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/sluice-console/sluice/policy/account"
	"github.com/sluice-console/sluice/queue"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/static"
	"github.com/sluice-console/sluice/store"
)

const eventsPerReview = 10

func (b *bench) queueAtScale() error {
	var ids [][]string
	p, err := b.newPair(func(s sluice, size int) error {
		made, err := s.pendingReviews(size + samples)
		ids = append(ids, made)
		return err
	})
	if err != nil {
		return err
	}
	large := p[1]
	if err := errors.Join(b.replay(large, "new reviews"), b.lengthenLog(large, ids[1])); err != nil {
		return err
	}
	spread := func(side, i int) string { return review.Path(ids[side][i*len(ids[side])/samples]) }
	page, queueErr := p.comparePage("Queue page", 1.5, func(int, int) string { return "/" })
	report("Queue page, large", ms(page), "under 10ms", page < 10*time.Millisecond)
	_, reviewErr := p.comparePage("Review page", 1.5, spread)
	_, decisionErr := p.compare("A decision", 1.5, func(side, i int, c conn) error {
		_, err := c.do(p[side].person, "POST", "/api/v1"+spread(side, i)+"/decision", approval)
		return err
	})
	report("Memory, large", fmt.Sprintf("%.0f MB", large.megabytes()), "under 150 MB", large.megabytes() < 150)
	return errors.Join(queueErr, reviewErr, decisionErr, firstLoad(large), b.soak(large))
}

// lengthenLog adds comments until there are eventsPerReview events for each review. It writes through
// the store, beside the server, since a million requests would take longer than all the rest.
func (b *bench) lengthenLog(s sluice, ids []string) error {
	st, err := store.Open(b.ctx, store.Options{Dir: s.database[1]})
	if err != nil {
		return err
	}
	queue.New(st, "") // which registers the events
	for some := range slices.Chunk(ids, 1000) {
		err = errors.Join(err, st.Do(b.ctx, store.Command{Stream: account.DefaultProject, Actor: "agent:agent", Run: func(tx *store.Tx) (err error) {
			for i := 0; i < len(some)*(eventsPerReview-1) && err == nil; i++ {
				err = tx.Append(some[i%len(some)], review.Commented{Text: "Still waiting for this one."})
			}
			return err
		}}))
	}
	return errors.Join(err, st.Close())
}

// replay times verify and rebuild on a log in which every event changes tables.
func (b *bench) replay(s sluice, holding string) error {
	for _, verb := range []string{"verify", "rebuild"} {
		var out strings.Builder
		command := b.command(b.Binary, append([]string{verb}, s.database...)...)
		command.Stdout = &out
		var peak float64
		took, err := timed(func() (err error) {
			peak, err = runWatchingMemory(command)
			return err
		})
		var events float64
		if _, scanErr := fmt.Sscan(strings.TrimLeft(out.String(), "abcdefghijklmnopqrstuvwxyz: "), &events); errors.Join(err, scanErr) != nil {
			return fmt.Errorf("sluice %s: %w", verb, errors.Join(err, scanErr))
		}
		rate := events / took.Seconds()
		report(verb+", "+holding, fmt.Sprintf("%.0f events/s over %.0f, in at most %.0f MB", rate, events, peak), "at least 30,000", rate >= 30_000)
	}
	return nil
}

// runWatchingMemory samples, since the peak that the system reports for a child includes its parent's.
func runWatchingMemory(command *exec.Cmd) (peakMegabytes float64, err error) {
	if err := command.Start(); err != nil {
		return 0, err
	}
	ended := make(chan error, 1)
	go func() { ended <- command.Wait() }()
	for tick := time.Tick(20 * time.Millisecond); ; {
		select {
		case err := <-ended:
			return peakMegabytes, err
		case <-tick:
			peakMegabytes = max(peakMegabytes, server{pid: command.Process.Pid}.megabytes())
		}
	}
}

func firstLoad(s sluice) error {
	paths, size := []string{"/"}, 0
	for name := range static.Files() {
		paths = append(paths, static.URL(name))
	}
	for _, path := range paths {
		got, err := s.once(s.asBrowser(), "GET", path, "")
		if size += len(got.body); err != nil {
			return err
		}
	}
	report("First load of the queue", fmt.Sprintf("%.1f kB, compressed", float64(size)/1000), "under 100 kB", size < 100_000)
	return nil
}

// soak submits, decides and loads pages at a steady pace, and reads the memory in each tenth of the time.
func (b *bench) soak(s sluice) error {
	if b.Soak == 0 {
		return nil
	}
	var readings []float64
	var rounds int64
	for range 10 {
		start := time.Now()
		done, err := drive([]server{s.server}, func() bool { return time.Since(start) < b.Soak/10 }, func(c conn, n int64) error {
			time.Sleep(time.Second)
			created, submitErr := c.do(s.agent, "POST", "/api/v1/reviews", reviewBody(n))
			_, pageErr := c.do(s.asBrowser(), "GET", review.Path(created.field("id")), "")
			_, decideErr := c.do(s.person, "POST", "/api/v1"+review.Path(created.field("id"))+"/decision", approval)
			return errors.Join(submitErr, pageErr, decideErr)
		})
		if err != nil {
			return err
		}
		readings, rounds = append(readings, s.megabytes()), rounds+done
	}
	flat := slices.Max(readings[5:]) <= 1.1*slices.Max(readings[:5]) && slices.Max(readings) < 150
	report("Memory through the soak", fmt.Sprintf("%.0f MB, over %d rounds", readings, rounds), "flat, under 150 MB", flat)
	return nil
}
