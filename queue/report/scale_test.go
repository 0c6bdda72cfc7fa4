package report_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/sluice-console/sluice/queue/report"
	"github.com/sluice-console/sluice/queue/report/plan"
	"github.com/sluice-console/sluice/queue/report/reporttest"
)

// grown is a passing report with so many faulted runs, each with fifty events, and half as many checks, each read once.
func grown(t testing.TB, runs int) *report.Report {
	r := reporttest.Passing(reporttest.Plan(t))
	for i := range runs {
		run := r.Runs[1]
		run.ID = fmt.Sprint("run-", i)
		r.Runs = append(r.Runs, run)
		for n := range 50 {
			event := r.Timeline[n%4]
			event.Run, event.At = run.ID, event.At.Add(time.Duration(n)*time.Millisecond)
			r.Timeline = append(r.Timeline, event)
		}
		if i%2 == 0 {
			r.Checks = append(r.Checks, report.Check{
				Kind: plan.Invariant, ID: run.ID, Condition: plan.Condition{AtMost: "1"},
				Readings: []report.Reading{{Phase: report.After, Run: run.ID, Value: "1"}},
			})
		}
	}
	return r
}

func TestRunsThatWereNotMeasuredAreNamedAndThenCounted(t *testing.T) {
	for runs, last := range map[int]string{5: "it was not measured after run-4", 6: "and 1 more", 40: "and 35 more"} {
		point, _ := report.Assess(grown(t, runs)).Point("invariants/run-0")
		got := point.Reasons
		namesFirst := got[0] == "it was not measured after fault-1" && got[1] == "it was not measured after run-1"
		if !namesFirst || got[len(got)-1] != last {
			t.Errorf("with %d more runs, the reasons are %q", runs, got)
		}
	}
}

// Ten times the runs should take ten times as long.
func BenchmarkAssess(b *testing.B) {
	for _, runs := range []int{190, 1900} {
		b.Run(fmt.Sprint(runs, " runs"), func(b *testing.B) {
			r := grown(b, runs)
			for b.Loop() {
				report.Assess(r)
			}
		})
	}
}

// Each probe's name is searched for each of a journal's secrets.
func BenchmarkReadAJournal(b *testing.B) {
	for _, size := range []int{500, 5000} {
		b.Run(fmt.Sprint(size, " secrets and names"), func(b *testing.B) {
			var secrets, method []string
			for i := range size {
				secrets = append(secrets, fmt.Sprintf(`"Secret %d"`, i))
				method = append(method, fmt.Sprintf(`{"name": "activity-%d"}`, i))
			}
			file := fmt.Appendf(nil,
				`{"status": "completed", "run": [], "experiment": {"secrets": [%s], "method": [%s]}}`,
				strings.Join(secrets, ","), strings.Join(method, ","))
			for b.Loop() {
				if _, err := report.Read(file); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
