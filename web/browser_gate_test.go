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
func gated(
	t *testing.T, agent *client.Client, request client.ActionRequest, work func(context.Context) (client.Result, error),
) <-chan error {
	ended := make(chan error, 1)
	go func() {
		_, err := agent.Gate(t.Context(), request, work)
		ended <- err
	}()
	return ended
}

// typeInto tabs to the field with the label, and types. Tabbing selects what an input held, so the text replaces that.
func typeInto(b *webtest.Browser, label, text string) {
	b.TabTo(label)
	b.Press(text)
}

// unfold opens the details with the summary.
func unfold(b *webtest.Browser, summary string) { typeInto(b, summary, webtest.Enter) }

func TestAnOwnerTopsUpAnExhaustedRunAndItsWorkerGoesOn(t *testing.T) {
	webtest.Each(t, func(t *testing.T, s *webtest.Site) {
		dana := s.Person("dana", policy.BudgetOwner)
		b := s.Browser(dana)
		agent := s.Client(s.MachineToken("shot-agent", policy.Agent))
		inspect := inspectOnce(s, b)
		b.Open("/budgets")
		inspect("budgets-empty")
		typeInto(b, "Name", "render")
		typeInto(b, "Ceiling in", "120")
		typeInto(b, "Period", "Each")
		typeInto(b, "Ceiling for each run", "40")
		b.FollowByKeys("Create the budget")

		take := func(n int) client.ActionRequest {
			return client.ActionRequest{
				Key:    fmt.Sprint("shot-12/take-", n),
				RunID:  "ep004/shot-12",
				Action: client.Action{Name: "shot.render", Args: n},
				Vendor: "acme",
				Budget: "render",
				Cost:   "18",
				Blocks: 6,
			}
		}
		render := func(context.Context) (client.Result, error) {
			s.Advance(40 * time.Second)
			return client.Result{
				Cost: "17.25",
				Outputs: []client.Output{
					{
						Label:  "Candidate",
						URL:    "https://example.org/take.mp4",
						Checks: map[string]bool{"identity": false, "length": true},
					},
				},
			}, nil
		}
		for n := range 2 {
			s.OK(<-gated(t, agent, take(n+1), render))
		}
		b.Open("/budgets")
		worker := gated(t, agent, take(3), render)
		b.Sees(".notice", "Run ep004/shot-12 is out of budget")
		s.Advance(4 * time.Minute)
		inspect("budgets")
		b.FollowByKeys("Decide")
		b.Sees(".review", "Adding $12.50 lets that one call through")
		b.Sees(".review", "identity failed · length passed")
		b.Until(`document.querySelector("[name=amount]").value === "12.50"`)
		inspect("budget-review")
		typeInto(b, "Amount", "20")
		typeInto(b, "Note", "One more take")
		b.FollowByKeys("Add budget")
		s.OK(<-worker)

		_, err := agent.Begin(t.Context(), client.ActionRequest{
			Key:    "shot-13/take-1",
			RunID:  "ep004/shot-13",
			Action: client.Action{Name: "shot.render"},
			Budget: "render",
			Cost:   "18",
		})
		s.OK(err)
		s.Advance(3 * time.Minute)
		b.Open("/budgets/render")
		b.Sees("#budget-balance", "$51.75")
		b.Sees("#budget-holds tbody tr", "shot-agent")
		b.Sees("#budget-holds tbody tr", "3 min ago")
		b.Sees("li", "Top-up by dana for run ep004/shot-12")
		inspect("budget")
		b.FollowByKeys("The whole ledger")
		inspect("ledger")
		b.Open("/runs/ep004%2Fshot-12")
		b.Sees("li", "waited 4 min for a person")
		inspect("run")
		if s.Database.Options.PostgresURL == "" {
			closeJanuaryWithoutScripts(s, b, dana)
		}
	})
}

