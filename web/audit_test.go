package web_test

import (
	"encoding/csv"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/sluice-console/sluice/internal/money"
	"github.com/sluice-console/sluice/internal/testenv"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/policy/account"
	"github.com/sluice-console/sluice/queue/gate"
	"github.com/sluice-console/sluice/queue/incident"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/store"
	"github.com/sluice-console/sluice/web/webtest"
)

// addRefunds has two people decide refunds of several sizes, on 5 January. One more is approved 100 days later.
func addRefunds(s *webtest.Site) {
	s.Policy(`rules:
  - {name: large-refunds, when: "budget_risk > 500", quorum: 2}
  - {name: small-refunds, when: "budget_risk < 10", auto_approve: true}`)
	dana, omar, agent := s.Person("dana", policy.Admin), s.Person("omar", policy.Approver), s.Agent("support")
	call := func(key string) gate.Request {
		return gate.Request{Key: key, Action: review.Action{Name: "refund.issue", Args: []byte(`"` + key + `"`)}}
	}
	ask := func(key, title string, amount money.Amount) string {
		request := review.Request{Key: key, Title: title, Action: new(call(key).Action), BudgetRisk: new(amount * money.Unit)}
		return s.Submit(agent, request).ID
	}
	approve := func(id string) string {
		s.Decide(dana, id, review.Approve)
		s.Decide(omar, id, review.Approve)
		return id
	}
	paid := call("order-1")
	paid.ReviewID = approve(ask("order-1", "Refund the <b>piano</b>", 900))
	grant, err := s.Gate.Begin(s.T.Context(), agent, paid)
	s.OK(err)
	_, err = s.Gate.Report(s.T.Context(), agent, grant.ActionID,
		gate.Result{AttemptID: grant.AttemptID, Outcome: gate.Succeeded})
	s.OK(err)
	approve(ask("order-2", "=Refund the cello", 700))
	refused := ask("order-3", "Refund the harp", 800)
	s.Decide(dana, refused, review.Approve)
	s.Decide(omar, refused, review.Reject)
	ask("order-4", "Refund the reed", 2)
	ask("order-5", "Refund the tuba", 600)
	s.Clock.Advance(100 * 24 * time.Hour)
	approve(ask("order-6", "Refund the organ", 950))
}

// sheetRows reads a CSV file into one map for each row, by the names of its columns.
func sheetRows(t *testing.T, body string) (rows []map[string]string) {
	t.Helper()
	cells, err := csv.NewReader(strings.NewReader(strings.TrimPrefix(body, "\ufeff"))).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	for _, line := range cells[1:] {
		row := map[string]string{}
		for i, name := range cells[0] {
			row[name] = line[i]
		}
		rows = append(rows, row)
	}
	return rows
}

