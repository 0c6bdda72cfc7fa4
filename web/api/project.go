package api

import (
	"bytes"
	"cmp"
	"strconv"
	"strings"
	"time"

	"github.com/sluice-console/sluice/internal/exactjson"
	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/store"
)

const yamlType = "application/yaml"

func (a *API) routeProject() {
	const tag = "Project"
	formats := []string{"application/json", yamlType}
	route(a, op{
		route:   "GET /me",
		id:      "get-caller",
		tag:     tag,
		unpaged: true,
		summary: "Find out whose token this is",
	}, a.getCaller)
	route(a, op{
		route:    "GET /policy",
		id:       "get-policy",
		tag:      tag,
		summary:  "Read the policy",
		produces: formats,
		detail: "As JSON with every default filled in; with Accept: application/yaml, as it was written. " +
			"The ETag is its version.",
	}, a.getPolicy)
	route(a, op{
		route:   "PUT /policy",
		id:      "apply-policy",
		tag:     tag,
		summary: "Replace the policy",
		accepts: formats,
		detail: "What is left out has its default. A bad policy is 422 with its line, and the old one stays. " +
			"With If-Match, a newer version is 409 revision_changed.",
	}, a.applyPolicy)
	route(a, op{
		route:   "GET /events",
		id:      "list-events",
		tag:     tag,
		unpaged: true,
		summary: "Follow the project's log",
		detail: "With wait, it answers as soon as there is an event. next is always set: it is where to go on. " +
			"A page of large events may be short; only an empty one means that there are no more.",
	}, a.listEvents)
}

type caller struct {
	Kind    policy.ActorKind `json:"kind" enum:"person,agent,monitor,lab"`
	Name    string           `json:"name"`
	Project string           `json:"project"`
	Roles   []policy.Role    `json:"roles"`
	Allow   []string         `json:"allow,omitempty"`

	Teams     []string  `json:"teams,omitempty" doc:"The teams that a person is in now."`
	AwayUntil time.Time `json:"away_until,omitzero" doc:"Set while a person is away."`
}

func (a *API) getCaller(c *call, _, _ none) (caller, error) {
	actor := c.actor
	me := caller{Kind: actor.Kind, Name: actor.Name, Project: actor.Project, Roles: actor.Roles, Allow: actor.Allow}
	if !actor.IsPerson() {
		return me, nil
	}
	member, err := a.q.Accounts.Member(c.ctx, actor, actor.Name)
	if err != nil {
		return caller{}, err
	}
	me.Teams = actor.Teams
	me.AwayUntil = member.AbsenceAt(a.q.Store.Now())
	return me, nil
}

func (a *API) getPolicy(c *call, _, _ none) (download, error) {
	versions, err := a.q.Policies.Versions(c.ctx, c.actor, 1)
	if err != nil {
		return download{}, err
	}
	c.header.Set("ETag", etag(versions[0].Number))
	if strings.Contains(c.request.Header.Get("Accept"), "yaml") {
		return download{mediaType: yamlType, content: []byte(versions[0].Source)}, nil
	}
	parsed, err := policy.Parse([]byte(versions[0].Source))
	if err != nil {
		return download{}, err
	}
	content, err := exactjson.Marshal(parsed.Document)
	return download{mediaType: "application/json", content: content}, err
}

func (a *API) applyPolicy(c *call, _ none, source rawBody) (policy.Document, error) {
	if len(bytes.TrimSpace(source)) == 0 { // this is more likely a mistake than a wish to drop every rule
		return policy.Document{}, problem.Field("the body", "is empty; to return to the defaults, send {}")
	}
	replaces, err := strconv.Atoi(strings.Trim(cmp.Or(c.request.Header.Get("If-Match"), etag(policy.AnyVersion)), `"`))
	if err != nil {
		return policy.Document{}, problem.Field("If-Match", "must be the ETag that GET /policy gave")
	}
	applied, err := a.q.Policies.Apply(c.ctx, c.actor, source, replaces)
	if err != nil {
		return policy.Document{}, err
	}
	c.header.Set("ETag", etag(applied.Version))
	return applied.Document, nil
}

func etag(version int) string { return `"` + strconv.Itoa(version) + `"` }

type eventQuery struct {
	After  int64 `query:"after" minimum:"0" doc:"The seq of the last event that you have."`
	Cursor int64 `query:"cursor" minimum:"0" doc:"The same as after."`
	Limit  int   `query:"limit" minimum:"1" maximum:"500" default:"50"`
	Waiting
}

func (a *API) listEvents(c *call, query eventQuery, _ none) (list[store.Event], error) {
	last := max(query.After, query.Cursor)
	events, err := a.q.FollowLog(c.ctx, c.actor, last, query.Limit, query.Wait.Std())
	if err != nil {
		return list[store.Event]{}, err
	}
	if len(events) > 0 {
		last = events[len(events)-1].Seq
	}
	return list[store.Event]{Items: events, Next: new(store.NumberCursor(last))}, nil
}
