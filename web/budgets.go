package web

import (
	"cmp"
	"fmt"
	"slices"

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
	s.get("/budgets/:name/ledger", s.showLedger)
	s.get("/budgets/:name/ledger.csv", s.exportLedger)
	s.get("/budgets/:name/costs", s.showCosts)
	s.get("/budgets/:name/costs.csv", s.exportCosts)

	s.panels[review.Budget] = s.budgetPanel
}

func (s *Server) showBudgets(v *visit) (err error) {
	page := views.Budgets{Cursor: v.QueryParam("cursor")}
	if page.Page, err = s.q.Budgets.List(v.ctx, v.actor, store.Paging{Cursor: page.Cursor}); err != nil {
		return err
	}
	if page.Waiting, err = s.budgetQuestions(v, budgetPageItems); err != nil {
		return err
	}
	return v.render(views.BudgetsPage(page))
}

func (s *Server) budgetQuestions(v *visit, limit int) (store.Page[review.Review], error) {
	return s.q.Reviews.List(v.ctx, v.actor, review.Filter{Kinds: []review.KindName{review.Budget}, Paging: store.Paging{Limit: limit}})
}

func (s *Server) createBudget(v *visit) error {
	ceiling, ceilingErr := v.amount("ceiling")
	runCeiling, runErr := v.amount("run_ceiling")
	if err := cmp.Or(ceilingErr, runErr); err != nil {
		return err
	}
	b, _, err := s.q.Budgets.Create(v.ctx, v.actor, budget.Request{Name: v.field("name"), Ceiling: ceiling, RunCeiling: runCeiling, Period: budget.Period(v.field("period"))})
	if err != nil {
		return err
	}
	return v.redirect(budget.Path(b.Name), "The budget is ready for agents to name at the gate.")
}

func (s *Server) showBudget(v *visit) (err error) {
	page := views.Budget{HoldsCursor: v.QueryParam("holds"), Correcting: v.QueryParam("correct")}
	if page.Detail, err = s.q.Budgets.Get(v.ctx, v.actor, v.param("name")); err != nil {
		return err
	}
	if page.Burn, err = page.Budget.Burn(v.read(), v.frame.Now, burnSteps); err != nil {
		return err
	}
	holds := gate.Filter{Budget: page.Name, Holding: true, Oldest: true, Paging: store.Paging{Cursor: page.HoldsCursor, Limit: budgetPageItems}}
	if page.Holds, err = s.q.Gate.List(v.ctx, v.actor, holds); err != nil {
		return err
	}
	ledger, ledgerErr := s.q.Budgets.Ledger(v.ctx, v.actor, page.Name, budget.Span{NewestFirst: true, Paging: store.Paging{Limit: budgetPageItems}})
	waiting, waitingErr := s.budgetQuestions(v, store.DefaultLimit)
	if err := cmp.Or(ledgerErr, waitingErr); err != nil {
		return err
	}
	page.Latest, page.Waiting = ledger.Items, slices.DeleteFunc(waiting.Items, func(r review.Review) bool { return r.About != page.Name })
	page.Waiting = page.Waiting[:min(len(page.Waiting), budgetPageItems)]
	return v.render(views.BudgetPage(page))
}

func (s *Server) topUpBudget(v *visit) error {
	a, err := v.adjustment()
	if err != nil {
		return err
	}
	return v.backToBudget(s.q.Budgets.TopUp(v.ctx, v.actor, v.param("name"), budget.TopUpRequest{Key: a.Key, Amount: a.Amount, Reason: a.Reason, RunID: a.RunID}))
}

func (s *Server) adjustBudget(v *visit) error {
	a, err := v.adjustment()
	if err != nil {
		return err
	}
	return v.backToBudget(s.q.Budgets.Adjust(v.ctx, v.actor, v.param("name"), a))
}

func (v *visit) adjustment() (budget.Adjustment, error) {
	amount, err := v.amount("amount")
	if amount == nil {
		return budget.Adjustment{}, cmp.Or[error](err, problem.Field("amount", "is required"))
	}
	return budget.Adjustment{Key: v.field("key"), Kind: budget.Kind(v.field("kind")), Amount: *amount, Reason: v.field("reason"), RunID: v.field("run_id"), Month: v.field("month")}, nil
}

func (v *visit) backToBudget(receipt budget.Receipt, err error) error {
	switch {
	case problem.Code(err) == "key_reused":
		return problem.New(problem.Conflict, "key_reused", "this form has already made a different record; send it again to make a second one").At("key")
	case err != nil:
		return err
	case receipt.Entry == nil:
		return v.redirect(review.Path(receipt.ReviewID), "Nothing is recorded until another person, a budget owner, agrees.")
	}
	e := receipt.Entry
	page := budget.Path(v.param("name"))
	if e.IsLate() { // the budget's page would show no change
		page = views.Link(page+"/costs", "month", e.Month)
	}
	return v.redirect(page, fmt.Sprintf("Recorded a %s of %s.", e.Kind.Word(), e.Amount.Format(v.frame.Policy.Currency)))
}

func (s *Server) budgetPanel(v *visit, r review.Detail) (_ templ.Component, err error) {
	var q views.BudgetQuestion
	if q.Question, err = budget.FindQuestion(v.read(), r.Project, r.ID); err != nil {
		return nil, err
	}
	b, err := s.q.Budgets.Get(v.ctx, v.actor, q.Scope.Budget)
	if err != nil {
		return nil, err
	}
	if q.Balance, err = b.BalanceOf(v.read(), q.Scope); err != nil {
		return nil, err
	}
	if q.Scope.RunID != "" {
		q.Own = &b.Balance
	}
	q.SecondOwner, err = s.q.Budgets.NeedsSecondOwner(v.read(), b.Budget, q.Least(q.Balance), v.frame.Now)
	return views.BudgetPanel(q), err
}
