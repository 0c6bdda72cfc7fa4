package web_test

import (
	"net/url"
	"time"

	"github.com/sluice-console/sluice/policy"
)

// withCrew gives the project a team, crew, before it makes a request.
func withCrew(request func(*fixture) (string, any)) func(*fixture) (string, any) {
	return func(f *fixture) (string, any) {
		f.Policy("teams: {crew: {}}")
		return request(f)
	}
}

func (f *fixture) nextWeek() string { return f.Clock.Now().AddDate(0, 0, 7).Format(time.DateOnly) }

var teamMemberAccess = []accessRule{
	{"GET /api/v1/teams", people, nil},
	{"GET /api/v1/teams/:name", people, withCrew(at("/api/v1/teams/crew", nil))},
	{"PUT /api/v1/teams/:name/members", "admin", withCrew(at("/api/v1/teams/crew/members", `{"members": ["owner"]}`))},
	{"PUT /api/v1/me/away", contributors, func(f *fixture) (string, any) {
		return "/api/v1/me/away", `{"until": "` + f.nextWeek() + `"}`
	}},
	{"DELETE /api/v1/me/away", contributors, nil},

	{"GET /teams", people, nil},
	{"POST /teams/:team/members", "admin", withCrew(func(f *fixture) (string, any) {
		return "/teams/crew/members", url.Values{"person": {f.Person(f.name(), policy.Viewer).Name}}
	})},
	{"POST /teams/:team/members/:name/remove", "admin", func(f *fixture) (string, any) {
		return "/teams/crew/members/" + f.TeamMember(f.name(), "crew").Name + "/remove", nil
	}},
	{"POST /away", contributors, func(f *fixture) (string, any) { return "/away", url.Values{"until": {f.nextWeek()}} }},
	{"POST /away/end", contributors, nil},
	{"POST /settings/people/:name/teams", "admin", withCrew(onPerson("/teams", url.Values{"teams": {"crew"}}))},
}
