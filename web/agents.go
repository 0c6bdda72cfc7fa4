package web

import (
	"context"
	"time"

	"github.com/sluice-console/sluice/internal/check"
	"github.com/sluice-console/sluice/internal/words"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/views"
)

// reportFlood raises the alert even if the request that completed the flood has been given up.
func (s *Server) reportFlood(ctx context.Context, flooder policy.Actor, excess int) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 10*time.Second)
	defer cancel()
	log := s.q.Store.Logger().With("project", flooder.Project, "actor", flooder.String())
	log.Warn("a token is flooding the server")
	if err := s.q.Incidents.ReportFlood(ctx, flooder, excess); err != nil {
		log.Warn("the alert of a flood could not be raised", "error", err)
	}
}

func (s *Server) showCancelAgent(v *visit) (err error) {
	page := views.CancelAgent{Agent: v.field("agent")}
	if err := check.Key("agent", page.Agent); err != nil {
		return err
	}
	page.Pending, err = s.q.Reviews.CountPendingOf(v.ctx, v.actor, page.Agent)
	if err != nil {
		return err
	}
	return v.render(views.CancelAgentPage(page))
}

func (s *Server) cancelAgent(v *visit) error {
	agent := v.field("agent")
	cancelled, err := s.q.Reviews.CancelAgent(v.ctx, v.actor, agent, v.field("reason"))
	if err != nil {
		return err
	}
	flash := "Cancelled " + words.Count(cancelled, "pending review") + " of " + agent + "."
	sparesTeams := len(v.frame.Policy.Teams) > 0 && !v.actor.Can(policy.Administer)
	switch {
	case sparesTeams && cancelled == 0:
		flash = views.NothingChanged + " It takes an admin to cancel the reviews that belong to a team."
	case sparesTeams:
		flash += " It takes an admin to cancel any that belong to a team."
	case cancelled == 0: // The request is in the log even so.
		flash = views.NothingChanged + " " + agent + " had no pending review."
	}
	return v.redirect("/", flash)
}
