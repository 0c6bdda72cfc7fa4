package web

import (
	"github.com/sluice-console/sluice/internal/check"
	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/queue/gate"
	"github.com/sluice-console/sluice/store"
	"github.com/sluice-console/sluice/views"
)

func (s *Server) showHalts(v *visit) (err error) {
	page := views.Halts{Cursor: v.QueryParam("cursor"), RunID: v.QueryParam("run_id"), Agent: v.QueryParam("agent")}
	page.Vendor = v.QueryParam("vendor")
	page.Page, err = s.q.Gate.Halts(v.ctx, v.actor, store.Paging{Cursor: page.Cursor})
	if err != nil {
		return err
	}
	page.Breakers, err = s.q.Gate.Breakers(v.ctx, v.actor)
	if err != nil {
		return err
	}
	page.Warnings, err = s.q.HaltWarnings(v.ctx, v.actor, page.Items...)
	if err != nil {
		return err
	}
	page.Names, err = s.q.HaltNames(v.ctx, v.actor)
	if err != nil {
		return err
	}
	return v.render(views.HaltsPage(page))
}

// haltTarget reads what the form asks to halt. An empty gate.Target means the whole project,
// so a target that was left empty by mistake is refused.
func (v *visit) haltTarget() (gate.Target, error) {
	scope := v.field("scope")
	name := v.field("target")
	targets := map[string]gate.Target{
		"run":     {RunID: name},
		"vendor":  {Vendor: name},
		"agent":   {Agent: name},
		"trace":   {RootTraceID: name},
		"project": {},
	}
	target, known := targets[scope]
	switch {
	case !known:
		return gate.Target{}, check.OneOf("scope", scope, "run", "vendor", "agent", "trace", "project")
	case scope == "project" && name != "":
		return gate.Target{}, problem.Field("target", "must be empty to halt the whole project")
	case scope != "project" && name == "":
		return gate.Target{}, problem.Field("target", "is required: say which %s to halt", scope)
	}
	return target, nil
}

func (s *Server) setHalt(v *visit) error {
	target, err := v.haltTarget()
	if err != nil {
		return err
	}
	halt, err := v.halt(target)
	if err != nil {
		return err
	}
	if warning := s.q.HaltWarning(v.ctx, v.actor, halt); warning != "" {
		return v.redirect("/halts", views.CheckTheName+" The halt is set, but "+warning+".")
	}
	return v.redirect("/halts", "New actions are halted for "+halt.String()+".")
}

// halt stops new actions for a target, with the form's reason.
func (v *visit) halt(target gate.Target) (gate.Halt, error) {
	request := gate.HaltRequest{Target: target, Reason: v.field("reason")}
	halt, _, err := v.server.q.Gate.Halt(v.ctx, v.actor, request)
	v.ifUnchanged("%s had already halted %s, so their reason is kept.", halt.By, halt.String())
	return halt, err
}

func (s *Server) liftHalt(v *visit) error {
	halt, err := s.q.Gate.Lift(v.ctx, v.actor, v.param("id"))
	if err != nil {
		return err
	}
	return v.redirect("/halts", "The halt on "+halt.String()+" is lifted.")
}

func (s *Server) closeBreaker(v *visit) error {
	if err := s.q.Gate.CloseBreaker(v.ctx, v.actor, v.field("vendor")); err != nil {
		return err
	}
	return v.redirect("/halts", "The breaker of "+v.field("vendor")+" is closed. Calls go through, unless halted.")
}
