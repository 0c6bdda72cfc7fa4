package web

import (
	"cmp"
	"time"

	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/experiment"
	"github.com/sluice-console/sluice/views"
)

func (s *Server) routeExperimentReleases() {
	s.get("/experiments/releases", s.showReleases)
	s.get("/experiments/releases/:release", s.showRelease)
	s.get("/experiments/findings", s.showFindings)
	s.get("/experiments/findings/:id", s.showFinding)
	s.post("/experiments/findings/:id/accept", s.acceptRisk, s.showFinding)
}

func (s *Server) showReleases(v *visit) error {
	list, paging, err := v.experimentList()
	if err != nil {
		return err
	}
	releases, err := s.q.Experiments.Releases(v.ctx, v.actor, paging)
	if err != nil {
		return err
	}
	return v.render(views.ReleasesPage(list, releases))
}

func (s *Server) showRelease(v *visit) error {
	release, err := s.q.Experiments.Release(v.ctx, v.actor, v.param("release"))
	if err != nil {
		return err
	}
	return v.render(views.ReleasePage(release))
}

func (s *Server) showFindings(v *visit) error {
	list, paging, err := v.experimentList()
	if err != nil {
		return err
	}
	filter := experiment.FindingFilter{
		State:  cmp.Or(experiment.FindingState(v.field("state")), experiment.Open),
		PlanID: v.field("plan"),
		Paging: paging,
	}
	findings, err := s.q.Experiments.Findings(v.ctx, v.actor, filter)
	if err != nil {
		return err
	}
	return v.render(views.FindingsPage(list, filter, findings))
}

func (s *Server) showFinding(v *visit) error {
	finding, err := readInAnyProject(v, func(actor policy.Actor) (experiment.FindingDetail, error) {
		return s.q.Experiments.Finding(v.ctx, actor, v.param("id"))
	})
	if err != nil {
		return err
	}
	history, err := s.q.History(v.ctx, v.actor, finding.ID)
	if err != nil {
		return err
	}
	return v.render(views.FindingPage(finding, history))
}

func (s *Server) acceptRisk(v *visit) error {
	expiry, err := time.Parse(time.DateOnly, v.field("expires_at"))
	if err != nil {
		return problem.Field("expires_at", "must be a date, such as %s", v.frame.Now.AddDate(0, 0, 1).Format(time.DateOnly))
	}
	acceptance := experiment.Acceptance{Owner: v.field("owner"), Reason: v.field("reason"), ExpiresAt: expiry}
	finding, err := s.q.Experiments.AcceptRisk(v.ctx, v.actor, v.param("id"), acceptance)
	if err != nil {
		return err
	}
	return v.redirect(experiment.FindingPath(finding.ID), "Accepted as a risk until "+expiry.Format("2 January 2006")+".")
}
