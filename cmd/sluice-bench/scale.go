package main

import (
	"fmt"
	"time"
)

const (
	small   = 1000
	samples = 200
)

// pair is a small installation and a large one, made the same way.
type pair [2]sluice

func (b *bench) newPair(large int, fill func(s sluice, size int) error) (pair, error) {
	var p pair
	for i, size := range []int{small, large} {
		s, err := b.newSQLite()
		if err != nil {
			return pair{}, err
		}
		if err := fill(s, size); err != nil {
			return pair{}, err
		}
		p[i] = s
	}
	return p, nil
}

// compare reports the median cost of a request on each side, and returns that of the large one. The target is met
// if it is at most the given multiple of the small one's. The sides take turns, so that noise falls on both.
func (p pair) compare(what string, most float64, request func(side, i int, c conn) error) (time.Duration, error) {
	var conns [2]conn
	var took [2][]time.Duration
	for side, s := range p {
		c, err := s.dial()
		if err != nil {
			return 0, err
		}
		defer c.Close()
		conns[side] = c
	}
	for n := range 2 * samples {
		side := n % 2
		cost, err := timed(func() error { return request(side, n/2, conns[side]) })
		if err != nil {
			return 0, fmt.Errorf("%s: %w", what, err)
		}
		took[side] = append(took[side], cost)
	}
	base, large := percentile(took[0], 50), percentile(took[1], 50)
	ratio := float64(large) / float64(base)
	figure := fmt.Sprintf("%s small, %s large, %.2f times", ms(base), ms(large), ratio)
	report(what, figure, fmt.Sprint("at most ", most), ratio <= most)
	return large, nil
}

func (p pair) comparePage(what string, most float64, path func(side, i int) string) (time.Duration, error) {
	return p.compare(what, most, func(side, i int, c conn) error {
		_, err := c.do(p[side].asBrowser(), "GET", path(side, i), "")
		return err
	})
}

func (s sluice) asBrowser() string { return s.browser + "\r\nAccept-Encoding: gzip" }

func (b *bench) pagesAtScale() error {
	var incidents []string
	p, err := b.newPair(b.Large, func(s sluice, size int) error {
		if err := s.fill(size/alertsInBatch, s.alertsOver(1)); err != nil {
			return err
		}
		if err := s.createBudget(); err != nil {
			return err
		}
		if err := s.fill(size, s.gateAndResult); err != nil {
			return err
		}
		listed, err := s.once(s.person, "GET", "/api/v1/incidents", "")
		if err != nil {
			return err
		}
		incidents = append(incidents, listed.field("id"))
		return nil
	})
	if err != nil {
		return err
	}
	incidentPage := func(side, _ int) string { return "/incidents/" + incidents[side] }
	if _, err := p.comparePage("Incident page", 2, incidentPage); err != nil {
		return err
	}
	if _, err := p.comparePage("Budget page", 2, func(int, int) string { return "/budgets/renders" }); err != nil {
		return err
	}
	if err := p.searchAtScale("actions"); err != nil {
		return err
	}
	return b.replay(p[1], "actions")
}
