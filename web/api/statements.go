package api

import (
	"bytes"
	"fmt"
	"io"
	"mime"
	"mime/multipart"
	"time"

	"github.com/sluice-console/sluice/internal/exactjson"
	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/queue/gate"
)

func (a *API) routeStatements() {
	route(a, op{
		route:   "POST /statements/preview",
		id:      "preview-statement",
		tag:     gateTag,
		summary: "See what a vendor's statement would settle",
		detail: "The body is a CSV file, or a form with one. It changes nothing. " +
			"A mapping goes in the query, or in the form's field of that name.",
		accepts: []string{"text/csv", "multipart/form-data"},
	}, a.previewStatement)
	route(a, op{
		route:   "POST /statements",
		id:      "settle-statement",
		tag:     gateTag,
		summary: "Record the findings of a preview",
		detail:  "Each is checked again and has its own result. A repeat changes nothing.",
	}, a.settleStatement)
	route(a, op{
		route:   "POST /statements/mappings",
		id:      "remember-statement-mapping",
		tag:     gateTag,
		summary: "Remember how to read a vendor's statements",
		detail:  "Later previews that name the vendor use it. It replaces any earlier one, and a repeat changes nothing.",
	}, a.rememberMapping)
}

type statementQuery struct {
	Vendor        string    `query:"vendor" doc:"Touch no other vendor's actions."`
	CompleteUntil time.Time `query:"complete_until" doc:"The file lists all that the vendor applied up to then, so what it leaves out was not applied."`
	Mapping       string    `query:"mapping" doc:"How to read the file, as JSON in the shape of a preview's mapping."`
}

func (a *API) previewStatement(c *call, query statementQuery, body rawBody) (gate.Preview, error) {
	contentType := c.request.Header.Get("Content-Type")
	_, file, err := unwrapForm(contentType, body)
	if err != nil {
		return gate.Preview{}, err
	}
	statement := gate.Statement{File: file, Vendor: query.Vendor, CompleteUntil: query.CompleteUntil}
	inForm := formField(contentType, body, "mapping")
	if query.Mapping != "" && inForm != "" {
		return gate.Preview{}, problem.Field("mapping", "is in both the query and the form; send one of them")
	}
	if mapping := query.Mapping + inForm; mapping != "" {
		if err := exactjson.Decode([]byte(mapping), &statement.Mapping); err != nil {
			return gate.Preview{}, problem.Field("mapping", "cannot be read: %v", err)
		}
	}
	return a.q.Gate.PreviewStatement(c.ctx, c.actor, statement)
}

// formField reads a text field of what curl -F sends. It is empty for any other body.
func formField(contentType string, body []byte, name string) string {
	_, params, _ := mime.ParseMediaType(contentType)
	parts := multipart.NewReader(bytes.NewReader(body), params["boundary"])
	for {
		part, err := parts.NextPart()
		if err != nil {
			return ""
		}
		if part.FormName() == name && part.FileName() == "" {
			text, _ := io.ReadAll(part) // What is cut short fails as JSON.
			return string(text)
		}
	}
}

type vendorMapping struct {
	Vendor  string        `json:"vendor"`
	Mapping *gate.Mapping `json:"mapping" doc:"That of a preview. An empty one forgets the vendor's."`
}

func (a *API) rememberMapping(c *call, _ none, request vendorMapping) (vendorMapping, error) {
	if request.Mapping == nil {
		return vendorMapping{}, problem.Field("mapping", "is required")
	}
	err := a.q.Gate.RememberMapping(c.ctx, c.actor, request.Vendor, *request.Mapping)
	return request, err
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
