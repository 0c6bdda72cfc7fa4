package api

import "github.com/sluice-console/sluice/queue/pressure"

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

func (a *API) getPressure(c *call, _, _ none) (pressure.Status, error) {
	return a.q.Pressure.Status(c.ctx, c.actor)
}

func (a *API) pauseUpstream(c *call, _ none, request reasonRequest) (pressure.Status, error) {
	return a.q.Pressure.Pause(c.ctx, c.actor, request.Reason)
}

func (a *API) resumeUpstream(c *call, _, _ none) (pressure.Status, error) {
	return a.q.Pressure.Resume(c.ctx, c.actor)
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
