package web

import (
	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/policy/account"
)

// chosenProject is the key under which a request keeps its project, for the page that shows an error.
const chosenProject = "sluice.project"

// chooseProject takes the project that the request names, or else the one last used.
func (v *visit) chooseProject() error {
	named := v.FormValue("project")
	actor, isMember := v.session.In(named)
	switch {
	case named == "":
		v.actor = v.usualActor(v.session)
	case isMember:
		v.actor = actor
	default:
		return problem.New(problem.NotFound, "not_found", "you are in no project named %.60q", named)
	}
	v.Set(chosenProject, v.actor.Project)
	return nil
}

// usualActor is the person in the project that this browser used last, or else in their first project.
func (v *visit) usualActor(session account.Session) policy.Actor {
	if actor, isMember := session.In(v.cookie(projectCookie)); isMember {
		return actor
	}
	return session.Actors()[0]
}

// framed loads what every page shows around its own content.
func (s *Server) framed(next handler) handler {
	return func(v *visit) error {
		v.frame.Flash = v.takeFlash()
		if err := v.loadFrame(); err != nil {
			return err
		}
		return next(v)
	}
}

// loadFrame reads the log's position before anything else, so the live socket can repeat an event but never miss one.
func (v *visit) loadFrame() (err error) {
	q := v.server.q
	project := v.actor.Project
	v.frame.Seq, err = q.LastSeq(v.ctx, v.actor)
	if err != nil {
		return err
	}
	v.frame.Counts, err = q.Counts(v.ctx, v.actor)
	if err != nil {
		return err
	}
	rules, err := q.Policies.InForce(v.ctx, v.actor)
	if err != nil {
		return err
	}
	v.frame.Voters, err = q.Reviews.Voters(v.ctx, v.actor)
	if err != nil {
		return err
	}
	v.frame.Actor = v.actor
	v.frame.Policy = rules.Document
	v.frame.PressureFor = rules.PressureFor
	v.frame.ShowTeam("")
	v.frame.Projects = nil
	for _, member := range v.session.Memberships {
		v.frame.Projects = append(v.frame.Projects, member.Project)
	}
	if v.cookie(projectCookie) != project && !v.isRefresh() {
		v.setCookie(projectCookie, project, account.SessionLifetime)
	}
	v.Response().Header().Set("Content-Security-Policy", contentPolicy(rules.Reviews.MediaHosts))
	return nil
}

// readInAnyProject calls read in the visit's project. If that finds nothing, it tries the person's other projects,
// and moves the visit to the one that has it. So a link with only an ID works whichever project the person was last
// in. A request that names its project is never moved.
func readInAnyProject[T any](v *visit, read func(policy.Actor) (T, error)) (T, error) {
	found, err := read(v.actor)
	if !problem.Is(err, problem.NotFound) || v.FormValue("project") != "" {
		return found, err
	}
	for _, actor := range v.session.Actors() {
		if elsewhere, err := read(actor); err == nil {
			v.actor = actor
			return elsewhere, v.loadFrame()
		}
	}
	return found, err
}
