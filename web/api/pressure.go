package api

import (
	"cmp"
	"encoding/json"

	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/queue/pressure"
)

func (a *API) routePressure() {
	const tag = "Backpressure"
	route(a, op{
		route:   "GET /pressure",
		id:      "get-pressure",
		tag:     tag,
		unpaged: true,
		summary: "Read the load on reviewers",
	}, a.getPressure)
	route(a, op{
		route:   "POST /pressure/pause",
		id:      "pause-upstream",
		tag:     tag,
		summary: "Pause upstream by hand",
	}, a.pauseUpstream)
	route(a, op{
		route:   "POST /pressure/resume",
		id:      "resume-upstream",
		tag:     tag,
		summary: "End a pause by hand",
	}, a.resumeUpstream)
	route(a, op{
		route:    "POST /admissions",
		id:       "request-admission",
		tag:      tag,
		summary:  "Ask before fanning out",
		statuses: creates,
		detail:   "Grants the room that is left, up to count. A grant of 0 is 200 and does not use up the key.",
	},
		a.requestAdmission)
	route(a, op{
		route:   "POST /admissions/release",
		id:      "release-admission",
		tag:     tag,
		summary: "Give back unused places",
	}, a.releaseAdmission)
}

type pressureQuery struct {
	Team string `query:"team" doc:"Leave it out for the reviews that have no team."`
}

func (a *API) getPressure(c *call, q pressureQuery, _ none) (pressure.Status, error) {
	return a.q.Pressure.For(q.Team).Status(c.ctx, c.actor)
}

type pauseRequest struct {
	Reason string `json:"reason,omitempty"`
	Team   string `json:"team,omitempty" doc:"Leave it out for the reviews that have no team."`
}

func (a *API) pauseUpstream(c *call, q pressureQuery, request pauseRequest) (pressure.Status, error) {
	team, err := q.or(request.Team)
	if err != nil {
		return pressure.Status{}, err
	}
	return a.q.Pressure.For(team).Pause(c.ctx, c.actor, request.Reason)
}

type resumeRequest struct {
	Team string `json:"team,omitempty" doc:"Leave it out for the reviews that have no team."`
}

// UnmarshalJSON ignores other fields, since released programs may send any with a resume.
func (r *resumeRequest) UnmarshalJSON(data []byte) error {
	type fields resumeRequest
	return json.Unmarshal(data, (*fields)(r))
}

func (a *API) resumeUpstream(c *call, q pressureQuery, request resumeRequest) (pressure.Status, error) {
	team, err := q.or(request.Team)
	if err != nil {
		return pressure.Status{}, err
	}
	return a.q.Pressure.For(team).Resume(c.ctx, c.actor)
}

// or gives the team that the query or the body names.
func (q pressureQuery) or(inBody string) (string, error) {
	if q.Team != "" && inBody != "" && q.Team != inBody {
		return "", problem.Field("team", "is %.70q in the address and %.70q in the body; give it once", q.Team, inBody)
	}
	return cmp.Or(q.Team, inBody), nil
}

func (a *API) requestAdmission(c *call, _ none, request pressure.Request) (pressure.Grant, error) {
	if err := c.fillKey(&request.Key); err != nil {
		return pressure.Grant{}, err
	}
	grant, created, err := a.q.Pressure.Admit(c.ctx, c.actor, request)
	c.createdIf(created)
	return grant, err
}

type releaseAdmissionRequest struct {
	Key string `json:"key"`
}

type releasedAdmission struct {
	Key      string `json:"key"`
	Released int    `json:"released"`
}

func (a *API) releaseAdmission(c *call, _ none, request releaseAdmissionRequest) (releasedAdmission, error) {
	released, err := a.q.Pressure.Release(c.ctx, c.actor, request.Key)
	return releasedAdmission{request.Key, released}, err
}
