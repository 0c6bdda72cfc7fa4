package web

import (
	"slices"
	"time"

	"github.com/sluice-console/sluice/internal/duration"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/views"
)

const loadSteps = 40

func (s *Server) routeLoad() {
	s.get("/load", s.showLoad)
	s.post("/load/offer", s.previewOffer, s.showLoad)
	s.post("/load/pause", s.pauseUpstream, s.showLoad)
	s.post("/load/resume", s.resumeUpstream, s.showLoad)
}

func (s *Server) showLoad(v *visit) (err error) {
	team := v.loadTeam()
	page := views.Load{AskedRange: v.field("range")}
	page.Status, err = s.q.Pressure.For(team).Status(v.ctx, v.actor)
	if err != nil {
		return err
	}
	if len(v.frame.Policy.Teams) > 0 {
		page.Teams, err = s.q.Pressure.Statuses(v.ctx, v.actor, v.allTeams())
		if err != nil {
			return err
		}
	}
	page.Range = loadRange(page.AskedRange, page.Status.SLO())
	period := review.LastPeriod(v.frame.Now, page.Range, loadSteps)
	page.Trends, err = s.q.Reviews.TeamTrends(v.ctx, v.actor, team, period, v.frame.Now)
	if err != nil {
		return err
	}
	page.Samples, err = s.q.Pressure.Samples(v.ctx, v.actor, period.From, period.Step, period.Steps, page.Status)
	if err != nil {
		return err
	}
	page.Offers, err = s.readOffers(v, team, page.Range, page.Trends)
	if err != nil {
		return err
	}
	return v.render(views.LoadPage(page))
}

// loadRange is the one asked for, or else the shortest that holds several SLOs.
func loadRange(text string, slo time.Duration) time.Duration {
	if asked, err := duration.Parse(text); err == nil && slices.Contains(views.LoadRanges, asked.Std()) {
		return asked.Std()
	}
	enough, _ := slices.BinarySearch(views.LoadRanges, 8*slo)
	return views.LoadRanges[min(enough, len(views.LoadRanges)-1)]
}

func (s *Server) pauseUpstream(v *visit) error {
	status, err := s.q.Pressure.For(v.postedTeam()).Pause(v.ctx, v.actor, v.field("reason"))
	if err != nil {
		return err
	}
	v.ifUnchanged("%s had already paused new work. One Resume ends the pause.", status.PausedBy)
	return v.back("")
}

func (s *Server) resumeUpstream(v *visit) error {
	if _, err := s.q.Pressure.For(v.postedTeam()).Resume(v.ctx, v.actor); err != nil {
		return err
	}
	v.ifUnchanged("New work was not paused by hand.")
	return v.back("The pause is over.")
}
