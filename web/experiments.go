package web

import (
	"fmt"
	"io"

	"github.com/a-h/templ"

	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/experiment"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/store"
	"github.com/sluice-console/sluice/views"
)

func (s *Server) routeExperiments() {
	s.get("/experiments", s.showReports)
	s.post("/experiments", s.uploadExperiment, s.showReports)
	s.routeExperimentPlans()
	s.routeExperimentReports()
	s.routeExperimentReleases()
	s.routeSigningKeys()
	s.panels[review.Plan] = s.planPanel
	s.panels[review.Report] = s.reportPanel
}

func (s *Server) planPanel(v *visit, r review.Detail) (templ.Component, error) {
	proposal, err := s.q.Experiments.ProposalUnder(v.ctx, v.actor, r.Review)
	if err != nil {
		return nil, err
	}
	return views.PlanPanel(proposal), nil
}

func (s *Server) reportPanel(v *visit, r review.Detail) (templ.Component, error) {
	detail, err := s.q.Experiments.Report(v.ctx, v.actor, r.About)
	if err != nil {
		return nil, err
	}
	if r.DecidesWithdrawal() {
		return views.WithdrawalPanel(detail, r.ID), nil
	}
	return views.ReportPanel(detail), nil
}

// experimentList reads what every list under /experiments needs beside its rows.
func (v *visit) experimentList() (views.ExperimentList, store.Paging, error) {
	counts, err := v.server.q.Experiments.CountFindings(v.ctx, v.actor)
	if err != nil {
		return views.ExperimentList{}, store.Paging{}, err
	}
	cursor := v.field("cursor")
	return views.ExperimentList{Cursor: cursor, Findings: counts}, store.Paging{Cursor: cursor}, nil
}

// uploadExperiment takes a plan or a report, whichever the file holds.
func (s *Server) uploadExperiment(v *visit) error {
	file, err := v.experimentFile()
	if err != nil {
		return err
	}
	if experiment.HoldsPlan(file) {
		proposal, _, err := s.q.Experiments.SendPlan(v.ctx, v.actor, file)
		if err != nil {
			return err
		}
		return v.redirect(experiment.RevisionPath(proposal.PlanID, proposal.Number),
			fmt.Sprintf("This is revision %d of the plan.", proposal.Number))
	}
	standing, created, err := s.q.Experiments.SendReport(v.ctx, v.actor, file, v.field("release"))
	if err != nil {
		return err
	}
	if !created {
		v.whyUnchanged = "This report was sent before."
	}
	return v.redirect(experiment.ReportPath(standing.ID), "")
}

func (v *visit) experimentFile() ([]byte, error) {
	if err := v.actor.Need(policy.SendReports); err != nil {
		return nil, err
	}
	file, _, err := v.Request().FormFile("file")
	if err != nil {
		return nil, problem.Field("file", "is required: choose a plan or a report")
	}
	defer file.Close()
	return io.ReadAll(file) // wire.ParseForm has bounded it
}
