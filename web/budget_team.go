package web

import "github.com/sluice-console/sluice/queue/budget"

func (s *Server) setBudgetTeam(v *visit) error {
	b, err := s.q.Budgets.SetTeam(v.ctx, v.actor, v.param("name"), v.field("team"))
	if err != nil {
		return err
	}
	flash := "The budget now belongs to the team " + b.Team() + "."
	if b.Team() == "" {
		flash = "Every budget owner can now change the budget."
	}
	return v.redirect(budget.Path(b.Name), flash)
}
