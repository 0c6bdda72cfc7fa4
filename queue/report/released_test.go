package report_test

import (
	"encoding/json"
	"maps"
	"os"
	"testing"

	"github.com/sluice-console/sluice/queue/report"
	"github.com/sluice-console/sluice/queue/report/plan"
)

// Every value in testdata/released came from the first release's lab: a plan's digest, a report of a run,
// and that report's verdicts. None of them may change.
func TestReleasedPlansKeepTheirDigestsAndVerdicts(t *testing.T) {
	read := func(name string) []byte {
		t.Helper()
		data, err := os.ReadFile("testdata/released/" + name)
		if err != nil {
			t.Fatal(err)
		}
		return data
	}
	var released []struct {
		Plan, Digest, Report string
		Verdicts             map[string]report.Verdict
	}
	if err := json.Unmarshal(read("results.json"), &released); err != nil || len(released) == 0 {
		t.Fatalf("no results: %v", err)
	}
	for _, want := range released {
		p, err := plan.Parse(read(want.Plan))
		if err != nil {
			t.Fatal(err)
		}
		if p.Digest() != want.Digest {
			t.Errorf("%s has the digest %s, want %s", want.Plan, p.Digest(), want.Digest)
		}
		document, err := report.Read(read(want.Report))
		if err != nil {
			t.Fatal(err)
		}
		if departures := document.Report.Departures(p); len(departures) > 0 {
			t.Errorf("%s departs from its plan: %v", want.Report, departures)
		}
		if got := verdictsOf(report.Assess(document.Report)); !maps.Equal(got, want.Verdicts) {
			t.Errorf("%s has the verdicts\n%v, want\n%v", want.Report, got, want.Verdicts)
		}
	}
}

func verdictsOf(a report.Assessment) map[string]report.Verdict {
	all := map[string]report.Verdict{
		"verdict": a.Verdict, "containment": a.Containment, "recovery": a.Recovery, "cleanup": a.Cleanup,
	}
	for _, answer := range a.Answers {
		all[string(answer.Question)] = answer.Verdict
	}
	return all
}
