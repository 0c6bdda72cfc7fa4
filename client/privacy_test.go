package client_test

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/sluice-console/sluice/client"
	"github.com/sluice-console/sluice/internal/money"
	"github.com/sluice-console/sluice/internal/testenv"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/budget"
)

func TestGateWaitsForABudgetWhoseQuestionItCannotSee(t *testing.T) {
	testenv.Slow(t, "the client pauses before it asks again")
	f := newFixture(t)
	f.Policy("teams: {finance: {private: true}}")
	owner := f.TeamMember("fay", "finance", policy.BudgetOwner)
	terms := budget.Request{Name: "pay", Ceiling: new(money.Unit), Team: "finance"}
	_, _, err := f.Budgets.Create(t.Context(), owner, terms)
	f.OK(err)
	request := payment("a")
	request.Budget, request.Cost = "pay", "5"
	first := request
	first.NoWait = true
	if _, err := f.agent.Gate(t.Context(), first, mustNotRun(t)); client.Code(err) != "budget_exhausted" {
		t.Fatalf("got %v", err)
	}

	// The owner adds money just after the second agent has looked for the question.
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		f.Server.ServeHTTP(w, r)
		if r.Method == http.MethodGet {
			more := budget.TopUpRequest{Key: "k", Amount: 9 * money.Unit, Reason: "for both"}
			if _, err := f.Budgets.TopUp(t.Context(), owner, "pay", more); err != nil {
				t.Error(err)
			}
		}
	}))
	defer front.Close()
	second := client.New(front.URL, f.MachineToken("second", policy.Agent))
	_, err = second.Gate(t.Context(), request, endsWith(nil))
	f.OK(err)
}
