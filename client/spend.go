package client

import (
	"context"
	"net/http"
	"net/url"
	"strings"
)

// SpendFilter picks part of a project's spend, and says how to add it up. An empty name picks all.
type SpendFilter struct {
	From, To              string   // months such as 2027-01, both included; the last twelve by default
	By                    []string // any of month, budget, agent, vendor and run; all of them by default
	Budget, Agent, Vendor string
}

// SpendLine is what was spent under some names. Only those that it was added up by are set.
type SpendLine struct {
	Month  string `json:"month"`
	Budget string `json:"budget"`
	Agent  string `json:"agent"`
	Vendor string `json:"vendor"`
	RunID  string `json:"run_id"`
	Spent  Money  `json:"spent"`
}

// Spend is what a project's budgets have spent in some months.
type Spend struct {
	From    string      `json:"from"`
	To      string      `json:"to"`
	Spent   Money       `json:"spent"`   // the sum of the lines
	Lines   []SpendLine `json:"items"`   // in order of month, and then dearest first
	Partial bool        `json:"partial"` // there was too much to add up, so the earliest spend is left out
}

// Spend adds up what all the budgets have spent.
func (c *Client) Spend(ctx context.Context, f SpendFilter) (Spend, error) {
	return call[Spend](ctx, c, request{method: http.MethodGet, path: "/spend", query: url.Values{
		"from":   {f.From},
		"to":     {f.To},
		"by":     {strings.Join(f.By, ",")},
		"budget": {f.Budget},
		"agent":  {f.Agent},
		"vendor": {f.Vendor},
	}})
}
