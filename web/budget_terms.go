package web

import (
	"cmp"

	"github.com/sluice-console/sluice/queue/budget"
	"github.com/sluice-console/sluice/store"
	"github.com/sluice-console/sluice/views"
)

func (s *Server) changeCeilings(v *visit) error {
	ceiling, ceilingErr := v.amount("ceiling")
	runCeiling, runErr := v.amount("run_ceiling")
	if err := cmp.Or(ceilingErr, runErr); err != nil {
		return err
	}
	return v.backToBudget(s.q.Budgets.ChangeCeilings(v.ctx, v.actor, v.param("name"), budget.CeilingsRequest{
		Key:        v.field("key"),
		Ceiling:    ceiling,
		RunCeiling: runCeiling,
		From:       v.field("from"),
		Reason:     v.field("reason"),
	}))
}

func (s *Server) setOnExhausted(v *visit) error {
	b, err := s.q.Budgets.SetOnExhausted(v.ctx, v.actor, v.param("name"), budget.OnExhausted(v.field("on_exhausted")))
	if err != nil {
		return err
	}
	v.ifUnchanged("That was the choice already.")
	if b.OnExhausted() == budget.RefuseRun {
		return v.redirect(budget.Path(b.Name), "A run that reaches its ceiling is now refused, and nobody is asked.")
	}
	return v.redirect(budget.Path(b.Name), "An owner is now asked when a run reaches its ceiling.")
}

func (s *Server) showBudgetClosing(v *visit) error {
	detail, err := s.q.Budgets.Get(v.ctx, v.actor, v.param("name"))
	if err != nil {
		return err
	}
	waiting, err := s.q.Budgets.Waiting(v.ctx, v.actor, detail.Name, 1)
	if err != nil {
		return err
	}
	page := views.BudgetClosing{Detail: detail, Waiting: len(waiting.Items) > 0}
	if detail.IsOwner(v.actor) && !detail.IsClosed() {
		rehearsal, _ := store.Rehearse(v.ctx)
		page.Rehearsed, err = s.q.Budgets.Close(rehearsal, v.actor, detail.Name, budget.CloseRequest{Reason: "a rehearsal"})
		if err != nil {
			return err
		}
	}
	return v.render(views.BudgetClosingPage(page))
}

func (s *Server) closeBudget(v *visit) error {
	request := budget.CloseRequest{Reason: v.field("reason")}
	return v.backToBudget(s.q.Budgets.Close(v.ctx, v.actor, v.param("name"), request))
}
