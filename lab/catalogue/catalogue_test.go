package catalogue_test

import (
	"reflect"
	"slices"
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

func TestAGatewayEntryMustHoldWhatItsOriginalHolds(t *testing.T) {
	for _, name := range []string{"lost-response", "partial-stream", "budget-exhaustion"} {
		original := planOf(t, catalogue.Entry{Name: name}, false)
		behind := planOf(t, catalogue.Entry{Name: "gateway-" + name}, false)
		terms := func(p *plan.Plan) []any {
			return []any{
				p.Fault.Response, p.SteadyState, p.Invariants, p.AbortIf, p.Cleanup,
				p.BlastRadius, p.RecoveryTargetMinutes, p.Lab.Evidence.Effects,
			}
		}
		if !reflect.DeepEqual(terms(original), terms(behind)) {
			t.Errorf("%s has other terms than %s: %v", behind.ID, name, plan.Diff(original, behind))
		}
		afterTheFault := slices.Concat(behind.ServiceTargets, behind.Expected)
		for _, target := range original.ServiceTargets {
			if !slices.ContainsFunc(afterTheFault, func(c plan.Check) bool { return reflect.DeepEqual(c, target) }) {
				t.Errorf("%s need not meet the target %s", behind.ID, target.ID)
			}
		}
	}
}
