package web

import (
	"net/http"

	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/experiment"
	"github.com/sluice-console/sluice/queue/report"
	"github.com/sluice-console/sluice/views"
)

func (s *Server) routeExperimentReports() {
	s.get("/experiments/reports/:id", s.showReport)
	s.get("/experiments/reports/:id/file", s.downloadReport)
	s.post("/experiments/reports/:id/judgements", s.judgePoint, s.showReport)
	s.post("/experiments/reports/:id/ask-again", s.askForSignOffAgain, s.showReport)
	s.post("/experiments/reports/:id/withdraw", s.askToWithdrawReport, s.showReport)
}

func (s *Server) showReports(v *visit) error {
	list, paging, err := v.experimentList()
	if err != nil {
		return err
	}
	release := v.QueryParam("release")
	reports, err := s.q.Experiments.Reports(v.ctx, v.actor, experiment.ReportFilter{Release: release, Paging: paging})
	if err != nil {
		return err
	}
	return v.render(views.ReportsPage(list, release, reports))
}

func (s *Server) showReport(v *visit) error {
	detail, err := readInAnyProject(v, func(actor policy.Actor) (experiment.Detail, error) {
		return s.q.Experiments.Report(v.ctx, actor, v.param("id"))
	})
	if err != nil {
		return err
	}
	history, err := s.q.History(v.ctx, v.actor, detail.ID)
	if err != nil {
		return err
	}
	return v.render(views.ReportPage(detail, history))
}

func (s *Server) downloadReport(v *visit) error {
	id := v.param("id")
	file, err := readInAnyProject(v, func(actor policy.Actor) ([]byte, error) {
		return s.q.Experiments.ReportFile(v.ctx, actor, id)
	})
	if err != nil {
		return err
	}
	v.attach("report-"+id+".json", "application/json")
	return v.Blob(http.StatusOK, "application/json", file)
}

func (s *Server) judgePoint(v *visit) error {
	judgement := experiment.Judgement{
		Point:   v.field("point"),
		Verdict: report.Verdict(v.field("verdict")),
		Reason:  v.field("reason"),
	}
	if err := v.actor.Need(policy.ReviewExperiments); err != nil {
		return err
	}
	if judgement.Point == "" {
		return problem.Field("point", "is required: choose one from the list")
	}
	if judgement.Verdict == "" {
		return problem.Field("verdict", "is required: choose Pass or Fail")
	}
	if err := s.q.Experiments.Judge(v.ctx, v.actor, v.param("id"), judgement); err != nil {
		return err
	}
	return v.redirect(experiment.ReportPath(v.param("id")), "Recorded as your judgement.")
}

func (s *Server) askForSignOffAgain(v *visit) error {
	if err := s.q.Experiments.AskAgain(v.ctx, v.actor, v.param("id"), v.field("reason")); err != nil {
		return err
	}
	return v.redirect(experiment.ReportPath(v.param("id")), "Its sign-off is back in the queue.")
}

func (s *Server) askToWithdrawReport(v *visit) error {
	if err := s.q.Experiments.AskToWithdraw(v.ctx, v.actor, v.param("id"), v.field("reason")); err != nil {
		return err
	}
	return v.redirect(experiment.ReportPath(v.param("id")), "Your request is in the queue, for a second reviewer.")
}
