package web_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"

	"github.com/sluice-console/sluice/client"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/web/webtest"
)

// gated starts a worker, which may wait at the gate.
func gated(t *testing.T, agent *client.Client, request client.ActionRequest, work func(context.Context) (client.Result, error)) <-chan error {
	ended := make(chan error, 1)
	go func() {
		_, err := agent.Gate(t.Context(), request, work)
		ended <- err
	}()
	return ended
}

func TestAnOwnerTopsUpAnExhaustedRunAndItsWorkerGoesOn(t *testing.T) {
	webtest.Each(t, func(t *testing.T, s *webtest.Site) {
		b, agent := s.Browser(s.Person("dana", policy.BudgetOwner)), s.Client(s.MachineToken("shot-agent", policy.Agent))
		inspect := inspectOnce(s, b)
		b.Open("/budgets")
		inspect("budgets-empty")
		b.Fill("[name=name]", "render")
		b.Fill("[name=ceiling]", "120")
		b.Fill("[name=run_ceiling]", "40")
		b.Follow("Create the budget")

		take := func(n int) client.ActionRequest {
			return client.ActionRequest{Key: fmt.Sprint("shot-12/take-", n), RunID: "ep004/shot-12", Action: client.Action{Name: "shot.render", Args: n}, Vendor: "acme", Budget: "render", Cost: "18", Blocks: 6}
		}
		render := func(context.Context) (client.Result, error) {
			s.Advance(40 * time.Second)
			return client.Result{Cost: "17.25", Outputs: []client.Output{{Label: "Candidate", URL: "https://example.org/take.mp4", Checks: map[string]bool{"identity": false, "length": true}}}}, nil
		}
		for n := range 2 {
			s.OK(<-gated(t, agent, take(n+1), render))
		}
		b.Open("/budgets")
		worker := gated(t, agent, take(3), render)
		b.Sees(".notice", "Run ep004/shot-12 is out of budget")
		s.Advance(4 * time.Minute)
		inspect("budgets")
		b.Follow("Decide")
		b.Sees(".review", "Adding $12.50 lets that one call through")
		b.Sees(".review", "identity failed · length passed")
		inspect("budget-review")
		b.Fill("[name=amount]", "20")
		b.Fill("[name=note]", "One more take")
		b.Follow("Add budget")
		s.OK(<-worker)

		_, err := agent.Begin(t.Context(), client.ActionRequest{Key: "shot-13/take-1", RunID: "ep004/shot-13", Action: client.Action{Name: "shot.render"}, Budget: "render", Cost: "18"})
		s.OK(err)
		s.Advance(3 * time.Minute)
		b.Open("/budgets/render")
		b.Sees("#budget-balance", "$51.75")
		b.Sees("#budget-holds tbody tr", "shot-agent")
		b.Sees("#budget-holds tbody tr", "3 min ago")
		b.Sees("li", "Top-up by dana for run ep004/shot-12")
		inspect("budget")
		b.Follow("The whole ledger")
		inspect("ledger")
		b.Open("/runs/ep004%2Fshot-12")
		b.Sees("li", "waited 4 min for a person")
		inspect("run")
	})
}

// inspectOnce looks at pages on SQLite only, since the database makes no difference to how they look.
func inspectOnce(s *webtest.Site, b *webtest.Browser) func(name string) {
	if s.Database.Options.PostgresURL != "" {
		return func(string) {}
	}
	return b.Inspect
}