// closeJanuaryWithoutScripts goes on from $51.75 spent at acme, and $18.00 held for a call that was never reported.
func closeJanuaryWithoutScripts(s *webtest.Site, b *webtest.Browser, dana policy.Actor) {
	b.WithoutScripts()
	b.Open("/budgets")
	unfold(b, "New budget")
	typeInto(b, "Name", "render")
	typeInto(b, "Ceiling in", "1")
	b.FollowByKeys("Create the budget")
	b.Sees("[role=alert]", "render")

	b.Open("/budgets/render")
	typeInto(b, "Amount", "300")
	typeInto(b, "Reason", "meant 30")
	b.FollowByKeys("Authorize the top-up")
	unfold(b, "Record a refund")
	typeInto(b, "What happened", "Red")
	typeInto(b, "Amount", "270")
	typeInto(b, "Reason", "a typing mistake")
	b.FollowByKeys("Record the adjustment")
	b.Sees("li", "−$270.00")
	b.Sees("#budget-balance", "$150.00")

	s.Advance(28 * 24 * time.Hour)
	b.Open(s.SignInLink(s.Person("fin", policy.BudgetOwner)))
	b.Open("/budgets/render")
	b.Sees("#budget-holds", "counts in January 2027")
	b.FollowByKeys("Costs in January 2027")
	b.Sees(".notice", "Not final. $18.00 is still held")
	b.Sees("#still-held", "Unknown")
	b.FollowByKeys("Record a correction")
	b.Until(`document.activeElement.name === "kind"`) // Until then, Tab would lead to the amount of a top-up.
	typeInto(b, "Amount", "1.75")
	typeInto(b, "Reason", "credit note 7")
	b.FollowByKeys("Record the adjustment")
	b.Sees("h1", "Costs in January 2027")
	b.Sees("[aria-label=Balance]", "$50.00")
	b.Inspect("costs")
	b.FollowByKeys("Read the ledger")
	b.Sees("tr", "counts in January 2027 · credit note 7")

	s.Policy("budgets: {top_up_limit: 100}")
	b.Open("/budgets/render")
	typeInto(b, "Amount", "500")
	typeInto(b, "Reason", "the finale")
	b.FollowByKeys("Authorize the top-up")
	b.Sees("[role=status]", "Nothing is recorded until another budget owner")
	b.Open(s.SignInLink(dana))
	typeInto(b, "Amount", "50")
	b.FollowByKeys("Agree")
	b.Open("/")
	b.Sees(".review", "Counter-offer: dana would agree to $50.00")
	b.Inspect("budget-counter-offer")
	typeInto(b, "Amount", "500")
	b.FollowByKeys("Agree")
	b.Open("/budgets/render/ledger")
	typeInto(b, "From", "02012027")
	b.FollowByKeys("Show")
	b.Until(`location.search.includes("from=2027-")`)
	b.Sees("tr", "fin and dana")

	b.Open("/budgets/render")
	unfold(b, "Change the ceilings")
	typeInto(b, "New ceiling in", "60")
	typeInto(b, "Reason", "a shorter season")
	b.Inspect("budget-ceilings")
	b.FollowByKeys("Record the new ceilings")
	b.Sees("#budget-head", "a ceiling of $60.00 from March 2027")
	b.Open("/budgets/render/close")
	b.Sees("li", "A second owner must agree")
	b.Inspect("budget-close")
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
		admin := s.Person("dana", policy.Admin)
		agent := s.Client(s.MachineToken("invoice-agent", policy.Agent))
		_, err := s.Client(s.PersonalToken(admin)).CreateBudget(t.Context(), client.BudgetRequest{
			Name:    "payments",
			Ceiling: "5000",
		})
		s.OK(err)
		action := client.Action{
			Name: "invoice.pay",
			Args: map[string]any{"invoice": 1042, "to": "Northlight Render", "amount": "1250.00"},
		}
		approval, err := agent.Submit(t.Context(), client.ReviewRequest{
			Key:             "inv-1042",
			Title:           "Pay invoice 1042",
			Action:          &action,
			RunID:           "inv-1042",
			Irreversibility: client.Irreversible,
		})
		s.OK(err)
		s.Decide(admin, approval.ID, "approve")
		b := s.Browser(s.Person("omar", policy.Operator))
		inspect := inspectOnce(s, b)
		b.Open("/outcomes")

		var transfers atomic.Int64
		request := client.ActionRequest{
			Key:      "inv-1042/pay",
			Action:   action,
			RunID:    "inv-1042",
			ReviewID: approval.ID,
			Vendor:   "bank",
			Budget:   "payments",
			Cost:     "1250",
			Blocks:   3,
		}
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
		b.FollowByKeys("The action’s own page")
		b.Sees("form", "“It was not applied” is not offered yet")
		s.Advance(2 * time.Minute)
		b.FollowByKeys("Look again")
		b.Sees("form", "The hold is released")
		inspect("action")

		b.WithoutScripts()
		typeInto(b, "It was applied", webtest.Down)
		typeInto(b, "How you know", "A guess")
		b.FollowByKeys("Record the outcome")
		b.Sees("button.danger", "Let its agent call again") // the payment is irreversible, so nothing is recorded yet
		inspect("action-check")
		b.FollowByKeys("Go back")
		wantValue(t, b, noteField, "A guess")
		b.Fill(noteField, "")
		typeInto(b, "It was not applied", webtest.Down+webtest.Down) // The choice was kept too. This goes round to the first.
		b.FollowByKeys("Record the outcome")
		b.Sees("[role=alert]", "“How you know” is required")
		b.Press("Transfer 881 is on the bank's statement") // the field at fault has the focus
		b.FollowByKeys("Record the outcome")
		b.Sees("[role=status]", "Recorded as applied")
		s.OK(<-worker)
		if transfers.Load() != 1 {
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
	admin := s.Person("dana", policy.Admin)
	agent := s.Client(s.MachineToken("shot-agent", policy.Agent))
	_, err := s.Client(s.PersonalToken(admin)).CreateBudget(t.Context(), client.BudgetRequest{
		Name:    "render",
		Ceiling: "100",
	})
	s.OK(err)
	var last client.Grant
	for n := range 6 {
		last, err = agent.Begin(t.Context(), client.ActionRequest{
			Key:             fmt.Sprint("shot-", n),
			Action:          client.Action{Name: "shot.render", Args: n},
			Vendor:          "acme",
			Budget:          "render",
			Cost:            "1.25",
			Irreversibility: client.Irreversible,
		})
		s.OK(err)
	}
	s.Advance(2 * time.Minute)

	b := s.Browser(admin)
	b.Open("/")
	b.Inspect("queue-in-an-outage")
	b.FollowByKeys("6 unknown outcomes at acme")
	_, err = agent.ReportResult(t.Context(), last, client.Succeeded, client.Result{})
	s.OK(err)
	b.Sees("#outcome-"+last.ID, "Succeeded") // the row stays where it was
	b.Sees("#outcome-vendors", "5 calls to acme")
	b.WithoutScripts()
	b.FollowByKeys("Settle from its statement")
	b.Inspect("statement")
	file := filepath.Join(t.TempDir(), "statement.csv")
	const statement = "\ufeffAcme Render\r\n\r\n" +
		"Key;Status;Amount;ID\r\n" +
		"shot-0;Paid;1,20;tx1\r\n" +
		"shot-1;Paid;1,40;tx2\r\n" +
		"shot-2;Failed;;\r\n" +
		"shot-3;Processing;;\r\n" +
		"shot-5;Paid;1,75;tx5\r\n"
	s.OK(os.WriteFile(file, []byte(statement), 0o600))
	b.Attach("[name=file]", file)
	b.Fill("[name=complete_until]", "2027-01-05T09:02")
	b.FollowByKeys("Preview")
	b.Sees("tr", "says neither applied nor not applied")
	b.Inspect("statement-preview")
	b.FollowByKeys("Record $0.50 more")
	b.Sees("[role=status]", "Corrected shot-5")
	typeInto(b, "Name of this statement", "Acme, 5 January")
	b.FollowByKeys("Settle 4 outcomes")
	b.Sees("[role=status]", "Settled 4 of 4")
	b.Sees("[data-count=outcomes]", "1")

	typeInto(b, "An action’s key", "shot-3")
	b.FollowByKeys("Open")
	typeInto(b, "It was applied", webtest.Down)
	typeInto(b, "How you know", "Acme never got it")
	b.FollowByKeys("Record the outcome")
	b.FollowByKeys("Let its agent call again")
	b.Sees("[role=status]", "Recorded as not applied: shot-3")
	b.Sees("#incident-safety", "Every outcome is known") // it was the last

	b.FollowByKeys("See breaker")
	typeInto(b, "For", "A v")
	typeInto(b, "Reason", "Their status page is red")
	halt := func() { b.Loads(func() { b.Press(webtest.Enter) }) }
	halt()
	b.Sees("[role=alert]", "say which vendor")
	b.Press("acme")
	halt()
	b.Inspect("halts")
	b.FollowByKeys("Close the breaker")
	next := client.ActionRequest{Key: "next", Action: client.Action{Name: "shot.render"}, Vendor: "acme", MaxAttempts: 1}
	if _, err := agent.Begin(t.Context(), next); client.Code(err) != "halted" {
		t.Errorf("under the halt: %v", err)
	}
	b.FollowByKeys("Lift the halt")
	last, err = agent.Begin(t.Context(), next)
	s.OK(err)

	_, err = agent.ReportResult(t.Context(), last, client.Failed, client.Result{})
	s.OK(err)
	b.Open("/actions/" + last.ID)
	b.FollowByKeys("Allow one more attempt")
	_, err = agent.Begin(t.Context(), next)
	s.OK(err)
}
