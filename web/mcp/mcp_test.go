package mcp_test

import (
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"golang.org/x/oauth2"

	"github.com/sluice-console/sluice/client"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/web/webtest"
)

// agent is the official client, connected with an agent's token.
type agent struct {
	*sdk.ClientSession
	t *testing.T
}

func connect(t *testing.T, s *webtest.Site, token string) agent {
	t.Helper()
	bearer := oauth2.NewClient(t.Context(), oauth2.StaticTokenSource(&oauth2.Token{AccessToken: token}))
	transport := &sdk.StreamableClientTransport{Endpoint: s.URL + "/mcp", HTTPClient: bearer}
	session, err := sdk.NewClient(&sdk.Implementation{Name: "test"}, nil).Connect(t.Context(), transport, nil)
	s.OK(err)
	t.Cleanup(func() { _ = session.Close() })
	return agent{session, t}
}

// call returns the text of a tool's result, which must hold each of wanted.
func (a agent) call(name, arguments string, wanted ...string) webtest.Response {
	a.t.Helper()
	result, err := a.CallTool(a.t.Context(), &sdk.CallToolParams{Name: name, Arguments: json.RawMessage(arguments)})
	if err != nil {
		a.t.Fatal(err)
	}
	answer := webtest.Response{Body: result.Content[0].(*sdk.TextContent).Text}
	if result.IsError != (answer.Field("code") != "") {
		a.t.Errorf("%s: isError is %t for %s", name, result.IsError, answer.Body)
	}
	for _, text := range wanted {
		if !strings.Contains(answer.Body, text) {
			a.t.Errorf("%s: no %s in %s", name, text, answer.Body)
		}
	}
	return answer
}

func TestAClientAsksWaitsAndGetsTheEditedAction(t *testing.T) {
	webtest.Each(t, func(t *testing.T, s *webtest.Site) {
		a := connect(t, s, s.MachineToken("agent", policy.Agent))
		dana := s.Person("dana", policy.Approver)
		const ask = `{"key": "k", "title": "Delete a record", "editable": true,
			"action": {"name": "record.delete", "args": {"record": 7301948265510937214}}}`
		id := a.call("request_approval", ask, `"approved":false`, `"state":"pending"`, "7301948265510937214").Field("id")
		a.call("request_approval", ask, id)
		a.call("wait_for_review", `{"id": "`+id+`", "wait": "1ms"}`, `"approved":false`, `"state":"pending"`)

		decided := make(chan error, 1)
		go func() {
			_, err := s.Reviews.Decide(t.Context(), dana, id, review.Ballot{
				Choice:   review.Approve,
				Revision: 1,
				Args:     []byte(`{"record":7301948265510937215}`),
			})
			decided <- err
		}()
		a.call("wait_for_review", `{"id": "`+id+`"}`, `"approved":true`, `"args":{"record":7301948265510937215}`,
			"changed the arguments")
		s.OK(<-decided)

		s.Advance(25 * time.Hour)
		a.call("wait_for_review", `{"id": "`+id+`"}`, `"approved":false`, "lapsed")
	})
}

func TestOnlyAnApprovalSaysToGoAhead(t *testing.T) {
	t.Parallel()
	s := webtest.SQLite(t)
	a := connect(t, s, s.MachineToken("agent", policy.Agent))
	dana := s.Person("dana", policy.Approver)
	for state, end := range map[string]func(id string){
		"rejected":  func(id string) { s.Decide(dana, id, review.Reject) },
		"answered":  func(id string) { s.Decide(dana, id, "later") },
		"expired":   func(string) { s.Advance(2 * time.Hour) },
		"cancelled": func(id string) { a.call("cancel_review", `{"id": "`+id+`"}`) },
	} {
		id := a.call("request_approval",
			`{"key": "`+state+`", "title": "t", "timeout": "1h", "choices": [{"id": "later"}]}`).Field("id")
		end(id)
		a.call("wait_for_review", `{"id": "`+id+`"}`, `"approved":false`, `"state":"`+state+`"`)
	}
}

func TestAdmissionsBudgetsAndRefusals(t *testing.T) {
	t.Parallel()
	s := webtest.SQLite(t)
	a := connect(t, s, s.MachineToken("agent", policy.Agent, "render.*"))
	admin := s.Client(s.PersonalToken(s.Person("olu", policy.Admin)))
	_, err := admin.CreateBudget(t.Context(), client.BudgetRequest{Name: "render", Ceiling: "40"})
	s.OK(err)
	other := s.AddProject("other")
	foreign := other.Submit(other.Agent("stranger"), review.Request{Key: "k"})

	a.call("request_admission", `{"key": "shots", "count": 40}`, `"granted":5`)
	a.call("read_budget", `{"name": "render"}`, `"available":"40.00"`, `"currency":"USD"`)
	a.call("read_budget", `{"name": "travel"}`, `"code":"not_found"`)
	a.call("wait_for_review", `{"id": "`+foreign.ID+`"}`, `"code":"not_found"`)
	a.call("wait_for_review", `{}`, "id is required")
	a.call("request_approval", `{"key": "k", "title": "t", "action": {"name": "invoice.pay"}}`, `"code":"forbidden"`)
	a.call("request_approval", `{"key": "k", "title": "t", "state": "approved"}`, "state is not a known field")
	a.call("request_approval", `{"key": "k", "title": "t", "action": {"name": "render.x", "args": {"a": 1, "a": 2}}}`,
		"duplicate key")
}

func TestTheToolsAreTheseAndNoneDecides(t *testing.T) {
	t.Parallel()
	s := webtest.SQLite(t)
	listed, err := connect(t, s, s.MachineToken("agent", policy.Agent)).ListTools(t.Context(), nil)
	s.OK(err)
	var names []string
	for _, tool := range listed.Tools {
		names = append(names, tool.Name)
		schema, _ := json.Marshal(tool.InputSchema)
		if strings.Contains(string(schema), "$ref") || !strings.Contains(string(schema), `"required"`) {
			t.Errorf("%s has the schema %s", tool.Name, schema)
		}
	}
	want := []string{"cancel_review", "read_budget", "request_admission", "request_approval", "wait_for_review"}
	if !slices.Equal(names, want) {
		t.Errorf("the tools are %v", names)
	}
}

func TestAnOlderClientNeedsNoSession(t *testing.T) {
	t.Parallel()
	s := webtest.SQLite(t)
	caller := s.WithToken(s.MachineToken("agent", policy.Agent))
	caller.Header.Set("Accept", "application/json, text/event-stream")
	const initialize = `{"jsonrpc": "2.0", "id": 1, "method": "initialize",
		"params": {"protocolVersion": "2025-03-26", "capabilities": {}, "clientInfo": {"name": "old", "version": "1"}}}`
	caller.Post("/mcp", initialize).Want(http.StatusOK, `"protocolVersion":"2025-03-26"`)
	const ask = `{"jsonrpc": "2.0", "id": 2, "method": "tools/call",
		"params": {"name": "request_approval", "arguments": {"key": "k", "title": "t", "metadata": 7301948265510937214}}}`
	caller.Post("/mcp", ask).Want(http.StatusOK, `"metadata":7301948265510937214`)
	caller.Get("/mcp").Want(http.StatusMethodNotAllowed)
	s.OK(s.Accounts.RevokeToken(t.Context(), s.Local(), "agent"))
	caller.Post("/mcp", `{"jsonrpc": "2.0", "id": 3, "method": "tools/list"}`).Want(http.StatusUnauthorized)
}
