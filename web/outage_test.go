package web_test

import (
	"net/http"
	"net/http/httptest"
	"net/url"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/gate"
	"github.com/sluice-console/sluice/queue/incident"
	"github.com/sluice-console/sluice/web/gateway/upstream"
	"github.com/sluice-console/sluice/web/webtest"
)

// selection is the form of the list of outcomes, or of its check page, with some rows selected.
func selection(choice string, checked bool, actions ...gate.Detail) url.Values {
	form := url.Values{"choice": {choice}, "note": {"the dashboard"}, "page": {"/outcomes?vendor=bank"}}
	if checked {
		form.Set("checked", "yes")
	}
	for _, a := range actions {
		form.Add("id", a.ActionID)
		form.Set("seen-"+a.ActionID, strconv.Itoa(a.Revision()))
	}
	return form
}

// bankOutage sends a refund of each charge through the gateway, to a bank that answers 503.
func bankOutage(s *webtest.Site, operator policy.Actor, charges ...string) (calls []gate.Detail, incidentPath string) {
	bank := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(http.StatusServiceUnavailable)
	}))
	s.T.Cleanup(bank.Close)
	const file = `upstreams: {bank: {kind: http, url: "${URL}", routes: [{match: POST /refunds, action: refund.issue}]}}`
	upstreams, err := upstream.Parse([]byte(file), func(string) (string, bool) { return bank.URL, true })
	s.OK(err)
	s.Server.Gateway().Use(upstreams)
	s.Policy("rules: [{name: all, when: 'true', auto_approve: true}]")
	agent := s.WithToken(s.MachineToken("support", policy.Agent))
	for _, charge := range charges {
		answer := agent.Post("/gateway/bank/refunds", url.Values{"charge": {charge}}).Want(http.StatusServiceUnavailable)
		call, err := s.Gate.Get(s.T.Context(), operator, answer.Header.Get("Sluice-Action-Id"), 0)
		s.OK(err)
		calls = append(calls, call)
	}
	opened, err := s.Incidents.AtVendor(s.T.Context(), operator, "bank")
	s.OK(err)
	return calls, incident.Path(opened.ID)
}

func TestAnOutagesPagesLeadToEachOtherAndNameCallsByWhatTheyDo(t *testing.T) {
	t.Parallel()
	s := webtest.SQLite(t)
	omar := s.Person("omar", policy.Operator)
	calls, incidentPath := bankOutage(s, omar, "ch_1", "ch_2")
	console := s.SignedIn(omar)

	console.Get("/upstreams").Want(http.StatusOK, incidentPath, "2 unknown outcomes", "vendor=bank")
	console.Get("/outcomes.csv").Want(http.StatusOK, "path: /refunds, charge: ch_2")
	for path, texts := range map[string][]string{
		incidentPath:            {"#upstream-bank", "it answered with status 503", "Sluice marked refund.issue unknown"},
		"/outcomes?vendor=bank": {"#upstream-bank", incidentPath, "charge: ch_1"},
	} {
		if page := console.Get(path).Want(http.StatusOK, texts...); strings.Contains(page.Body, calls[0].Key) {
			t.Errorf("%s shows a random key", path)
		}
	}
	page := console.Get(gate.Path(calls[0].ActionID)).
		Want(http.StatusOK, "Did refund.issue go through at bank?", "The vendor never got its key")
	if strings.Contains(page.Body, "undo it") {
		t.Error("the page offers to ask for an undo, which an agent behind the gateway would never hear of")
	}
}

func TestSelectedOutcomesAreSettledOnlyAsTheyWereSeen(t *testing.T) {
	webtest.Each(t, func(t *testing.T, s *webtest.Site) {
		omar := s.Person("omar", policy.Operator)
		calls, incidentPath := bankOutage(s, omar, "ch_1", "ch_2", "ch_3")
		console := s.SignedIn(omar)
		settle := func(form url.Values) webtest.Response { return console.Post("/outcomes/settle", form) }
		wantStates := func(want ...gate.State) {
			t.Helper()
			for i, call := range calls {
				a, err := s.Gate.Find(t.Context(), omar, call.ActionID)
				s.OK(err)
				if a.State() != want[i] {
					t.Errorf("call %d is %s, want %s", i, a.State(), want[i])
				}
			}
		}

		settle(selection(gate.NotApplied, false, calls...)).Want(http.StatusConflict, "too early")
		s.Advance(10 * time.Minute)
		settle(selection(gate.NotApplied, false, calls[:2]...)).Want(http.StatusOK, "Record 2 as not applied", "ch_2")
		wantStates(gate.Unknown, gate.Unknown, gate.Unknown)

		// Another tab settles one of the two the other way, before the check page is confirmed.
		settle(selection(gate.Applied, true, calls[0])).Want(http.StatusSeeOther)
		settle(selection(gate.NotApplied, true, calls[:2]...)).Want(http.StatusConflict, "1 of 2", "1 call did not change")
		wantStates(gate.Succeeded, gate.Failed, gate.Unknown)

		stale := selection(gate.Applied, true, calls[2])
		stale.Set("seen-"+calls[2].ActionID, "1")
		settle(stale).Want(http.StatusConflict, "has changed since you read it")
		wantStates(gate.Succeeded, gate.Failed, gate.Unknown)

		last := settle(selection(gate.Applied, true, calls[2])).Want(http.StatusSeeOther)
		if next := last.Header.Get("Location"); !strings.HasPrefix(next, incidentPath) {
			t.Errorf("the last outcome leads to %s, want its incident", next)
		}
	})
}

func TestAStatementCannotLeaveOutACallWhoseKeyTheVendorNeverGot(t *testing.T) {
	t.Parallel()
	s := webtest.SQLite(t)
	omar := s.Person("omar", policy.Operator)
	calls, _ := bankOutage(s, omar, "ch_1", "ch_2")
	s.Advance(time.Hour)
	api := s.WithToken(s.PersonalToken(omar))
	query := url.Values{"vendor": {"bank"}, "complete_until": {s.Clock.Now().UTC().Format(time.RFC3339)}}
	file := "key,status\n" + calls[0].Key + ",paid\nch_2,paid"
	preview := api.Post("/api/v1/statements/preview?"+query.Encode(), file).Want(http.StatusOK, "never got")
	if id := preview.Field("findings.1.action_id"); id != "" {
		t.Errorf("the statement would settle %s, which it may list under the vendor's own name for it", id)
	}
}

func TestAnIncidentIsFoundByItsNotes(t *testing.T) {
	webtest.Each(t, func(t *testing.T, s *webtest.Site) {
		f := newFixture(s)
		id := f.openIncident()
		s.OK(s.Incidents.AddNote(t.Context(), f.owner, id, "The Certificate had expired"))
		s.OK(s.Incidents.Resolve(t.Context(), f.owner, id, "renewed by hand"))
		console := s.SignedIn(f.owner)
		for words, want := range map[string]bool{"certificate+renewed": true, "certificate+disk": false, "text": false} {
			if found := strings.Contains(console.Get("/incidents?q="+words).Body, incident.Path(id)); found != want {
				t.Errorf("a search for %s finds it: %t", words, found)
			}
		}
	})
}
