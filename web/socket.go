package web

import (
	"context"

	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/web/live"
)

func (s *Server) serveSocket(v *visit) error {
	if !s.sockets.Take(v.actor) {
		return problem.New(problem.Throttled, "rate_limited", "you have %d live pages open already; close some",
			s.limits.Sockets)
	}
	defer s.sockets.Release(v.actor)
	secret := v.cookie(sessionCookie)
	project := v.actor.Project
	return s.hub.Serve(v.Response(), v.Request(), live.Viewer{
		Project: project,
		After:   int64(v.number("after")),
		Current: func(ctx context.Context) (policy.Actor, error) {
			session, err := s.q.Accounts.Session(ctx, secret)
			if err != nil {
				return policy.Actor{}, err
			}
			actor, isMember := session.In(project)
			if !isMember {
				return policy.Actor{}, problem.New(problem.Unauthenticated, "unauthenticated", "no longer in the project")
			}
			return actor, nil
		},
	})
}
