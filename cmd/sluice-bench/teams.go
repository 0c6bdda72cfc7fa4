package main

import (
	"fmt"
	"strings"
)

// The measured person is in support. The SLOs are long, so that no banner shows on one side only.
const teamsPolicy = "pressure: {slo: 24h}\nteams: {support: {}, finance: {}, legal: {}}"

// ownReviews is how many wait for support, and how many more have no team. Each is more than a page.
const ownReviews = 100

// teamsAtScale compares one team's pages while few and while many reviews wait for the other teams.
func (b *bench) teamsAtScale() error {
	p, err := b.newPair(b.Large, func(s sluice, size int) error {
		if _, err := s.once(s.person, "PUT", "/api/v1/policy", teamsPolicy); err != nil {
			return err
		}
		if _, err := s.once(s.person, "PUT", "/api/v1/teams/support/members", `{"members": ["bench"]}`); err != nil {
			return err
		}
		// The others' reviews are older, due sooner and harder to undo, so they come first in every order.
		if err := s.fill(size, s.submitFor("irreversible", "1h", "finance", "legal")); err != nil {
			return err
		}
		return s.fill(2*ownReviews, s.submitFor("costly", "2h", "support", ""))
	})
	if err != nil {
		return err
	}
	for _, page := range []struct{ what, path string }{
		{"Own teams' queue page", "/"},
		{"One team's queue page", "/?team=support"},
		{"Own teams, waiting longest", "/?tab=oldest"},
		{"One team's load page", "/load?team=support"},
	} {
		if _, err := p.comparePage(page.what, 1.5, func(int, int) string { return page.path }); err != nil {
			return err
		}
	}
	_, err = p.compare("One team's list, by the API", 1.5, func(side, _ int, c conn) error {
		_, err := c.do(p[side].person, "GET", "/api/v1/reviews?team=support", "")
		return err
	})
	return err
}

// submitFor sends reviews with a deadline to some teams in turn. The empty name is for no team.
func (s sluice) submitFor(class, timeout string, teams ...string) work {
	return func(c conn, n int64) error {
		const format = `{"team": %q, "irreversibility": %q, "timeout": %q, `
		body := fmt.Sprintf(format, teams[int(n)%len(teams)], class, timeout) + strings.TrimPrefix(reviewBody(n), "{")
		_, err := c.do(s.agent, "POST", "/api/v1/reviews", body)
		return err
	}
}