func TestTheDecisionsReportSaysWhoApprovedTheLargeRefundsOfAQuarter(t *testing.T) {
	webtest.Each(t, func(t *testing.T, s *webtest.Site) {
		addRefunds(s)
		const question = "?action=refund.issue&outcome=approved&min_amount=500&from=2027-01-01&to=2027-03-31"
		vera := s.Person("vera", policy.Viewer)
		console, api := s.SignedIn(vera), s.WithToken(s.PersonalToken(vera))

		console.Get("/audit/decisions"+question).
			Want(http.StatusOK, "&lt;b&gt;piano", "cello", "$900.00", "omar", "checked", "rule large-refunds", "Succeeded",
				"asked by support", "Not used at the gate").
			Lacks("harp", "reed", "tuba", "organ")

		rows := sheetRows(t, console.Get("/audit/decisions.csv"+question).Want(http.StatusOK).Body)
		if len(rows) != 2 || rows[0]["title"] != "'=Refund the cello" || rows[0]["ran"] != "not_used" {
			t.Fatalf("the sheet is %q", rows)
		}
		for column, want := range map[string]string{
			"action": "refund.issue", "amount": "900.00", "agent": "support", "approvers": "dana, omar",
			"notes": "dana: checked\nomar: checked", "rules": "large-refunds", "ran": "succeeded", "key": "order-1",
		} {
			if got := rows[1][column]; got != want {
				t.Errorf("%s is %q, want %q", column, got, want)
			}
		}

		for query, fields := range map[string]map[string]string{
			question: {
				"items.1.key": "order-1", "items.1.amount": "900.00", "items.1.approvers.1": "omar",
				"items.1.votes.0.note": "checked", "items.1.rules.0": "large-refunds", "items.1.ran": "succeeded",
			},
			"?max_amount=5":    {"items.0.automatic": "true", "items.0.reason": "rule small-refunds"},
			"?q=harp":          {"items.0.outcome": "rejected", "items.0.approvers": "[]", "items.0.votes.1.choice": "reject"},
			"?decider=omar":    {"items.0.key": "order-6"},
			"?agent=elsewhere": {"items": "[]"},
		} {
			answer := api.Get("/api/v1/decisions" + query).Want(http.StatusOK)
			for field, want := range fields {
				if got := answer.Field(field); got != want {
					t.Errorf("%s: %s is %q, want %q", query, field, got, want)
				}
			}
		}

		api.Get("/api/v1/decisions?outcome=pending").Want(http.StatusUnprocessableEntity, "outcome")
		shown := console.Get("/audit/decisions.csv?min_amount=much").Want(http.StatusSeeOther).Header.Get("Location")
		console.Get(shown).Want(http.StatusUnprocessableEntity, `value="much"`, "The filter has a mistake")
	})
}

func TestTheDecisionsSheetGoesOnPastOnePage(t *testing.T) {
	testenv.Slow(t, "it makes more than a page of decisions")
	t.Parallel()
	s := webtest.SQLite(t)
	const count = store.MaxLimit + 1
	s.Policy("rules: [{name: all, when: 'true', auto_approve: true}]")
	agent := s.Agent("support")
	for i := range count {
		s.Submit(agent, review.Request{Key: fmt.Sprint(i)})
	}
	console := s.SignedIn(s.Person("vera", policy.Viewer))
	rows := sheetRows(t, console.Get("/audit/decisions.csv").Want(http.StatusOK).Body)
	if len(rows) != count || rows[count-1]["key"] != "0" || rows[0]["amount"] != "" {
		t.Errorf("the sheet has %d rows", len(rows))
	}
	console.Get("/audit/decisions?agent=support").Want(http.StatusOK, "/audit/decisions?agent=support&amp;cursor=")
}

func TestALeaversSignInsStayInTheAuditUpToTheirLeaving(t *testing.T) {
	webtest.Each(t, func(t *testing.T, s *webtest.Site) {
		dana, omar := s.Person("dana", policy.Admin), s.Person("omar", policy.Approver)
		omarElsewhere := s.AddProject("other").Person("omar", policy.Viewer)
		s.SignedIn(omar)
		s.OK(s.Accounts.RemoveMember(t.Context(), dana, "omar"))
		s.SignedIn(omarElsewhere)
		search := store.Search{TypePrefix: "session.started", ActorName: "omar", Limit: 10}
		all, _, err := store.SearchLog(s.Read(), account.Stream, search)
		if err != nil || len(all) != 2 {
			t.Fatalf("omar signed in %d times: %v", len(all), err)
		}

		const query = "?log=accounts&type=session.started&actor=omar"
		console := s.SignedIn(dana)
		console.Get("/audit"+query).Want(http.StatusOK, all[1].Hash.String()).Lacks(all[0].Hash.String())
		if lines := exportedLines(t, console.Get("/audit/export"+query).Body); len(lines) != 1 || lines[0].Seq != all[1].Seq {
			t.Errorf("the export has %+v", lines)
		}
	})
}

