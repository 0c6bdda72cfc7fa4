package main

import (
	"fmt"
	"sync/atomic"
)

// rejections is how many reviews are rejected on each side: one page of them, older than all the approvals.
const rejections = 50

// readsAtScale compares the reads that filter or sum up, with ten times as much of everything that they look at.
func (b *bench) readsAtScale() error {
	p, err := b.newPair(10*small, sluice.fillForReads)
	if err != nil {
		return err
	}
	for _, read := range []struct{ what, path string }{
		{"A run's pending reviews", "/api/v1/reviews?run_id=long"},
		{"Rejected reviews", "/api/v1/reviews?state=rejected"},
		{"A budget's costs", "/api/v1/budgets/renders/costs"},
	} {
		_, err := p.compare(read.what, 2, func(side, _ int, c conn) error {
			_, err := c.do(p[side].person, "GET", read.path, "")
			return err
		})
		if err != nil {
			return err
		}
	}
	for _, page := range []struct{ what, path string }{
		{"Costs page", "/budgets/renders/costs"},
		{"Load page", "/load"},
		{"Outcomes page", "/outcomes"},
	} {
		if _, err := p.comparePage(page.what, 2, func(int, int) string { return page.path }); err != nil {
			return err
		}
	}
	return nil
}

// fillForReads makes size each of approved reviews, pending reviews of one run, paid actions and unknown outcomes.
func (s sluice) fillForReads(size int) error {
	if err := s.createBudget(); err != nil {
		return err
	}
	if err := s.decideNew(rejections, `{"choice": "reject", "revision": 1, "note": "Too dark."}`); err != nil {
		return err
	}
	if err := s.decideNew(size, approval); err != nil {
		return err
	}
	for _, do := range []work{s.submitToLongRun, s.gateAndResult, s.gateAndDoubt} {
		if err := s.fill(size, do); err != nil {
			return err
		}
	}
	return nil
}

// decideNew submits count reviews, and then decides each with the same ballot.
func (s sluice) decideNew(count int, ballot string) error {
	ids, err := s.pendingReviews(count)
	if err != nil {
		return err
	}
	var decided atomic.Int64
	return s.fill(count, func(c conn, _ int64) error {
		id := ids[decided.Add(1)-1]
		_, err := c.do(s.person, "POST", "/api/v1/reviews/"+id+"/decision", ballot)
		return err
	})
}

func (s sluice) submitToLongRun(c conn, n int64) error {
	const request = `{"key": "take/%d", "title": "Check take %[1]d", "run_id": "long", "blocks": %d}`
	_, err := c.do(s.agent, "POST", "/api/v1/reviews", fmt.Sprintf(request, n, n%7))
	return err
}

// gateAndDoubt leaves an outcome unknown. It names no vendor, whose breaker would open and refuse the rest.
func (s sluice) gateAndDoubt(c conn, n int64) error {
	const request = `{"key": "send/%d", "attempt_id": "a", "action": {"name": "shot.send", "args": {"shot": %[1]d}}}`
	const result = `{"outcome": "unknown", "attempt_id": "a"}`
	granted, err := c.do(s.agent, "POST", "/api/v1/actions", fmt.Sprintf(request, n))
	if err != nil {
		return err
	}
	_, err = c.do(s.agent, "POST", "/api/v1/actions/"+granted.field("id")+"/result", result)
	return err
}
