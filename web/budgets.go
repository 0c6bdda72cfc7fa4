package web

import (
	"cmp"
	"context"
	"fmt"

	"github.com/a-h/templ"

	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/queue/budget"
	"github.com/sluice-console/sluice/queue/gate"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/store"
	"github.com/sluice-console/sluice/views"
)

const (
	burnSteps       = 40
	budgetPageItems = 10 // of each list on a budget's page
)

func (s *Server) routeBudgets() {
	s.get("/budgets", s.showBudgets)
	s.post("/budgets", s.createBudget, s.showBudgets)
	s.get("/budgets/:name", s.showBudget)
	s.post("/budgets/:name/top-ups", s.topUpBudget, s.showBudget)
	s.post("/budgets/:name/adjustments", s.adjustBudget, s.showBudget)
	s.post("/budgets/:name/ceilings", s.changeCeilings, s.showBudget)
	s.post("/budgets/:name/on-exhausted", s.setOnExhausted, s.showBudget)
	s.post("/budgets/:name/team", s.setBudgetTeam, s.showBudget)
	s.get("/budgets/:name/close", s.showBudgetClosing)
	s.post("/budgets/:name/close", s.closeBudget, s.showBudgetClosing)
	s.get("/budgets/:name/ledger", s.showLedger)
	s.get("/budgets/:name/ledger.csv", s.exportLedger)
	s.get("/budgets/:name/costs", s.showCosts)
	s.get("/budgets/:name/costs.csv", s.exportCosts)

	s.panels[review.Budget] = s.budgetPanel
}

func (s *Server) showBudgets(v *visit) (err error) {
	page := views.Budgets{Cursor: v.QueryParam("cursor")}
	page.Page, err = s.q.Budgets.List(v.ctx, v.actor, store.Paging{Cursor: page.Cursor})
	if err != nil {
		return err
	}
	questions := review.Filter{Kinds: []review.KindName{review.Budget}, Paging: store.Paging{Limit: budgetPageItems}}
	page.Waiting, err = s.q.Reviews.List(v.ctx, v.actor, questions)
	if err != nil {
		return err
	}
	return v.render(views.BudgetsPage(page))
}

func (s *Server) createBudget(v *visit) error {
	ceiling, ceilingErr := v.amount("ceiling")
	runCeiling, runErr := v.amount("run_ceiling")
	if err := cmp.Or(ceilingErr, runErr); err != nil {
		return err
	}
	b, _, err := s.q.Budgets.Create(v.ctx, v.actor, budget.Request{
		Name:       v.field("name"),
		Ceiling:    ceiling,
		RunCeiling: runCeiling,
		Period:     budget.Period(v.field("period")),

		OnExhausted: budget.OnExhausted(v.field("on_exhausted")),
		Team:        v.field("team"),
	})
	if err != nil {
		return err
	}
	return v.redirect(budget.Path(b.Name), "The budget is ready. Agents can now name it at the gate.")
}

func (s *Server) showBudget(v *visit) (err error) {
	page := views.Budget{HoldsCursor: v.QueryParam("holds"), Correcting: v.QueryParam("correct")}
	page.Detail, err = s.q.Budgets.Get(v.ctx, v.actor, v.param("name"))
	if err != nil {
		return err
	}
	page.Burn, err = s.q.Budgets.Burn(v.ctx, v.actor, page.Name, v.frame.Now, burnSteps)
	if err != nil {
		return err
	}
	holds := gate.Filter{
		Budget:  page.Name,
		Holding: true,
		Oldest:  true,
		Paging:  store.Paging{Cursor: page.HoldsCursor, Limit: budgetPageItems},
	}
	page.Holds, err = s.q.Gate.List(v.ctx, v.actor, holds)
	if err != nil {
		return err
	}
	latest := budget.Span{NewestFirst: true, Paging: store.Paging{Limit: budgetPageItems}}
	ledger, err := s.q.Budgets.Ledger(v.ctx, v.actor, page.Name, latest)
	if err != nil {
		return err
	}
	page.Latest = ledger.Items
	page.Waiting, err = s.q.Budgets.Waiting(v.ctx, v.actor, page.Name, budgetPageItems)
	if err != nil {
		return err
	}
	page.Runs, err = s.q.Budgets.Runs(v.ctx, v.actor, page.Name)
	if err != nil {
		return err
	}
	return v.render(views.BudgetPage(page))
}

