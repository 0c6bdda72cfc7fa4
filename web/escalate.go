package web

import (
	"github.com/sluice-console/sluice/queue/review"
)

func (s *Server) escalate(v *visit) error {
	escalation := review.Escalation{Team: v.field("team"), Note: v.field("note")}
	v.ifUnchanged("It had already been escalated to %s.", escalation.Team)
	escalated, err := s.q.Reviews.Escalate(v.ctx, v.actor, v.param("id"), escalation)
	if err != nil {
		return err
	}
	return v.redirect(v.place().Link(review.Path(escalated.ID)), "Escalated: "+escalated.Title)
}
