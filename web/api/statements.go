package api

import (
	"fmt"
	"time"

	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/queue/gate"
)

func (a *API) routeStatements() {
	route(a, op{
		route:   "POST /statements/preview",
		id:      "preview-statement",
		tag:     gateTag,
		summary: "See what a vendor's statement would settle",
		detail:  "The body is a CSV file, or a form with one. It changes nothing.",
		accepts: []string{"text/csv", "multipart/form-data"},
	}, a.previewStatement)
	route(a, op{
		route:   "POST /statements",
		id:      "settle-statement",
		tag:     gateTag,
		summary: "Record the findings of a preview",
		detail:  "Each is checked again and has its own result. A repeat changes nothing.",
	}, a.settleStatement)
}

type statementQuery struct {
	Vendor        string    `query:"vendor" doc:"Touch no other vendor's actions."`
	CompleteUntil time.Time `query:"complete_until" doc:"The file lists all that the vendor applied up to then, so what it leaves out was not applied."`
}

func (a *API) previewStatement(c *call, query statementQuery, body rawBody) (gate.Preview, error) {
	_, file, err := unwrapForm(c.request.Header.Get("Content-Type"), body)
	if err != nil {
		return gate.Preview{}, err
	}
	return a.q.Gate.PreviewStatement(c.ctx, c.actor, gate.Statement{
		File:          file,
		Vendor:        query.Vendor,
		CompleteUntil: query.CompleteUntil,
	})
}

type statementFinding struct {
	Applied *bool `json:"applied"`
	gate.Proposal
}

type settleStatementRequest struct {
	Note     string             `json:"note"`
	Findings []statementFinding `json:"findings" doc:"Those of the preview, as they are."`
}

func (a *API) settleStatement(c *call, _ none, request settleStatementRequest) (list[gate.Outcome], error) {
	settlements := make([]gate.Settlement, len(request.Findings))
	for i, finding := range request.Findings {
		if finding.Applied == nil {
			return list[gate.Outcome]{}, problem.Field(fmt.Sprintf("findings[%d].applied", i), "is required: true or false")
		}
		settlements[i] = finding.Settlement
		settlements[i].Applied = *finding.Applied
	}
	outcomes, err := a.q.Gate.SettleMany(c.ctx, c.actor, request.Note, settlements)
	if err != nil {
		return list[gate.Outcome]{}, err
	}
	return whole(outcomes), nil
}
