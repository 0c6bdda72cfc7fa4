package web_test

import (
	"testing"

	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/incident"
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
