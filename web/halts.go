package web

import (
	"github.com/sluice-console/sluice/internal/check"
	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/queue/gate"
	"github.com/sluice-console/sluice/store"
	"github.com/sluice-console/sluice/views"
)

func (s *Server) showHalts(v *visit) (err error) {
	page := views.Halts{Cursor: v.QueryParam("cursor"), RunID: v.QueryParam("run_id")}
	if page.Page, err = s.q.Gate.Halts(v.ctx, v.actor, store.Paging{Cursor: page.Cursor}); err != nil {
		return err
	}
	if page.Breakers, err = s.q.Gate.Breakers(v.ctx, v.actor); err != nil {
		return err
	}
	return v.render(views.HaltsPage(page))
}

// setHalt never takes a field that was left empty for the whole project.
func (s *Server) setHalt(v *visit) error {
	name := v.field("target")
	target, known := map[string]gate.Target{"run": {RunID: name}, "vendor": {Vendor: name}, "trace": {RootTraceID: name}, "project": {}}[v.field("scope")]
	switch whole := v.field("scope") == "project"; {
	case !known:
		return check.OneOf("scope", v.field("scope"), "run", "vendor", "trace", "project")
	case whole && name != "":
		return problem.Field("target", "must be empty to halt the whole project")
	case !whole && name == "":
		return problem.Field("target", "is required: say which %s to halt", v.field("scope"))
	}
	halt, _, err := s.q.Gate.Halt(v.ctx, v.actor, gate.HaltRequest{Target: target, Reason: v.field("reason")})
	if err != nil {
		return err
	}
	return v.redirect("/halts", "New actions are halted for "+halt.String()+".")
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
	return v.redirect("/halts", "Calls to "+v.field("vendor")+" go through again.")
}
