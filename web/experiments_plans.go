package web

import (
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/experiment"
	"github.com/sluice-console/sluice/store"
	"github.com/sluice-console/sluice/views"
)

func (s *Server) routeExperimentPlans() {
	s.get("/experiments/plans", s.showPlans)
	s.get("/experiments/plans/:id", s.showPlan)
	s.get("/experiments/plans/:id/revisions/:revision", s.showPlanRevision)
}

func (s *Server) showPlans(v *visit) error {
	list, paging, err := v.experimentList()
	if err != nil {
		return err
	}
	plans, err := s.q.Experiments.Plans(v.ctx, v.actor, paging)
	if err != nil {
		return err
	}
	return v.render(views.PlansPage(list, plans))
}

func (s *Server) showPlan(v *visit) (err error) {
	id := v.param("id")
	history := views.PlanHistory{RunsCursor: v.field("cursor"), RevisionsCursor: v.field("before")}
	history.PlanStatus, err = readInAnyProject(v, func(actor policy.Actor) (experiment.PlanStatus, error) {
		return s.q.Experiments.Plan(v.ctx, actor, id)
	})
	if err != nil {
		return err
	}
	history.Revisions, err = s.q.Experiments.Revisions(v.ctx, v.actor, id, store.Paging{Cursor: history.RevisionsCursor})
	if err != nil {
		return err
	}
	runs := experiment.ReportFilter{PlanID: id, Paging: store.Paging{Cursor: history.RunsCursor}}
	history.Runs, err = s.q.Experiments.Reports(v.ctx, v.actor, runs)
	if err != nil {
		return err
	}
	findings := experiment.FindingFilter{PlanID: id, State: experiment.AnyState}
	history.Findings, err = s.q.Experiments.Findings(v.ctx, v.actor, findings)
	if err != nil {
		return err
	}
	return v.render(views.PlanPage(history))
}

func (s *Server) showPlanRevision(v *visit) error {
	proposal, err := readInAnyProject(v, func(actor policy.Actor) (experiment.Proposal, error) {
		return s.q.Experiments.Proposal(v.ctx, actor, v.param("id"), v.param("revision"))
	})
	if err != nil {
		return err
	}
	return v.render(views.PlanRevisionPage(proposal))
}
