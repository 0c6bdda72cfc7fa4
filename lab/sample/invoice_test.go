package sample_test

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"testing"

	"github.com/sluice-console/sluice/client"
	"github.com/sluice-console/sluice/internal/testenv"
	"github.com/sluice-console/sluice/lab/sample"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/web/webtest"
)

func TestTheInvoicesGoOnWhenAPersonActs(t *testing.T) {
	s := webtest.SQLite(t)
	person := s.Person("you", policy.Admin)
	you := s.Client(s.PersonalToken(person))
	var said transcript
	invoices := sample.Invoices{Owner: you, Agent: s.Client(s.MachineToken("agent", policy.Agent)), Say: said.say}
	var running sync.WaitGroup
	t.Cleanup(running.Wait)
	running.Go(func() {
		if err := invoices.Run(t.Context()); err != nil && t.Context().Err() == nil {
			t.Error(err)
		}
	})

	said.await(t, "read invoice 1043, try 2")
	topUp := url.Values{"key": {"k"}, "amount": {"1"}, "reason": {"a poor scan"}, "run_id": {"inv-1043"}}
	s.SignedIn(person).Post("/budgets/scanning/top-ups", topUp).Want(http.StatusSeeOther)
	said.await(t, "invoice 1043 is paid")

	said.await(t, "reply for invoice 1042 was lost")
	for action, err := range you.Actions(t.Context(), client.ActionFilter{State: client.Unknown}) {
		s.OK(err)
		_, err = you.ReportFinding(t.Context(), action.ID, client.Finding{Applied: true, Note: "on the statement"})
		s.OK(err)
	}
	said.await(t, "invoice 1042 is paid, with one call")
}

// transcript is what a workflow has said so far.
type transcript struct {
	mu   sync.Mutex
	text strings.Builder
}

func (s *transcript) say(format string, args ...any) {
	s.mu.Lock()
	defer s.mu.Unlock()
	fmt.Fprintf(&s.text, format+"\n", args...)
}

func (s *transcript) await(t *testing.T, words string) {
	t.Helper()
	testenv.Eventually(t, "the workflow to say "+words, func() bool {
		s.mu.Lock()
		defer s.mu.Unlock()
		return strings.Contains(s.text.String(), words)
	})
}
