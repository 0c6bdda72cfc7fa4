package api

import (
	"net/http"
	"strings"

	"github.com/sluice-console/sluice/internal/address"
	"github.com/sluice-console/sluice/queue/budget"
	"github.com/sluice-console/sluice/queue/review"
)

func (a *API) routeBudgets() {
	const tag = "Budgets"
	recordsOrAsks := []int{http.StatusCreated, http.StatusAccepted}
	route(a, op{
		route:    "POST /budgets",
		id:       "create-budget",
		tag:      tag,
		summary:  "Create a budget",
		statuses: creates,
		detail:   "The same name and ceilings again is the same budget (200).",
	}, a.createBudget)
	route(a, op{route: "GET /budgets", id: "list-budgets", tag: tag, summary: "List budgets"}, a.listBudgets)
	route(a, op{route: "GET /budgets/{name}", id: "get-budget", tag: tag, summary: "Read a budget"}, a.getBudget)
	route(a, op{
		route:    "POST /budgets/{name}/top-ups",
		id:       "top-up-budget",
		tag:      tag,
		summary:  "Authorize more money, or ask for it",
		statuses: recordsOrAsks,
		detail: "From an owner it is an authorization (201). " +
			"From anyone else, or past the policy's top_up_limit, it is a review in the queue (202).",
	}, a.topUpBudget)
	route(a, op{
		route:    "POST /budgets/{name}/adjustments",
		id:       "adjust-budget",
		tag:      tag,
		summary:  "Record a refund, a charge or a reduction",
		statuses: recordsOrAsks,
		detail:   "A refund past the policy's top_up_limit waits for a second owner (202).",
	}, a.adjustBudget)
	route(a, op{
		route:    "POST /budgets/{name}/ceilings",
		id:       "change-ceilings",
		tag:      tag,
		summary:  "Change a budget's ceilings, from now or from next month",
		statuses: recordsOrAsks,
		detail:   "A raise past the policy's top_up_limit waits for a second owner to approve its review (202).",
	}, a.changeCeilings)
	a.routeOnExhausted(tag)
	route(a, op{
		route:    "POST /budgets/{name}/close",
		id:       "close-budget",
		tag:      tag,
		summary:  "Close a budget for good",
		statuses: recordsOrAsks,
		detail: "The gate then refuses new calls with 409 budget_closed, and still takes results. " +
			"If the policy has a top_up_limit, closing waits for a second owner to approve its review (202).",
	}, a.closeBudget)
	a.routeBudgetTeam(tag)
	route(a, op{
		route:    "GET /budgets/{name}/ledger",
		id:       "read-ledger",
		tag:      tag,
		summary:  "Read the ledger, with opening and closing balances",
		detail:   "With format=csv or Accept: text/csv, the whole span comes as one file.",
		produces: []string{"application/json", "text/csv"},
	}, a.readLedger)
	route(a, op{
		route:    "GET /budgets/{name}/costs",
		id:       "read-costs",
		tag:      tag,
		summary:  "Read what a month cost, by vendor and run",
		detail:   "A budget with no months gives all its costs. With format=csv or Accept: text/csv, they come as a file.",
		produces: []string{"application/json", "text/csv"},
	}, a.readCosts)
}

// ByBudget is the {name} of a budget's path.
type ByBudget struct {
	Name string `path:"name"`
}

func (a *API) createBudget(c *call, _ none, request budget.Request) (budget.Document, error) {
	detail, created, err := a.q.Budgets.Create(c.ctx, c.actor, request)
	c.createdIf(created)
	if err != nil {
		return budget.Document{}, err
	}
	return detail.Document(a.q.PublicURL), nil
}

func (a *API) listBudgets(c *call, query Paged, _ none) (list[budget.Document], error) {
	page, err := a.q.Budgets.List(c.ctx, c.actor, query.paging())
	if err != nil {
		return list[budget.Document]{}, err
	}
	return listOf(page, func(s budget.Summary) budget.Document { return s.Document(a.q.PublicURL) }), nil
}

func (a *API) getBudget(c *call, p ByBudget, _ none) (budget.Document, error) {
	detail, err := a.q.Budgets.Get(c.ctx, c.actor, p.Name)
	if err != nil {
		return budget.Document{}, err
	}
	return detail.Document(a.q.PublicURL), nil
}

type budgetReceipt struct {
	State         string        `json:"state" enum:"authorized,pending,declined"`
	Authorization *budget.Entry `json:"authorization,omitempty"`
	ReviewID      string        `json:"review_id,omitempty" doc:"Where an owner decides, or did."`
	URL           string        `json:"url" doc:"Of that review, or else of the budget."`
	Warning       string        `json:"warning,omitempty" doc:"Set if run_id names a run that has not used the budget. A repeat has none."`
}

func (a *API) answerReceipt(c *call, name string, receipt budget.Receipt) budgetReceipt {
	answer := budgetReceipt{
		State:    "declined",
		ReviewID: receipt.ReviewID,
		URL:      a.q.PublicURL + review.Path(receipt.ReviewID),
	}
	switch {
	case receipt.Entry != nil:
		answer = budgetReceipt{
			State:         "authorized",
			Authorization: receipt.Entry,
			ReviewID:      receipt.Entry.ReviewID,
			URL:           address.InProject(a.q.PublicURL+budget.Path(name), c.actor.Project),
		}
		c.createdIf(receipt.Created)
	case receipt.Pending:
		answer.State = "pending"
		c.status = http.StatusAccepted
	}
	answer.Warning = receipt.Warning
	return answer
}

