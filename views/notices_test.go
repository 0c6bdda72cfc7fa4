package views

import (
	"slices"
	"strings"
	"testing"

	"github.com/a-h/templ"

	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/budget"
	"github.com/sluice-console/sluice/queue/experiment"
	"github.com/sluice-console/sluice/queue/gate"
	"github.com/sluice-console/sluice/queue/incident"
	"github.com/sluice-console/sluice/store"
)

func pageSays(t *testing.T, page templ.Component, text string) bool {
	t.Helper()
	var out strings.Builder
	if err := page.Render(WithFrame(t.Context(), Frame{Actor: policy.LocalActor("default")}), &out); err != nil {
		t.Fatal(err)
	}
	return strings.Contains(out.String(), text)
}

func TestAListWithNoNextPageSaysWhereItStops(t *testing.T) {
	revoked := experiment.SigningKey{Revoked: &experiment.Act{}}
	for name, list := range map[string]struct {
		limit int
		page  func(length int) templ.Component
	}{
		"signing keys": {store.MaxLimit, func(length int) templ.Component {
			return SigningKeysPage(slices.Repeat([]experiment.SigningKey{revoked}, length))
		}},
		"open breakers": {store.MaxLimit, func(length int) templ.Component {
			return HaltsPage(Halts{Breakers: make([]gate.Breaker, length)})
		}},
		"a run's shares": {store.DefaultLimit, func(length int) templ.Component {
			return RunPage(gate.Run{Shares: make([]budget.Share, length)})
		}},
	} {
		if !pageSays(t, list.page(list.limit), "list stops at") {
			t.Errorf("%s: a full list does not say that it stops", name)
		}
		if pageSays(t, list.page(list.limit-1), "list stops at") {
			t.Errorf("%s: a whole list says that it stops", name)
		}
	}
}

func TestLiftingAHaltNamesThoseThatStay(t *testing.T) {
	onRun := gate.Halt{ID: "1"}
	onRun.RunID = "nightly"
	onProject := gate.Halt{ID: "2"}
	work := incident.Work{Footprint: gate.Footprint{Halts: []gate.Halt{onRun, onProject}}}
	page := incidentLiftForm("id", onRun, work, nil)
	if !pageSays(t, page, onProject.String()+" stays in force") {
		t.Error("the page does not name the halt that stays")
	}
	if pageSays(t, page, onRun.String()+" stays in force") {
		t.Error("the page says that the lifted halt stays")
	}
}
