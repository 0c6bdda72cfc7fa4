package web

import (
	"fmt"

	"github.com/sluice-console/sluice/internal/check"
	"github.com/sluice-console/sluice/internal/duration"
	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/internal/words"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/gate"
	"github.com/sluice-console/sluice/queue/incident"
	"github.com/sluice-console/sluice/store"
)

// backToIncident ends a form on the incident's page, unless its command failed.
func (v *visit) backToIncident(flash string, err error) error {
	if err != nil {
		return err
	}
	return v.redirect(incident.Path(v.param("id")), flash)
}

func (s *Server) acknowledgeIncident(v *visit) error {
	err := s.q.Incidents.Acknowledge(v.ctx, v.actor, v.param("id"), "")
	v.ifUnchanged("It was acknowledged already.")
	return v.backToIncident("Acknowledged. You will hear again if it gets worse.", err)
}

func (s *Server) resolveIncident(v *visit) error {
	v.ifUnchanged("It was resolved already.")
	return v.backToIncident("Resolved.", s.q.Incidents.Resolve(v.ctx, v.actor, v.param("id"), v.field("note")))
}

func (s *Server) reopenIncident(v *visit) error {
	err := s.q.Incidents.Reopen(v.ctx, v.actor, v.param("id"), "")
	return v.backToIncident("Reopened. It stays open until somebody resolves it.", err)
}

func (s *Server) noteIncident(v *visit) error {
	err := s.q.Incidents.AddNote(v.ctx, v.actor, v.param("id"), v.field("note"))
	return v.backToIncident("Your note is on the timeline.", err)
}

func (s *Server) assignIncident(v *visit) error {
	return v.backToIncident("", s.q.Incidents.Assign(v.ctx, v.actor, v.param("id"), v.field("assignee")))
}

func (s *Server) snoozeIncident(v *visit) error {
	length, err := duration.Parse(v.field("duration"))
	if err != nil {
		return problem.Field("duration", "%v", err)
	}
	return v.backToIncident("", s.q.Incidents.Snooze(v.ctx, v.actor, v.param("id"), length.Std()))
}

// haltIncident stops what the page named, even if a link has given the incident a wider root since.
func (s *Server) haltIncident(v *visit) error {
	if err := v.actor.Need(policy.Operate); err != nil {
		return err
	}
	target := gate.Target{
		RootTraceID: v.FormValue("root_trace_id"),
		RunID:       v.FormValue("run_id"),
		Vendor:      v.FormValue("vendor"),
	}
	if target == (gate.Target{}) { // an empty target would halt the whole project
		return problem.New(problem.Invalid, "invalid", "the form names no trace, run or vendor to halt")
	}
	_, err := v.halt(target)
	return v.backToIncident("Halted. No new action starts. Running calls can still finish.", err)
}

func (s *Server) liftIncidentHalt(v *visit) error {
	_, err := s.q.Gate.Lift(v.ctx, v.actor, v.field("halt"))
	return v.backToIncident("The halt is lifted.", err)
}

// respondToIncidents acknowledges or resolves the selected rows of the list, each as its own record.
// One that has got worse is left, and does not hold up the others.
func (s *Server) respondToIncidents(v *visit) error {
	ids := v.fields("id")
	respond, done := s.q.Incidents.Acknowledge, "Acknowledged"
	if v.field("response") == "resolve" {
		respond, done = s.q.Incidents.Resolve, "Resolved"
	}
	if err := v.actor.Need(policy.Operate); err != nil {
		return err
	}
	if check.Between("id", len(ids), 1, store.DefaultLimit) != nil {
		return problem.New(problem.Invalid, "invalid", "select between 1 and %d incidents first", store.DefaultLimit)
	}
	count := 0
	var worse []error
	for _, id := range ids {
		ctx, changes := store.TrackChanges(v.seenOf(id))
		switch err := respond(ctx, v.actor, id, ""); {
		case changes.Any():
			count++
		case problem.Code(err) == problem.CodeChanged:
			worse = append(worse, err)
		case err != nil && problem.Code(err) != "already_resolved":
			return err
		}
	}
	summary := fmt.Sprintf("%s: %d of %d.", done, count, len(ids))
	if len(worse) == 0 {
		v.ifUnchanged("Somebody had already done that for each of them.")
		return v.back(summary)
	}
	if count > 0 {
		v.frame.Flash = summary
	}
	return problem.Changed("%s got worse. %v", words.Count(len(worse), "incident"), worse[0])
}
