package web

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/sluice-console/sluice/internal/duration"
	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/views"
)

// readOffers finds the rules to offer on a Load page whose trends have been read.
func (s *Server) readOffers(
	v *visit, team string, length time.Duration, trends review.Trends,
) (views.RuleOffers, error) {
	offers := views.RuleOffers{Team: cmp.Or(team, review.NoTeam), Range: duration.Duration(length).String()}
	var err error
	offers.Offers, err = s.q.Reviews.Offers(v.ctx, v.actor, team, trends)
	return offers, err
}

// previewOffer opens the policy's preview with an offered rule added. It changes nothing.
func (s *Server) previewOffer(v *visit) error {
	if err := v.actor.Need(policy.Administer); err != nil {
		return err
	}
	team := v.postedTeam()
	length := loadRange(v.field("range"), v.frame.PressureFor(team).SLO.Std())
	period := review.LastPeriod(v.frame.Now, length, loadSteps)
	trends, err := s.q.Reviews.TeamTrends(v.ctx, v.actor, team, period, v.frame.Now)
	if err != nil {
		return err
	}
	offered, err := s.readOffers(v, team, length, trends)
	if err != nil {
		return err
	}
	category := v.FormValue("category")
	i := slices.IndexFunc(offered.Offers, func(o policy.Offer) bool {
		return o.Category == category && len(o.Actions) > 0
	})
	if i < 0 {
		return problem.Changed("no rule is offered for that category any more")
	}
	versions, err := s.q.Policies.Versions(v.ctx, v.actor, 1)
	if err != nil {
		return err
	}
	source, err := offered.Offers[i].AddTo(strings.ReplaceAll(versions[0].Source, "\r\n", "\n"))
	if err != nil {
		return err
	}
	v.frame.Page = "/settings/policy"
	return s.previewPolicy(v, source, versions[0].Number, false)
}
