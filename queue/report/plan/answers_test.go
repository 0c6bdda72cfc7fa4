package plan_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/sluice-console/sluice/queue/report/plan"
	"github.com/sluice-console/sluice/queue/report/reporttest"
)

func TestSettingAQuestionAsideIsAWeakening(t *testing.T) {
	with := func(reason string) *plan.Plan {
		return reporttest.Plan(t, "title:", "not_applicable: {spread_stopped: "+reason+"}\ntitle:")
	}
	plain, aside, reworded := reporttest.Plan(t), with("It only reads"), with("It writes little")
	for name, changes := range map[string][]plan.Change{
		"in a first revision": aside.Waivers(),
		"added":               plan.Diff(plain, aside),
		"reworded":            plan.Diff(aside, reworded),
	} {
		if len(changes) != 1 || changes[0].Field != "not_applicable.spread_stopped" || changes[0].Weakening == "" {
			t.Errorf("%s: %+v", name, changes)
		}
	}
	if changes := plan.Diff(aside, plain); len(changes) != 1 || changes[0].Weakening != "" {
		t.Errorf("taken back: %+v", changes)
	}
	if empty := reporttest.Plan(t, "title:", "not_applicable: {}\ntitle:"); empty.Digest() != plain.Digest() {
		t.Error("an empty not_applicable changes the digest")
	}
}

func TestChecksThatAnswerNothingDrawWarnings(t *testing.T) {
	const many, blind = "is one check that answers", "cannot tell a faulted run from the control"
	expected := func(checks ...string) string {
		text := "expected:\n"
		for i, c := range checks {
			text += fmt.Sprintf("  - {id: c%d, %s, answers: %s}\n", i, c, plan.Questions()[i])
		}
		return text
	}
	const storeIsUp = "probe: up, equals: 0"
	for name, c := range map[string]struct {
		checks string
		want   []string
	}{
		"the steady state for all six": {expected(slices.Repeat([]string{storeIsUp}, 6)...), []string{many + " 6", blind}},
		"the steady state for one":     {expected("probe: up, at_most: 1"), []string{blind}},
		"under another name":           {expected("probe: alias, equals: 0"), []string{blind}},
		"one reading twice":            {expected("probe: log, equals: 1", "probe: log, equals: 1"), []string{many + " 2"}},
		"one reading in three ways": {
			expected("probe: log, equals: 1", "probe: log, at_least: 1", "probe: log, at_most: 1"), []string{many + " 3"},
		},
		"a cause that holds with no fault": {
			"service_targets: {probe: log, equals: 1, answers: cause_explicable}\n", []string{blind},
		},
		"two bounds on one count":     {expected("probe: log, at_least: 1", "probe: log, at_most: 1"), nil},
		"two fields of one probe":     {expected("probe: log, field: a, equals: 1", "probe: log, field: b, equals: 1"), nil},
		"up throughout, as invariant": {"invariants: {" + storeIsUp + ", answers: spread_stopped}\n", nil},
	} {
		p, err := plan.Parse(edited(
			"lab:", c.checks+"lab:",
			"probes: {", `probes: {log: {command: [cat, log]}, alias: {command: ["true"], status: true}, `,
		))
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		got := slices.DeleteFunc(p.Warnings(), func(w plan.Warning) bool {
			return !strings.Contains(w.Detail, many) && !strings.Contains(w.Detail, blind)
		})
		says := func(w plan.Warning, words string) bool { return strings.Contains(w.Detail, words) }
		if !slices.EqualFunc(got, c.want, says) {
			t.Errorf("%s: got %v, want %q", name, got, c.want)
		}
	}
}

func TestEveryFaultOfTheLabIsInOneClass(t *testing.T) {
	var classed []plan.Response
	for _, class := range append(plan.FaultClasses(), plan.ClassOther) {
		classed = append(classed, class.Responses()...)
	}
	slices.Sort(classed)
	if !slices.Equal(classed, slices.Sorted(slices.Values(plan.Responses()))) {
		t.Errorf("the classes hold %v", classed)
	}
}
