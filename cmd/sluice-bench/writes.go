package main

import (
	"errors"
	"fmt"
	"os"
)

// reviewBody varies what the queue is ordered by, so that inserts fall in 630 places all over its index.
func reviewBody(n int64) string { return rankedBody(n, n%7, n%90) }

func rankedBody(n, blocks, atRisk int64) string {
	return fmt.Sprintf(`{"key": "shot/%d", "title": "Render shot %[1]d", "run_id": "ep%d", "category": "render", "blocks": %d, "budget_risk": "%d.50",`+
		` "action": {"name": "shot.render", "args": {"shot": %[1]d, "size": "2160p"}}}`, n, n/100, blocks, atRisk)
}

// submitAlike sends reviews of one rank, as one fan-out does, so that each joins the end of the line.
func (s sluice) submitAlike(c conn, n int64) error {
	_, err := c.do(s.agent, "POST", "/api/v1/reviews", rankedBody(n, 3, 40))
	return err
}

func submitAs(header string) work {
	return func(c conn, n int64) error {
		_, err := c.do(header, "POST", "/api/v1/reviews", reviewBody(n))
		return err
	}
}

func (s sluice) createBudget() error {
	_, err := s.once(s.person, "POST", "/api/v1/budgets", `{"name": "renders", "ceiling": "100000000"}`)
	return err
}

func (s sluice) gateAndResult(c conn, n int64) error {
	granted, err := c.do(s.agent, "POST", "/api/v1/actions", fmt.Sprintf(
		`{"key": "render/%d", "attempt_id": "a", "run_id": "ep%d", "action": {"name": "shot.render", "args": {"shot": %[1]d}}, "budget": "renders", "cost": "1.25"}`, n, n/100))
	if err == nil {
		_, err = c.do(s.agent, "POST", "/api/v1/actions/"+granted.field("id")+"/result", `{"outcome": "succeeded", "attempt_id": "a"}`)
	}
	return err
}

func (b *bench) writes() error {
	self, selfErr := os.Executable()
	floor, floorErr := b.start(self, "/", func(address string) []string { return []string{"--floor", address} })
	s, sluiceErr := b.newSQLite()
	if err := errors.Join(selfErr, floorErr, sluiceErr, s.createBudget()); err != nil {
		return err
	}
	bare := func(c conn, n int64) error {
		_, err := c.do("", "POST", fmt.Sprint("/", n), reviewBody(n))
		return err
	}
	on := []server{s.server}
	rates, err := b.rates(load{bare, []server{floor}}, load{submitAs(s.agent), on}, load{s.gateAndResult, on}, load{s.submitAlike, on})
	if err != nil {
		return err
	}
	mention("The floor", "%.0f requests/s", rates[0])
	report("Submitting reviews of many ranks", fmt.Sprintf("%.0f/s, %.2f of the floor", rates[1], rates[1]/rates[0]), "at least 0.35", rates[1] >= 0.35*rates[0])
	report("Submitting reviews of one rank", fmt.Sprintf("%.0f/s, %.2f of the floor", rates[3], rates[3]/rates[0]), "at least 0.35", rates[3] >= 0.35*rates[0])
	report("Gate and result, with a budget", fmt.Sprintf("%.0f pairs/s, %.2f of the floor", rates[2], rates[2]/rates[0]), "at least 0.15", rates[2] >= 0.15*rates[0])
	return nil
}
