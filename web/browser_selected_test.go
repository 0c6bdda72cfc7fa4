package web_test

import (
	"testing"
	"time"

	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/gate"
	"github.com/sluice-console/sluice/queue/incident"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/web/webtest"
)

func TestOnlyASelectedIncidentThatChangesHoldsTheListsForm(t *testing.T) {
	s := webtest.SQLite(t)
	f := newFixture(s)
	selected, other := f.openIncident(), f.openIncident()
	b := s.Browser(s.Person("omar", policy.Operator))
	b.Open("/incidents")
	b.Click("#incident-"+selected+" [type=checkbox]", "")

	f.alertOn(other, "Slow", incident.Critical)
	b.Sees("#incident-"+other, "Critical")
	b.Until(`!document.querySelector("main form .changed")`)

	f.alertOn(selected, "Slow", incident.Critical)
	b.Sees("main form .changed", "has changed")
	b.Click("button", "I have read it again")
	b.Follow("Resolve selected")
	b.Sees("main", "Resolved: 1 of 1")
}

func TestAChangedIncidentSaysSoOnce(t *testing.T) {
	s := webtest.SQLite(t)
	f := newFixture(s)
	id := f.openIncident()
	b := s.Browser(s.Person("omar", policy.Operator))
	b.Open("/incidents?severity=warning")
	b.Click("#filters summary", "Severity: warning")
	b.Inspect("incidents-filter")
	b.Open(incident.Path(id))
	const notices = `document.querySelectorAll("main .changed").length`

	f.alertOn(id, "Slow", incident.Critical)
	b.Sees("#incident-head .changed", "has changed")
	b.Until(notices + " === 1")
	b.Click("button", "Snooze")
	b.Sees("#incident-care .changed", "has changed") // The notice comes to the form that it holds up.
	b.Until(notices + " === 1")
	b.Click("button", "I have read it again")
	b.Until(notices + " === 0")
	b.Follow("Acknowledge")
	b.Sees("main", "Acknowledged. You will hear again")
}

func TestSelectAllTakesOnlyTheRowsOnShow(t *testing.T) {
	s := webtest.SQLite(t)
	f := newFixture(s)
	f.lostPayments("k1", "k2")
	b := s.Browser(s.Person("omar", policy.Operator))
	const head = `document.querySelector("[data-select-all]")`
	const selected = `document.querySelectorAll("[name=id]:checked").length`
	b.Open("/outcomes")
	b.Click("[data-select-all]", "")
	b.Until(selected + " === 2")
	b.Click("[data-select-all]", "")
	b.Until(selected + " === 0")
	b.Click("[name=id]", "")
	b.Until(head + ".indeterminate")
	b.Click("[data-select-all]", "")
	b.Open("/outcomes")
	b.Until(selected + " === 2 && " + head + ".checked")

	f.do(f.Gate.Begin(t.Context(), f.agent, gate.Request{Key: "late", Action: review.Action{Name: "late"}}))
	f.Advance(2 * time.Minute)
	b.Sees("#arrivals", " new")
	b.Click("#arrivals", "")
	b.Until(selected + " === 2 && " + head + ".indeterminate")
	b.Fill("[name=note]", "the dashboard lists them")
	b.Follow("They were applied")
	b.Sees("main", "You are recording 2 calls as applied")
}
