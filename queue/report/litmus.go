package report

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/sluice-console/sluice/internal/check"
	"github.com/sluice-console/sluice/internal/ids"
	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/queue/report/plan"
)

// litmusResults finds the ChaosResults in a file that holds one, an array or a Kubernetes list.
func litmusResults(root node) []node {
	candidates := slices.Concat([]node{root}, root.items(), root.at("items").items())
	return slices.DeleteFunc(candidates, func(n node) bool { return n.at("kind").word() != "chaosresult" })
}

// importLitmus makes one report, in which each result is a faulted run.
func importLitmus(results []node) (*Report, error) {
	const mostResults = 100
	if len(results) > mostResults {
		return nil, problem.Field("items", "has %d results; the most is %d", len(results), mostResults)
	}
	r := &Report{
		Schema:     Version,
		Format:     Litmus,
		Basis:      Imported,
		Completion: Complete,
		Injector:   Injector{Name: "litmus"},
	}
	var experiments, identity []string
	for i, result := range results {
		experiment := nameOr(result.at("spec", "experiment"), "experiment")
		experiments = append(experiments, experiment)
		metadata := result.at("metadata")
		identity = append(identity, metadata.at("uid").text(), metadata.at("resourceVersion").text())
		for _, tally := range []string{"passedRuns", "failedRuns", "stoppedRuns"} {
			identity = append(identity, result.at("status", "history", tally).text())
		}
		r.addLitmusResult(fmt.Sprintf("%s-%d", experiment, i+1), result.at("status"))
	}
	slices.Sort(experiments)
	experiments = slices.Compact(experiments)
	r.Title = "Litmus: " + strings.Join(brief(experiments), ", ")
	r.Plan.ID = nameOr(node{"litmus-" + strings.Join(experiments, "+")}, "litmus-"+shortDigest(experiments))
	r.ID = "litmus-" + shortDigest(identity) // a result has no times, so only this tells two runs apart
	return r, nil
}

func shortDigest(parts []string) string {
	return strings.TrimPrefix(ids.Digest([]byte(strings.Join(parts, "\n"))), "sha256:")[:12]
}

func nameOr(n node, fallback string) string {
	if check.Name("name", n.text()) != nil {
		return fallback
	}
	return n.text()
}

func (r *Report) addLitmusResult(run string, status node) {
	experiment := status.at("experimentStatus").or(status.at("experimentstatus"))
	verdict := experiment.at("verdict").word()
	finished := verdict == "pass" || verdict == "fail"
	if !finished {
		r.Completion, r.StopReason = Partial, "not_finished"
	}
	targets := status.at("history", "targets").items()
	r.Runs = append(r.Runs, Run{ID: run, Role: Faulted, Injection: litmusInjection(experiment, targets)})
	probeFailed := r.addLitmusProbes(run, status.at("probeStatuses").or(status.at("probeStatus")).items())
	percentage := plan.Value(experiment.at("probeSuccessPercentage").word())
	shortfall := verdict == "pass" && percentage.IsNumber() && !plan.Condition{AtLeast: "100"}.Holds(percentage)
	if (verdict == "fail" || shortfall) && !probeFailed {
		r.addReading("litmus-verdict", Reading{Phase: After, Run: run, Value: "false"})
	}
	for i, target := range targets {
		change := fmt.Sprintf("%s/target-%d", run, i+1)
		state := target.at("chaosStatus").word()
		if state == "reverted" || (state == "injected" && verdict != "awaited") {
			r.Journal = append(r.Journal, JournalEntry{Change: change, Step: MutationConfirmed})
		}
		if state == "reverted" {
			r.Journal = append(r.Journal, JournalEntry{Change: change, Step: Restored})
		}
	}
}

func litmusInjection(experiment node, targets []node) Injection {
	touched := func(target node) bool {
		return slices.Contains([]string{"injected", "reverted"}, target.at("chaosStatus").word())
	}
	failure := experiment.at("failStep").word() + " " + experiment.at("errorOutput", "errorCode").word()
	switch verdict := experiment.at("verdict").word(); {
	case strings.Contains(failure, "inject"):
		return InjectionFailed
	case verdict == "pass" || slices.ContainsFunc(targets, touched):
		return Applied
	default:
		return ""
	}
}

// litmusPhases says when a probe was read, by its mode or, in older results, the key of its status.
var litmusPhases = map[string]Phase{"sot": Baseline, "prechaos": Baseline, "onchaos": During, "continuous": During}

// addLitmusProbes reads both shapes of a probe's status: {verdict: Passed}, and the older {PostChaos: Passed}.
func (r *Report) addLitmusProbes(run string, probes []node) (anyFailed bool) {
	for i, probe := range probes {
		id := nameOr(probe.at("name"), fmt.Sprintf("probe-%d", i+1))
		for _, key := range []string{"PreChaos", "Continuous", "OnChaos", "PostChaos", "verdict"} {
			word := probe.at("status", key).word()
			passed := strings.HasPrefix(word, "passed")
			failed := strings.HasPrefix(word, "failed") || strings.HasPrefix(word, "better luck")
			if passed || failed {
				phase := cmp.Or(litmusPhases[strings.ToLower(key)], litmusPhases[probe.at("mode").word()], After)
				r.addReading(id, Reading{Phase: phase, Run: run, Value: plan.Value(strconv.FormatBool(passed))})
				anyFailed = anyFailed || (failed && phase != Baseline)
			}
		}
	}
	return anyFailed
}
