package main

import (
	"fmt"
	"os"
)

// reviewBody varies what the queue is ordered by, so that inserts fall in 630 places all over its index.
func reviewBody(n int64) string { return rankedBody(n, n%7, n%90) }

func rankedBody(n, blocks, atRisk int64) string {
	return fmt.Sprintf(`{"key": "shot/%d", "title": "Render shot %[1]d", "run_id": "ep%d", `+
		`"category": "render", "blocks": %d, "budget_risk": "%d.50",`+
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
	const request = `{"key": "render/%d", "attempt_id": "a", "run_id": "ep%d", ` +
		`"action": {"name": "shot.render", "args": {"shot": %[1]d}}, "budget": "renders", "cost": "1.25"}`
	const result = `{"outcome": "succeeded", "attempt_id": "a"}`
	granted, err := c.do(s.agent, "POST", "/api/v1/actions", fmt.Sprintf(request, n, n/100))
	if err != nil {
		return err
	}
	_, err = c.do(s.agent, "POST", "/api/v1/actions/"+granted.field("id")+"/result", result)
	return err
}

func (b *bench) writes() error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	floor, err := b.start(self, "/", func(address string) []string { return []string{"--floor", address} })
	if err != nil {
		return err
	}
	s, err := b.newSQLite()
	if err != nil {
		return err
	}
	if err := s.createBudget(); err != nil {
		return err
	}
	bare := func(c conn, n int64) error {
		_, err := c.do("", "POST", fmt.Sprint("/", n), reviewBody(n))
		return err
	}
	on := []server{s.server}
	rates, err := b.rates(
		load{bare, []server{floor}},
		load{submitAs(s.agent), on},
		load{s.gateAndResult, on},
		load{s.submitAlike, on},
	)
	if err != nil {
		return err
	}
	mention("The floor", "%.0f requests/s", rates[0])
	reportShare := func(what, unit string, rate, least float64) {
		figure := fmt.Sprintf("%.0f%s, %.2f of the floor", rate, unit, rate/rates[0])
		report(what, figure, fmt.Sprint("at least ", least), rate >= least*rates[0])
	}
	reportShare("Submitting reviews of many ranks", "/s", rates[1], 0.35)
	reportShare("Submitting reviews of one rank", "/s", rates[3], 0.35)
	reportShare("Gate and result, with a budget", " pairs/s", rates[2], 0.15)
	return nil
}