func TestAnOperatorResolvesAPaymentWhoseReplyWasLost(t *testing.T) {
	webtest.Each(t, func(t *testing.T, s *webtest.Site) {
		admin, agent := s.Person("dana", policy.Admin), s.Client(s.MachineToken("invoice-agent", policy.Agent))
		_, err := s.Client(s.PersonalToken(admin)).CreateBudget(t.Context(), client.BudgetRequest{Name: "payments", Ceiling: "5000"})
		s.OK(err)
		action := client.Action{Name: "invoice.pay", Args: map[string]any{"invoice": 1042, "to": "Northlight Render", "amount": "1250.00"}}
		approval, err := agent.Submit(t.Context(), client.ReviewRequest{Key: "inv-1042", Title: "Pay invoice 1042", Action: &action, RunID: "inv-1042", Irreversibility: client.Irreversible})
		s.OK(err)
		s.Decide(admin, approval.ID, "approve")
		b := s.Browser(s.Person("omar", policy.Operator))
		inspect := inspectOnce(s, b)
		b.Open("/outcomes")

		var transfers atomic.Int64
		request := client.ActionRequest{Key: "inv-1042/pay", Action: action, RunID: "inv-1042", ReviewID: approval.ID, Vendor: "bank", Budget: "payments", Cost: "1250", Blocks: 3}
		transfer := func(context.Context) (client.Result, error) {
			transfers.Add(1)
			return client.Result{}, errors.New("the connection closed before the bank replied")
		}
		if err := <-gated(t, agent, request, transfer); !errors.Is(err, client.ErrUnknown) {
			t.Fatal(err)
		}
		worker := gated(t, agent, request, transfer)
		b.Sees("tr", "Needs an operator")
		inspect("outcomes")
		b.Open("/reviews/" + approval.ID)
		b.Sees(".review", "At the gate: Unknown")
		b.Open("/")
		b.Sees(".review", "the connection closed before the bank replied")
		inspect("outcome-review")
		b.Follow("The action’s own page")
		b.Sees("form", "“It was not applied” is not offered yet")
		s.Advance(2 * time.Minute)
		b.Follow("Look again")
		b.Sees("form", "The hold is released")
		inspect("action")

		b.Click("label", "The hold becomes spend, and the agent does not call again")
		b.Follow("Record the outcome")
		b.Sees("[role=alert]", "Note is required")
		b.Fill("[name=note]", "Transfer 881 is on the bank's statement")
		b.Follow("Record the outcome")
		b.Sees("[role=status]", "Recorded as applied")
		if s.OK(<-worker); transfers.Load() != 1 {
			t.Errorf("the bank was called %d times", transfers.Load())
		}
		b.Open("/reviews/" + approval.ID)
		b.Sees(".review", "At the gate: Succeeded")
		b.Open("/budgets/payments")
		b.Sees("#budget-balance", "$3,750.00")
	})
}

func TestAnOutageIsHaltedAndSettledFromAStatement(t *testing.T) {
	t.Parallel()
	s := webtest.SQLite(t)
	admin, agent := s.Person("dana", policy.Admin), s.Client(s.MachineToken("shot-agent", policy.Agent))
	_, err := s.Client(s.PersonalToken(admin)).CreateBudget(t.Context(), client.BudgetRequest{Name: "render", Ceiling: "100"})
	s.OK(err)
	var last client.Grant
	for n := range 6 {
		last, err = agent.Begin(t.Context(), client.ActionRequest{Key: fmt.Sprint("shot-", n), Action: client.Action{Name: "shot.render", Args: n}, Vendor: "acme", Budget: "render", Cost: "1.25"})
		s.OK(err)
	}
	s.Advance(2 * time.Minute)

	b := s.Browser(admin)
	b.Open("/outcomes?vendor=acme")
	_, err = agent.ReportResult(t.Context(), last, client.Succeeded, client.Result{})
	s.OK(err)
	b.Sees("#outcome-"+last.ID, "Succeeded") // the row stays where it was
	b.Follow("Settle from its statement")
	b.Inspect("statement")
	file := filepath.Join(t.TempDir(), "statement.csv")
	s.OK(os.WriteFile(file, []byte("\ufeffAcme Render\r\n\r\nKey;Status;Amount;ID\r\nshot-0;Paid;1,20;tx1\r\nshot-1;Paid;1,40;tx2\r\nshot-2;Failed;;\r\nshot-3;Processing;;\r\n"), 0o600))
	b.Attach("[name=file]", file)
	b.Fill("[name=complete_until]", "2027-01-05T09:02")
	b.Follow("Preview")
	b.Sees("tr", "says neither applied nor not applied")
	b.Inspect("statement-preview")
	b.Fill("[name=note]", "Acme, 5 January")
	b.Follow("Settle 4 outcomes")
	b.Sees("[role=status]", "Settled 4 of 4")
	b.Sees("[data-count=outcomes]", "1")

	b.Follow("Halts and breakers")
	b.Fill("[name=scope]", "vendor")
	b.Fill("[name=reason]", "Their status page is red")
	halt := func() { b.Loads(func() { b.Click("button.danger", "Halt") }) }
	halt()
	b.Sees("[role=alert]", "say which vendor")
	b.Fill("[name=target]", "acme")
	halt()
	b.Inspect("halts")
	b.Follow("Let calls through now")
	next := client.ActionRequest{Key: "next", Action: client.Action{Name: "shot.render"}, Vendor: "acme"}
	if _, err := agent.Begin(t.Context(), next); client.Code(err) != "halted" {
		t.Errorf("under the halt: %v", err)
	}
	b.Follow("Lift the halt")
	_, err = agent.Begin(t.Context(), next)
	s.OK(err)
}