func (s *Server) topUpBudget(v *visit) error {
	a, err := v.adjustment()
	if err != nil {
		return err
	}
	request := budget.TopUpRequest{Key: a.Key, Amount: a.Amount, Reason: a.Reason, RunID: a.RunID}
	return v.recordInBudget(func(ctx context.Context) (budget.Receipt, error) {
		return s.q.Budgets.TopUp(ctx, v.actor, v.param("name"), request)
	})
}

func (s *Server) adjustBudget(v *visit) error {
	a, err := v.adjustment()
	if err != nil {
		return err
	}
	return v.recordInBudget(func(ctx context.Context) (budget.Receipt, error) {
		return s.q.Budgets.Adjust(ctx, v.actor, v.param("name"), a)
	})
}

// recordInBudget runs a top-up or an adjustment. If that names a run which the budget does not know, the person must
// first say that they mean it.
func (v *visit) recordInBudget(record func(context.Context) (budget.Receipt, error)) error {
	if v.field("new_run") == "" && v.field("run_id") != "" {
		rehearsal, _ := store.Rehearse(v.ctx)
		// A rehearsal that is refused has no warning. The real command then gives the refusal.
		if rehearsed, _ := record(rehearsal); rehearsed.Warning != "" {
			return problem.Field("run_id", "matches nothing: %s. If the run is new, say so below", rehearsed.Warning)
		}
	}
	return v.backToBudget(record(v.ctx))
}

func (v *visit) adjustment() (budget.Adjustment, error) {
	amount, err := v.amount("amount")
	if err != nil {
		return budget.Adjustment{}, err
	}
	if amount == nil {
		return budget.Adjustment{}, problem.Field("amount", "is required")
	}
	return budget.Adjustment{
		Key:    v.field("key"),
		Kind:   budget.Kind(v.field("kind")),
		Amount: *amount,
		Reason: v.field("reason"),
		RunID:  v.field("run_id"),
		Month:  v.field("month"),
	}, nil
}

func (v *visit) backToBudget(receipt budget.Receipt, err error) error {
	switch {
	case problem.Code(err) == "key_reused":
		return problem.New(problem.Conflict, "key_reused",
			"this form has already made a different record. To make a second one, send it again").At("key")
	case err != nil:
		return err
	case receipt.Entry == nil:
		v.ifUnchanged("This request was already sent.")
		return v.redirect(review.Path(receipt.ReviewID), "Sent. Nothing is recorded until another budget owner agrees.")
	}
	v.ifUnchanged("This form was already recorded. It is in the ledger once.")
	e := receipt.Entry
	page := budget.Path(v.param("name"))
	if e.Kind == budget.Closure {
		v.ifUnchanged("%s had closed the budget already.", e.By)
		return v.redirect(page, "The budget is closed.")
	}
	if e.Kind == budget.CeilingChange {
		return v.redirect(page, "Recorded the new ceilings.")
	}
	if e.IsLate() { // the budget's page would show no change
		page = views.Link(page+"/costs", "month", e.Month)
	}
	return v.redirect(page, fmt.Sprintf("Recorded a %s of %s.", e.Kind.Word(), e.Amount.Format(v.frame.Policy.Currency)))
}

func (s *Server) budgetPanel(v *visit, r review.Detail) (templ.Component, error) {
	detail, err := s.q.Budgets.Question(v.ctx, v.actor, r.ID)
	if err != nil {
		return nil, err
	}
	return views.BudgetPanel(views.BudgetQuestion{QuestionDetail: detail, Review: r.Review}), nil
}
