package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"
)

// idle measures the CPU that a server spends on projects and polls for which nothing happens.
// The default --large gives 200 projects and 5,000 polls.
func (b *bench) idle() error {
	return b.onEachDatabase(b.idleOn)
}

func (b *bench) idleOn(database string, s sluice) error {
	if err := b.pollsPastTheEnd(database, s, min(max(b.Large/20, 1), 5000)); err != nil {
		return err
	}
	projects := min(max(b.Large/500, 1), 200)
	submit, err := b.acrossProjects(s, projects)
	if err != nil {
		return err
	}
	if err := b.reportIdleShare(database, s, fmt.Sprint(projects, " empty projects")); err != nil {
		return err
	}
	if err := s.fill(projects, submit); err != nil {
		return err
	}
	return b.reportIdleShare(database, s, fmt.Sprint(projects, " projects, each with a pending review"))
}

// reportIdleShare watches for a minute by default, which covers all the background work that recurs.
func (b *bench) reportIdleShare(database string, s sluice, state string) error {
	time.Sleep(b.For) // The server finishes the work that the set-up caused.
	length := 20 * b.For
	used, err := s.cpuDuring(func() error { return b.pause(length) })
	if err != nil {
		return err
	}
	percent := 100 * used.Seconds() / length.Seconds()
	report("Idle, "+database, fmt.Sprintf("%.2f%% of a core with %s", percent, state), "at most 2%", percent <= 2)
	return nil
}

// pollsPastTheEnd compares the CPU of a write with and without polls of /events that it does not answer.
func (b *bench) pollsPastTheEnd(database string, s sluice, polls int) error {
	alone, err := b.cpuForWrite(s)
	if err != nil {
		return err
	}
	for range polls {
		poll, err := s.dial()
		if err != nil {
			return err
		}
		defer poll.Close()
		if err := poll.send(s.agent, "GET", "/api/v1/events?after=1000000000&wait=5m", ""); err != nil {
			return err
		}
	}
	time.Sleep(2 * b.For) // The server reads them all.
	if err := s.requireWaits(polls); err != nil {
		return err
	}
	beside, err := b.cpuForWrite(s)
	if err != nil {
		return err
	}
	figure := fmt.Sprintf("%s alone, %s with %d polls past the end", ms(alone), ms(beside), polls)
	report("CPU for a write, "+database, figure, "at most twice", beside <= 2*alone)
	return nil
}

// requireWaits keeps polls that were refused from passing for polls that cost nothing.
func (s sluice) requireWaits(want int) error {
	metrics, err := s.once(s.person, "GET", "/metrics", "")
	if err != nil {
		return err
	}
	line := fmt.Sprintf("sluice_waits_open{project=\"default\"} %d\n", want)
	if !bytes.Contains(metrics.body, []byte(line)) {
		return fmt.Errorf("the server does not have %d polls open", want)
	}
	return nil
}

// cpuForWrite spaces its writes out, so that the wake-ups of one cannot merge with those of the next.
// The figure therefore includes the sweep that follows a write.
func (b *bench) cpuForWrite(s sluice) (time.Duration, error) {
	const writes = 20
	c, err := s.dial()
	if err != nil {
		return 0, err
	}
	defer c.Close()
	used, err := s.cpuDuring(func() error {
		for range writes {
			if err := submitAs(s.agent)(c, serial.Add(1)); err != nil {
				return err
			}
			if err := b.pause(b.For / 6); err != nil {
				return err
			}
		}
		return nil
	})
	return used / writes, err
}

func (b *bench) pause(d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-b.ctx.Done():
		return b.ctx.Err()
	}
}

// cpuDuring is the CPU time that the process uses while do runs.
func (s server) cpuDuring(do func() error) (time.Duration, error) {
	before, err := s.scheduledTime()
	if err != nil {
		return 0, err
	}
	if err := do(); err != nil {
		return 0, err
	}
	after, err := s.scheduledTime()
	return after - before, err
}

// scheduledTime adds up how long the process's threads have run. Linux counts that in nanoseconds.
func (s server) scheduledTime() (total time.Duration, err error) {
	threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", s.pid)) // The pattern is valid.
	if len(threads) == 0 {
		return 0, errors.New("measuring CPU time needs Linux's /proc")
	}
	for _, thread := range threads {
		text, err := os.ReadFile(thread)
		if err != nil {
			return 0, err
		}
		var ran time.Duration
		if _, err := fmt.Sscan(string(text), &ran); err != nil {
			return 0, err
		}
		total += ran
	}
	return total, nil
}
