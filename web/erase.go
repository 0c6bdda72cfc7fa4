package web

import (
	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/review"
)

func (s *Server) erase(v *visit) error {
	if v.actor.Can(policy.Administer) && v.field("understood") == "" {
		const advice = "tick the box to confirm that erasing cannot be undone"
		return problem.New(problem.Invalid, "invalid", advice).At("understood")
	}
	erased, err := s.q.Erase(v.ctx, v.actor, v.param("id"), v.field("reason"))
	if err != nil {
		return err
	}
	return v.redirect(v.place().Link(review.Path(erased.ID)),
		"The content was erased. Backups made before now still hold it.")
}
