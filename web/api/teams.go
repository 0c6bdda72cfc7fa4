package api

import (
	"bytes"
	"context"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/sluice-console/sluice/internal/exactjson"
	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/policy/account"
	"github.com/sluice-console/sluice/queue"
	"github.com/sluice-console/sluice/store"
)

func (a *API) routeTeams() {
	const tag = "Teams"
	route(a, op{
		route:   "GET /teams",
		id:      "list-teams",
		tag:     tag,
		summary: "List the teams, with their members and the rules that they cannot meet",
	}, a.listTeams)
	route(a, op{
		route:   "GET /teams/{name}",
		id:      "get-team",
		tag:     tag,
		summary: "Read a team",
		detail:  "The ETag stands for its members and the ends of their memberships.",
	}, a.getTeam)
	route(a, op{
		route:   "PUT /teams/{name}/members",
		id:      "set-team-members",
		tag:     tag,
		summary: "Replace a team's members",
		detail: "Each must be in the project already, and the change holds at once. " +
			"With If-Match, a change that somebody else has made meanwhile is 409.",
	}, a.setTeamMembers)
	route(a, op{
		route:   "PUT /me/away",
		id:      "go-away",
		tag:     tag,
		summary: "Mark yourself away, so that you do not count as present",
	}, a.goAway)
	route(a, op{route: "DELETE /me/away", id: "come-back", tag: tag, summary: "Come back early"}, a.comeBack)
}

type teamName struct {
	Name string `path:"name"`
}

type teamDocument struct {
	Name       string          `json:"name"`
	InPolicy   bool            `json:"in_policy" doc:"False for a team that has members and is not in the policy."`
	Private    bool            `json:"private"`
	Hours      string          `json:"hours,omitempty" doc:"In words. Left out if the team is always open."`
	Open       bool            `json:"open"`
	OpensAt    time.Time       `json:"opens_at,omitzero" doc:"Set while it is closed."`
	Members    []teamMember    `json:"members"`
	Shortfalls []teamShortfall `json:"shortfalls" doc:"When it has too few people present for a rule."`
}

type teamMember struct {
	Name      string        `json:"name"`
	Roles     []policy.Role `json:"roles"`
	Status    string        `json:"status" enum:"active,invited,disabled"`
	Until     time.Time     `json:"until,omitzero" doc:"When the membership ends."`
	AwayUntil time.Time     `json:"away_until,omitzero" doc:"Set while they are away."`
}

type teamShortfall struct {
	queue.Shortfall
	Detail string `json:"detail"`
}

func (a *API) teamDocument(team queue.Team) teamDocument {
	now := a.q.Store.Now()
	document := teamDocument{
		Name:       team.Name,
		InPolicy:   team.InPolicy,
		Private:    team.Private,
		Open:       team.Hours.IsOpen(now),
		Members:    []teamMember{},
		Shortfalls: []teamShortfall{},
	}
	if team.Hours != nil {
		document.Hours = team.Hours.String()
	}
	if !document.Open {
		document.OpensAt = team.Hours.NextOpening(now).UTC()
	}
	for _, member := range team.Members {
		held, _ := member.MembershipOf(team.Name, now)
		document.Members = append(document.Members, teamMember{
			Name:      member.Name,
			Roles:     member.Roles,
			Status:    member.Status(),
			Until:     held.Until,
			AwayUntil: member.AbsenceAt(now),
		})
	}
	for _, shortfall := range team.Shortfalls {
		document.Shortfalls = append(document.Shortfalls, teamShortfall{shortfall, shortfall.Describe()})
	}
	return document
}

func (a *API) listTeams(c *call, _, _ none) (list[teamDocument], error) {
	teams, err := a.q.Teams(c.ctx, c.actor)
	if err != nil {
		return list[teamDocument]{}, err
	}
	return listOf(store.Page[queue.Team]{Items: teams}, a.teamDocument), nil
}

func (a *API) getTeam(c *call, p teamName, _ none) (teamDocument, error) {
	team, err := a.q.Team(c.ctx, c.actor, p.Name)
	if err != nil {
		return teamDocument{}, err
	}
	c.header.Set("ETag", `"`+team.Seen+`"`)
	return a.teamDocument(team), nil
}

