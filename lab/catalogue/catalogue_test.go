package catalogue_test

import (
	"strings"
	"testing"

	"github.com/sluice-console/sluice/lab/catalogue"
	"github.com/sluice-console/sluice/queue/report/plan"
)

func planOf(t *testing.T, entry catalogue.Entry, unprotected bool) *plan.Plan {
	t.Helper()
	source, err := entry.Plan(unprotected)
	if err != nil {
		t.Fatal(err)
	}
	p, err := plan.Parse(source)
	if err != nil {
		t.Fatalf("%s: %v\n%s", entry.Name, err, source)
	}
	return p
}

func TestEveryPlanIsValidAndDrawsNoWarning(t *testing.T) {
	for _, entry := range catalogue.Entries() {
		if p := planOf(t, entry, false); p.ID != entry.Name || len(p.Warnings()) > 0 {
			t.Errorf("%s is the plan %s, with %v", entry.Name, p.ID, p.Warnings())
		}
	}
}

// A twin that failed by a harder fault, a stricter check or a weaker server would show nothing of the protection.
func TestATwinDiffersOnlyInItsNameAndItsWorkflowsSwitch(t *testing.T) {
	for _, entry := range catalogue.Entries() {
		protected, twin := planOf(t, entry, false), planOf(t, entry, true)
		if twin.ID == protected.ID || twin.Title == protected.Title || twin.Lab.Worker.Env["SLUICE_UNPROTECTED"] != "true" {
			t.Errorf("the twin of %s is %s, %q", entry.Name, twin.ID, twin.Title)
		}
		if server, _ := twin.Lab.Service("sluice"); len(server.Env) > 0 {
			t.Errorf("%s gives the server %v", twin.ID, server.Env)
		}
		twin.ID, twin.Title = protected.ID, protected.Title
		const switchedOff, switchedOn = `"SLUICE_UNPROTECTED":"true"`, `"SLUICE_UNPROTECTED":"false"`
		if strings.ReplaceAll(string(twin.JSON()), switchedOff, switchedOn) != string(protected.JSON()) {
			t.Errorf("the twin of %s differs: %v", entry.Name, plan.Diff(protected, twin))
		}
	}
}
