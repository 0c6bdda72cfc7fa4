package web

import (
	"slices"

	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/gate"
	"github.com/sluice-console/sluice/store"
	"github.com/sluice-console/sluice/views"
)

// These pages rehearse their commands only for an operator. They tell anybody else which role it takes.

func (s *Server) showIncidentResolve(v *visit) error {
	story, err := v.incidentStory()
	if err != nil {
		return err
	}
	page := views.ResolveCheck{Detail: story.Detail}
	if v.actor.Can(policy.Operate) {
		page.Rehearsed, err = s.q.Incidents.RehearseResolve(v.ctx, v.actor, story.ID)
		if err != nil {
			return err
		}
	}
	return v.render(views.IncidentResolveCheckPage(page))
}

// showIncidentHalt offers to lift the halt that the address names. With none named, it offers to halt.
// One address never does both: the page is live, and its button must not turn into its opposite under a person's hand.
func (s *Server) showIncidentHalt(v *visit) error {
	story, err := v.incidentStory()
	if err != nil {
		return err
	}
	page := views.HaltCheck{Detail: story.Detail}
	if id := v.field("halt"); id != "" {
		n := slices.IndexFunc(story.Work.Halts, func(h gate.Halt) bool { return h.ID == id })
		if n < 0 {
			page.Gone = true
			return v.render(views.IncidentHaltCheckPage(page))
		}
		page.Lifting = &story.Work.Halts[n]
	}
	if err := s.rehearseHalt(v, &page); err != nil {
		return err
	}
	return v.render(views.IncidentHaltCheckPage(page))
}

// rehearseHalt finds out what the page's command would make of the incident's safe state.
func (s *Server) rehearseHalt(v *visit, page *views.HaltCheck) (err error) {
	rehearsal, _ := store.Rehearse(v.ctx)
	var halt gate.Halt
	switch {
	case !v.actor.Can(policy.Operate):
		return nil
	case page.Lifting != nil:
		halt, err = s.q.Gate.Lift(rehearsal, v.actor, page.Lifting.ID)
	case page.Work.Halt == nil && page.Work.Stoppable != gate.Target{}:
		request := gate.HaltRequest{Target: page.Work.Stoppable, Reason: "The person has yet to give a reason."}
		halt, _, err = s.q.Gate.Halt(rehearsal, v.actor, request)
	default:
		return nil
	}
	if err != nil {
		return err
	}
	if page.Unresolved() { // The safe state of an incident that is over is no guide to new work.
		page.After = new(page.SafeStateAfter(halt, v.frame.Policy))
	}
	return nil
}