type teamMembersRequest struct {
	Members []wantedMember `json:"members" doc:"Everybody who is to be in the team. Send [] to empty it."`
}

// wantedMember is a person's name, or an object that also says when their membership ends.
type wantedMember struct{ datedMember }

type datedMember struct {
	Name  string `json:"name"`
	Until string `json:"until,omitempty"`
}

// UnmarshalJSON implements json.Unmarshaler.
func (m *wantedMember) UnmarshalJSON(data []byte) error {
	if bytes.HasPrefix(data, []byte(`"`)) {
		return exactjson.Unmarshal(data, &m.Name)
	}
	return exactjson.Decode(data, &m.datedMember)
}

// Schema implements huma.SchemaProvider.
func (wantedMember) Schema(huma.Registry) *huma.Schema {
	dated := &huma.Schema{Type: huma.TypeObject, Required: []string{"name"}, Properties: map[string]*huma.Schema{
		"name":  {Type: huma.TypeString},
		"until": {Type: huma.TypeString, Description: "The last day, such as 2027-03-31, or an RFC 3339 time."},
	}}
	return &huma.Schema{OneOf: []*huma.Schema{{Type: huma.TypeString}, dated}}
}

func (a *API) setTeamMembers(c *call, p teamName, request teamMembersRequest) (teamDocument, error) {
	if err := c.actor.Need(policy.Administer); err != nil {
		return teamDocument{}, err
	}
	if _, err := a.q.Team(c.ctx, c.actor, p.Name); err != nil {
		return teamDocument{}, err
	}
	wanted, err := a.wantedMembers(c, p.Name, request)
	if err != nil {
		return teamDocument{}, err
	}
	if err := a.q.Accounts.SetTeamMembers(c.ifMatch(), c.actor, p.Name, wanted); err != nil {
		return teamDocument{}, err
	}
	document, err := a.getTeam(c, p, none{})
	if problem.Is(err, problem.NotFound) { // The last member has left a team that is not in the policy.
		return a.teamDocument(queue.Team{Name: p.Name}), nil
	}
	return document, err
}

func (a *API) wantedMembers(c *call, team string, request teamMembersRequest) ([]account.TeamMember, error) {
	if request.Members == nil {
		return nil, problem.Field("members", "is required; to empty the team, send []")
	}
	rules, err := a.q.Policies.InForce(c.ctx, c.actor)
	if err != nil {
		return nil, err
	}
	var wanted []account.TeamMember
	var names []string
	for _, member := range request.Members {
		until, err := account.ParseEnd("until", member.Until, rules.ZoneOf(team))
		if err != nil {
			return nil, err
		}
		wanted = append(wanted, account.TeamMember{Name: member.Name, Until: until})
		names = append(names, member.Name)
	}
	return wanted, a.q.CheckNewcomers(c.ctx, c.actor, "members", team, names...)
}

// ifMatch is the context for a command that must act only on what the If-Match header says was seen.
func (c *call) ifMatch() context.Context {
	tag := c.request.Header.Get("If-Match")
	if tag == "" || tag == "*" {
		return c.ctx
	}
	return store.WithSeen(c.ctx, strings.Trim(tag, `"`))
}

type awayRequest struct {
	Until string `json:"until" doc:"Your last day away, such as 2027-03-31, or an RFC 3339 time."`
}

func (a *API) goAway(c *call, _ none, request awayRequest) (caller, error) {
	if err := c.actor.Need(policy.View); err != nil {
		return caller{}, err
	}
	until, err := a.q.ParseEnd(c.ctx, c.actor, "until", request.Until, c.actor.Teams...)
	if err != nil {
		return caller{}, err
	}
	if err := a.q.Accounts.GoAway(c.ctx, c.actor, until); err != nil {
		return caller{}, err
	}
	return a.getCaller(c, none{}, none{})
}

func (a *API) comeBack(c *call, _, _ none) (caller, error) {
	if err := a.q.Accounts.ComeBack(c.ctx, c.actor); err != nil {
		return caller{}, err
	}
	return a.getCaller(c, none{}, none{})
}
