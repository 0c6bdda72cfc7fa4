package client

import (
	"context"
	"iter"
	"net/http"
	"net/url"
	"time"
)

// Team is a group of people who decide some of the reviews.
type Team struct {
	Name string `json:"name"`
	// InPolicy is false for a team that has members and that the policy does not define.
	InPolicy   bool         `json:"in_policy"`
	Private    bool         `json:"private"`
	Hours      string       `json:"hours,omitempty"` // in words; empty if it is always open
	Open       bool         `json:"open"`
	OpensAt    time.Time    `json:"opens_at,omitzero"` // set while it is closed
	Members    []TeamMember `json:"members"`
	Shortfalls []Shortfall  `json:"shortfalls"`
}

// Membership is a person's place in a team.
type Membership struct {
	Name  string    `json:"name"`
	Until time.Time `json:"until,omitzero"` // zero if it does not end
}

// TeamMember is a person in a team.
type TeamMember struct {
	Membership
	Roles     []string  `json:"roles"`
	Status    string    `json:"status"`              // active, invited or disabled
	AwayUntil time.Time `json:"away_until,omitzero"` // set while they are away
}

// Shortfall is a period in which a team has too few people present for a rule.
type Shortfall struct {
	Rule       string    `json:"rule,omitempty"` // empty if no rule names the team, and nobody is present
	Needed     int       `json:"needed"`
	Roles      []string  `json:"roles,omitempty"`
	Escalation bool      `json:"escalation,omitempty"`
	Present    int       `json:"present"`
	From       time.Time `json:"from,omitzero"`  // zero if it has started
	Until      time.Time `json:"until,omitzero"` // zero if nothing will end it
	Away       []string  `json:"away,omitempty"`
	Leaving    []string  `json:"leaving,omitempty"`
	Detail     string    `json:"detail"`
}

// Teams lists the teams. It takes a personal token.
func (c *Client) Teams(ctx context.Context) iter.Seq2[Team, error] {
	return pages[Team](ctx, c, "/teams", nil)
}

// Team reads one team. It takes a personal token.
func (c *Client) Team(ctx context.Context, name string) (Team, error) {
	return call[Team](ctx, c, request{method: http.MethodGet, path: "/teams/" + url.PathEscape(name)})
}

// SetTeamMembers replaces a team's members. With none, it empties the team. It takes an admin's token.
func (c *Client) SetTeamMembers(ctx context.Context, team string, members []Membership) (Team, error) {
	body := map[string][]Membership{"members": append([]Membership{}, members...)}
	path := "/teams/" + url.PathEscape(team) + "/members"
	return call[Team](ctx, c, request{method: http.MethodPut, path: path, body: body})
}

// GoAway marks the token's person away until a time, so that they do not count as present in their teams.
func (c *Client) GoAway(ctx context.Context, until time.Time) error {
	body := map[string]time.Time{"until": until}
	_, err := call[struct{}](ctx, c, request{method: http.MethodPut, path: "/me/away", body: body})
	return err
}

// ComeBack ends the absence of the token's person early.
func (c *Client) ComeBack(ctx context.Context) error {
	_, err := call[struct{}](ctx, c, request{method: http.MethodDelete, path: "/me/away"})
	return err
}