func TestTheAuditFindsAKey(t *testing.T) {
	webtest.Each(t, func(t *testing.T, s *webtest.Site) {
		addRefunds(s)
		console := s.SignedIn(s.Person("vera", policy.Viewer))
		console.Get("/audit?subject=order-1").Want(http.StatusOK, "piano", `<code class="soft">action.granted`).Lacks("cello")
		var types []string
		for _, line := range exportedLines(t, console.Get("/audit/export?subject=order-1").Body) {
			types = append(types, line.Type)
		}
		const want = "review.opened review.voted review.decided action.granted review.used action.reported"
		if got := strings.Join(types, " "); got != want {
			t.Errorf("the export has %s", got)
		}
		console.Get("/audit?subject=%00").Want(http.StatusUnprocessableEntity)

		// An agent chooses its keys, and must not get its words into the history of another review.
		piano := s.Events("review.opened")[0].Subject
		s.Submit(s.Agent("other"), review.Request{Key: piano, Title: "Somebody else"})
		history, err := s.History(t.Context(), s.Local(), piano)
		if err != nil || len(history.Entries) != 4 {
			t.Errorf("the history is %+v, %v", history.Entries, err)
		}
	})
}

func TestTheAuditPageHidesAlertBatchesUntilAsked(t *testing.T) {
	webtest.Each(t, func(t *testing.T, s *webtest.Site) {
		agent := s.Agent("worker")
		s.Submit(agent, review.Request{Key: "before the storm"})
		for i := range store.DefaultLimit + 1 {
			alert := incident.Notice{About: incident.About{Name: "Slow", Labels: map[string]string{"n": fmt.Sprint(i)}}}
			_, err := s.Incidents.Receive(t.Context(), agent, []incident.Offer{{Notice: alert}})
			s.OK(err)
		}
		const row = `<code class="soft">alerts.received`
		console := s.SignedIn(s.Person("vera", policy.Viewer))
		console.Get("/audit").Want(http.StatusOK, "before the storm", `<code class="soft">incident.raised`).Lacks(row)
		console.Get("/audit?alerts=yes").Want(http.StatusOK, row, "alerts=yes&amp;before=")
		console.Get("/audit?type=alerts.").Want(http.StatusOK, row)
		if lines := exportedLines(t, console.Get("/audit/export").Body); len(lines) != len(s.Events("")) {
			t.Errorf("the export has %d events of %d", len(lines), len(s.Events("")))
		}
	})
}

func TestTheAuditShowsUTCAndExportsWhatIsTyped(t *testing.T) {
	t.Parallel()
	s := webtest.SQLite(t)
	addRefunds(s)
	vera := s.Person("vera", policy.Viewer)
	b, console := s.Browser(vera), s.SignedIn(vera)
	// export presses a button, and fetches the address that the browser was about to download.
	export := func(button string) string {
		b.Eval(`document.addEventListener("submit", (event) => {
			event.preventDefault();
			const fields = new FormData(event.target, event.submitter);
			window.download = event.submitter.formAction + "?" + new URLSearchParams(fields);
		}, { once: true })`)
		b.Click("button", button)
		b.Until("window.download")
		address, err := url.Parse(b.Eval("window.download"))
		s.OK(err)
		return console.Get(address.RequestURI()).Want(http.StatusOK).Body
	}

	b.Open("/audit?to=2027-01-05")
	b.Until(`document.querySelector(".events time").title !== ""`) // The script that makes times local has run.
	b.Sees(".events time", "5 Jan 2027, 09:00:00 UTC")
	b.Inspect("audit-work")
	b.Fill("[name=actor]", "omar")
	if lines := exportedLines(t, export("Export JSON Lines")); len(lines) != 3 {
		t.Errorf("the export has %d events, and omar cast 3 votes that day", len(lines))
	}

	b.Loads(func() { b.Click(".tabs a", "Decisions") })
	b.Sees(".decisions", "Refund the organ")
	b.Inspect("audit-decisions")
	b.Fill("[name=min_amount]", "850")
	if rows := sheetRows(t, export("Export CSV")); len(rows) != 2 {
		t.Errorf("the sheet is %q", rows)
	}
}
