package main

import (
	"errors"
	"fmt"
	"time"
)

const (
	small   = 1000
	samples = 200
)

// pair is a small installation and a large one, made the same way.
type pair [2]sluice

func (b *bench) newPair(fill func(s sluice, size int) error) (p pair, err error) {
	for i, size := range []int{small, b.Large} {
		if p[i], err = b.newSQLite(); err == nil {
			err = fill(p[i], size)
		}
		if err != nil {
			break
		}
	}
	return p, err
}

// compare reports the median cost of a request on each side. They take turns, so that noise falls on both.
func (p pair) compare(what string, most float64, request func(side, i int, c conn) error) (large time.Duration, err error) {
	var conns [2]conn
	var took [2][]time.Duration
	for side, s := range p {
		if conns[side], err = s.dial(); err != nil {
			return 0, err
		}
		defer conns[side].Close()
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
	report(what, fmt.Sprintf("%s small, %s large, %.2f times", ms(base), ms(large), ratio), fmt.Sprint("at most ", most), ratio <= most)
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
	p, err := b.newPair(func(s sluice, size int) error {
		err := errors.Join(s.fill(size/alertsInBatch, s.alertsOver(1)), s.createBudget(), s.fill(size, s.gateAndResult))
		listed, listErr := s.once(s.person, "GET", "/api/v1/incidents", "")
		incidents = append(incidents, listed.field("id"))
		return errors.Join(err, listErr)
	})
	if err != nil {
		return err
	}
	_, incidentErr := p.comparePage("Incident page", 2, func(side, _ int) string { return "/incidents/" + incidents[side] })
	_, budgetErr := p.comparePage("Budget page", 2, func(int, int) string { return "/budgets/renders" })
	return errors.Join(incidentErr, budgetErr, b.replay(p[1], "actions"))
}
