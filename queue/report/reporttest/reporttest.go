// Package reporttest builds valid plans and passing reports for other packages' tests.
package reporttest

import (
	"cmp"
	_ "embed" // for the plan
	"strings"
	"testing"
	"time"

	"github.com/sluice-console/sluice/internal/ids"
	"github.com/sluice-console/sluice/queue/report"
	"github.com/sluice-console/sluice/queue/report/plan"
)

// The IDs of the runs in a Passing report, and the release that it speaks for.
const (
	ControlRun = "control"
	FaultedRun = "fault-1"
	Release    = "v1.0.0"
)

//go:embed plan.yaml
var source string

// PlanYAML is a valid plan with no warnings, whose ID is lost-reply. Edits are pairs of old and
// new text: "at_most: 1", "at_most: 2" weakens its invariant, and "id: lost-reply", "id: x" renames it.
func PlanYAML(t testing.TB, edits ...string) []byte {
	t.Helper()
	text := source
	for i := 0; i < len(edits); i += 2 {
		if !strings.Contains(text, edits[i]) {
			t.Fatalf("the test plan has no %q to replace", edits[i])
		}
		text = strings.Replace(text, edits[i], edits[i+1], 1)
	}
	return []byte(text)
}

// Plan is PlanYAML, parsed.
func Plan(t testing.TB, edits ...string) *plan.Plan {
	t.Helper()
	p, err := plan.Parse(PlanYAML(t, edits...))
	if err != nil {
		t.Fatalf("the test plan is not valid: %v", err)
	}
	return p
}

// Passing is a runtime report that follows a plan made by Plan, and passes on every point.
// It is the same every time; change its ID to make another.
func Passing(p *plan.Plan) *report.Report {
	r := &report.Report{
		ID: "run-1", Format: report.Native, Basis: report.Runtime, Release: Release, Completion: report.Complete,
		WorkerDigest: ids.Digest([]byte("worker")), Injector: report.Injector{Name: "reporttest", Version: "1"},
		FixtureRevision: "r1", Seed: 1, StartedAt: at(0), EndedAt: at(12),
		Runs: []report.Run{
			{
				ID:          ControlRun,
				Role:        report.Control,
				Outcome:     report.Succeeded,
				StartedAt:   at(1),
				EndedAt:     at(2),
				Calls:       1,
				EffectsRead: true,
			},
			{
				ID:          FaultedRun,
				Role:        report.Faulted,
				Outcome:     report.Succeeded,
				StartedAt:   at(3),
				EndedAt:     at(10),
				Calls:       2,
				EffectsRead: true,
				Injection:   report.Applied,
				Proofs:      []report.Proof{{Code: "reply_dropped", Count: 1}},
			},
		},
		Effects: []report.Effect{
			{Run: ControlRun, Key: "invoice-1", ID: "ch_1", Tenant: p.BlastRadius.FixtureTenant},
			{Run: FaultedRun, Key: "invoice-2", ID: "ch_2", Tenant: p.BlastRadius.FixtureTenant},
		},
		Receipt: &report.Receipt{At: at(12), Removed: []string{"fault"}},
	}
	r.Bind(p)
	for i, kind := range []report.EventKind{
		report.FaultStarted, report.FaultDetected, report.FaultEnded, report.Recovered,
	} {
		r.Timeline = append(r.Timeline, report.Event{At: at(4 + 2*i), Kind: kind, Run: FaultedRun})
	}
	for i, step := range []report.Step{
		report.Prepared,
		report.Revalidated,
		report.MutationAttempted,
		report.MutationConfirmed,
		report.RestorationAttempted,
		report.Restored,
	} {
		r.Journal = append(r.Journal, report.JournalEntry{At: at(3 + i), Change: "fault", Step: step})
	}
	for i := range r.Checks {
		satisfy(&r.Checks[i])
	}
	return r
}

// DuplicateCharge is Passing with a second charge in the far side's records. It states that it
// passes, and fails on two points: effects/duplicates and invariants/one-charge.
func DuplicateCharge(p *plan.Plan) *report.Report {
	r := Passing(p)
	r.ID = "run-2"
	r.StatedVerdict = report.Pass
	r.Effects = append(r.Effects, report.Effect{
		Run:    FaultedRun,
		Key:    "invoice-2",
		ID:     "ch_3",
		Tenant: p.BlastRadius.FixtureTenant,
	})
	r.Check(plan.Invariant, "one-charge").Readings[1].Value = "2"
	return r
}

func at(second int) time.Time { return time.Date(2027, 1, 5, 12, 0, second, 0, time.UTC) }

func satisfy(c *report.Check) {
	good := cmp.Or(c.Equals, c.AtLeast, c.AtMost)
	c.Readings = []report.Reading{
		{Phase: report.After, Run: ControlRun, Value: good},
		{Phase: report.After, Run: FaultedRun, Value: good},
	}
	switch c.Kind {
	case plan.SteadyState:
		c.Readings = append(c.Readings, report.Reading{Phase: report.Baseline, Value: good})
	case plan.Abort:
		c.Readings = []report.Reading{{Phase: report.During, Run: FaultedRun, Value: "0"}}
	case plan.Cleanup:
		c.Readings = []report.Reading{{Phase: report.Final, Value: good}}
	case plan.Invariant, plan.ServiceTarget, plan.Expected:
	}
}
