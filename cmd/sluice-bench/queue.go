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
	p, err := b.newPair(b.Large, func(s sluice, size int) error {
		made, err := s.pendingReviews(size + samples)
		if err != nil {
			return err
		}
		ids = append(ids, made)
		return nil
	})
	if err != nil {
		return err
	}
	large := p[1]
	if err := b.replay(large, "new reviews"); err != nil {
		return err
	}
	if err := b.lengthenLog(large, ids[1]); err != nil {
		return err
	}
	spread := func(side, i int) string { return review.Path(ids[side][i*len(ids[side])/samples]) }
	page, err := p.comparePage("Queue page", 1.5, func(int, int) string { return "/" })
	if err != nil {
		return err
	}
	report("Queue page, large", ms(page), "under 10ms", page < 10*time.Millisecond)
	if _, err := p.comparePage("Review page", 1.5, spread); err != nil {
		return err
	}
	if err := p.searchAtScale("reviews"); err != nil {
		return err
	}
	_, err = p.compare("A decision", 1.5, func(side, i int, c conn) error {
		_, err := c.do(p[side].person, "POST", "/api/v1"+spread(side, i)+"/decision", approval)
		return err
	})
	if err != nil {
		return err
	}
	report("Memory, large", fmt.Sprintf("%.0f MB", large.megabytes()), "under 150 MB", large.megabytes() < 150)
	if err := firstLoad(large); err != nil {
		return err
	}
	return b.soak(large)
}

// lengthenLog adds comments until there are eventsPerReview events for each review. It writes through
// the store, beside the server, since a million requests would take longer than all the rest.
func (b *bench) lengthenLog(s sluice, ids []string) (err error) {
	st, err := store.Open(b.ctx, store.Options{Dir: s.database[1]})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, st.Close()) }()
	queue.New(st, "") // which registers the events
	for some := range slices.Chunk(ids, 1000) {
		run := func(tx *store.Tx) error { return appendComments(tx, some) }
		if err := st.Do(b.ctx, store.Command{Stream: account.DefaultProject, Actor: "agent:agent", Run: run}); err != nil {
			return err
		}
	}
	return nil
}

func appendComments(tx *store.Tx, ids []string) error {
	for range eventsPerReview - 1 {
		for _, id := range ids {
			if err := tx.Append(id, review.Commented{Text: "Still waiting for this one."}); err != nil {
				return err
			}
		}
	}
	return nil
}

// replay times verify and rebuild on a log in which every event changes tables.
func (b *bench) replay(s sluice, holding string) error {
	for _, verb := range []string{"verify", "rebuild"} {
		var out strings.Builder
		command := b.command(b.Binary, append([]string{verb}, s.database...)...)
		command.Stdout = &out
		start := time.Now()
		peak, err := runWatchingMemory(command)
		if err != nil {
			return fmt.Errorf("sluice %s: %w", verb, err)
		}
		took := time.Since(start)
		// The first number that either command prints is the count of events.
		var events float64
		if _, err := fmt.Sscan(strings.TrimLeft(out.String(), "abcdefghijklmnopqrstuvwxyz: "), &events); err != nil {
			return fmt.Errorf("sluice %s: %w", verb, err)
		}
		rate := events / took.Seconds()
		figure := fmt.Sprintf("%.0f events/s over %.0f, in at most %.0f MB", rate, events, peak)
		report(verb+", "+holding, figure, "at least 30,000", rate >= 30_000)
	}
	return nil
}

// runWatchingMemory runs a command and samples its memory. The peak that the system reports would not do, since
// for a child it includes the parent's.
func runWatchingMemory(command *exec.Cmd) (peakMegabytes float64, err error) {
	if err := command.Start(); err != nil {
		return 0, err
	}
	ended := make(chan error, 1)
	go func() { ended <- command.Wait() }()
	tick := time.Tick(20 * time.Millisecond)
	for {
		select {
		case err := <-ended:
			return peakMegabytes, err
		case <-tick:
			peakMegabytes = max(peakMegabytes, server{pid: command.Process.Pid}.megabytes())
		}
	}
}

func firstLoad(s sluice) error {
	paths := []string{"/"}
	size := 0
	for name := range static.Files() {
		paths = append(paths, static.URL(name))
	}
	for _, path := range paths {
		got, err := s.once(s.asBrowser(), "GET", path, "")
		if err != nil {
			return err
		}
		size += len(got.body)
	}
	figure := fmt.Sprintf("%.1f kB, compressed", float64(size)/1000)
	report("First load of the queue", figure, "under 100 kB", size < 100_000)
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
		done, err := drive([]server{s.server}, func() bool { return time.Since(start) < b.Soak/10 }, s.soakRound)
		if err != nil {
			return err
		}
		readings = append(readings, s.megabytes())
		rounds += done
	}
	flat := slices.Max(readings[5:]) <= 1.1*slices.Max(readings[:5]) && slices.Max(readings) < 150
	report("Memory through the soak", fmt.Sprintf("%.0f MB, over %d rounds", readings, rounds), "flat, under 150 MB", flat)
	return nil
}

// soakRound waits a second, and then takes one review from its submission, through its page, to its approval.
func (s sluice) soakRound(c conn, n int64) error {
	time.Sleep(time.Second)
	created, err := c.do(s.agent, "POST", "/api/v1/reviews", reviewBody(n))
	if err != nil {
		return err
	}
	path := review.Path(created.field("id"))
	if _, err := c.do(s.asBrowser(), "GET", path, ""); err != nil {
		return err
	}
	_, err = c.do(s.person, "POST", "/api/v1"+path+"/decision", approval)
	return err
}
