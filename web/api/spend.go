package api

import (
	"github.com/sluice-console/sluice/internal/money"
	"github.com/sluice-console/sluice/queue/spend"
)

func (a *API) routeSpend() {
	route(a, op{
		route:    "GET /spend",
		id:       "read-spend",
		tag:      "Budgets",
		summary:  "Read what all budgets have spent, by month, budget, agent, vendor and run",
		detail:   "With format=csv or Accept: text/csv, it comes as a file.",
		produces: []string{"application/json", "text/csv"},
	}, a.readSpend)
}

type spendQuery struct {
	From   string `query:"from" doc:"A month such as 2027-01. By default, eleven months before to."`
	To     string `query:"to" doc:"A month, which is included. This month by default."`
	By     string `query:"by" doc:"Any of month, budget, agent, vendor and run, with commas between. All by default."`
	Budget string `query:"budget"`
	Agent  string `query:"agent"`
	Vendor string `query:"vendor"`
	Format string `query:"format" enum:"json,csv"`
}

type spendReport struct {
	From    string       `json:"from"`
	To      string       `json:"to"`
	Spent   money.Amount `json:"spent" doc:"The sum of the items."`
	Items   []spend.Line `json:"items" doc:"In order of month, and then dearest first."`
	Partial bool         `json:"partial,omitempty" doc:"There are more than 200,000 lines to add up, and the earliest are left out."`
}

func (a *API) readSpend(c *call, query spendQuery, _ none) (any, error) {
	filter := spend.Filter{From: query.From, To: query.To, Budget: query.Budget, Agent: query.Agent, Vendor: query.Vendor}
	report, err := a.q.Spend.Report(c.ctx, c.actor, filter, spend.ParseDimensions(query.By)...)
	if err != nil {
		return nil, err
	}
	if !c.wantsCSV(query.Format) {
		return spendReport{report.From, report.To, spend.Total(report.Lines), report.Lines, report.Partial}, nil
	}
	file, err := report.CSV()
	return csvDownload(report.Filename(), file), err
}