func (a *API) topUpBudget(c *call, p ByBudget, request budget.TopUpRequest) (budgetReceipt, error) {
	if err := c.fillKey(&request.Key); err != nil {
		return budgetReceipt{}, err
	}
	receipt, err := a.q.Budgets.TopUp(c.ctx, c.actor, p.Name, request)
	if err != nil {
		return budgetReceipt{}, err
	}
	return a.answerReceipt(c, p.Name, receipt), nil
}

func (a *API) adjustBudget(c *call, p ByBudget, request budget.Adjustment) (budgetReceipt, error) {
	if err := c.fillKey(&request.Key); err != nil {
		return budgetReceipt{}, err
	}
	receipt, err := a.q.Budgets.Adjust(c.ctx, c.actor, p.Name, request)
	if err != nil {
		return budgetReceipt{}, err
	}
	return a.answerReceipt(c, p.Name, receipt), nil
}

func (a *API) changeCeilings(c *call, p ByBudget, request budget.CeilingsRequest) (budgetReceipt, error) {
	if err := c.fillKey(&request.Key); err != nil {
		return budgetReceipt{}, err
	}
	receipt, err := a.q.Budgets.ChangeCeilings(c.ctx, c.actor, p.Name, request)
	if err != nil {
		return budgetReceipt{}, err
	}
	return a.answerReceipt(c, p.Name, receipt), nil
}

func (a *API) closeBudget(c *call, p ByBudget, request budget.CloseRequest) (budgetReceipt, error) {
	if err := c.fillKey(&request.Key); err != nil {
		return budgetReceipt{}, err
	}
	receipt, err := a.q.Budgets.Close(c.ctx, c.actor, p.Name, request)
	if err != nil {
		return budgetReceipt{}, err
	}
	return a.answerReceipt(c, p.Name, receipt), nil
}

type ledgerQuery struct {
	ByBudget
	From   string `query:"from" doc:"A time, or a date in UTC."`
	To     string `query:"to" doc:"A time, which is not included, or a date, which is."`
	Month  string `query:"month" doc:"Such as 2027-01, instead of from and to: the entries that count in that month, whenever they were written."`
	Format string `query:"format" enum:"json,csv"`
	Paged
}

type ledgerPage struct {
	Opening budget.Figures `json:"opening" doc:"Of the whole span, on every page."`
	Closing budget.Figures `json:"closing"`
	Items   []budget.Entry `json:"items"`
	Next    *string        `json:"next" doc:"The cursor of the next page, or null on the last."`
	Months  []ledgerMonth  `json:"months" doc:"Each month starts afresh, so reconcile each one's entries with its own balances."`
}

type ledgerMonth struct {
	Month   string         `json:"month,omitempty"`
	Opening budget.Figures `json:"opening"`
	Closing budget.Figures `json:"closing"`
}

func (a *API) readLedger(c *call, query ledgerQuery, _ none) (any, error) {
	span, err := budget.ParseSpan(query.From, query.To)
	if err != nil {
		return nil, err
	}
	span.Month = query.Month
	if c.wantsCSV(query.Format) {
		file, err := a.q.Budgets.Export(c.ctx, c.actor, query.Name, span)
		return csvDownload(budget.Filename(query.Name, query.Month, "ledger"), file), err
	}
	span.Paging = query.paging()
	span.ByMonth = true
	ledger, err := a.q.Budgets.Ledger(c.ctx, c.actor, query.Name, span)
	if err != nil {
		return nil, err
	}
	page := listOf(ledger.Page, func(entry budget.Entry) budget.Entry { return entry })
	months := make([]ledgerMonth, len(ledger.Months))
	for i, month := range ledger.Months {
		months[i] = ledgerMonth{month.Month, month.Opening.Figures(), month.Closing.Figures()}
	}
	return ledgerPage{ledger.Opening.Figures(), ledger.Closing.Figures(), page.Items, page.Next, months}, nil
}

func csvDownload(filename string, content []byte) download {
	return download{mediaType: "text/csv; charset=utf-8", filename: filename, content: content}
}

func (c *call) wantsCSV(format string) bool {
	return format == "csv" || (format == "" && strings.Contains(c.request.Header.Get("Accept"), "text/csv"))
}

type costsQuery struct {
	ByBudget
	Month  string `query:"month" doc:"Such as 2027-01. This month by default."`
	Format string `query:"format" enum:"json,csv"`
}

type budgetCosts struct {
	budget.Figures
	Month   string        `json:"month,omitempty"`
	Items   []budget.Cost `json:"items" doc:"One for each vendor and run, dearest first."`
	Partial bool          `json:"partial,omitempty" doc:"There are more than 200,000 items, and the rest are left out."`
}

func (a *API) readCosts(c *call, query costsQuery, _ none) (any, error) {
	costs, err := a.q.Budgets.Costs(c.ctx, c.actor, query.Name, query.Month)
	if err != nil {
		return nil, err
	}
	if !c.wantsCSV(query.Format) {
		return budgetCosts{costs.Figures(), costs.Month, costs.Lines, costs.Partial}, nil
	}
	file, err := costs.CSV()
	return csvDownload(budget.Filename(costs.Name, costs.Month, "costs"), file), err
}
