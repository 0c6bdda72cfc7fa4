package report

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/sluice-console/sluice/queue/report/plan"
)

// litmusVerdict is the ID of the check that stands for a failure which no probe explains.
const litmusVerdict = "litmus-verdict"

// The states of a target. Disk faults write their own two. A target that is only "targeted" met a fault
// that has nothing to undo, such as a deleted pod.
var (
	litmusInPlace = []string{"injected", "detached"}
	litmusUndone  = []string{"reverted", "re-attached"}
)

// litmusResult is the status of one ChaosResult.
type litmusResult struct {
	run        string
	verdict    string
	percentage plan.Value
	// failure is Litmus's own account of what went wrong, in lower case. It is free text, so it is searched for
	// the words that Litmus uses and never kept.
	failure string
	probes  []litmusProbe
	targets []string // their states
}

type litmusProbe struct {
	id     string
	phase  Phase
	passed bool
}

func readLitmusResult(run string, status node) litmusResult {
	experiment := status.at("experimentStatus").or(status.at("experimentstatus"))
	output := experiment.at("errorOutput")
	result := litmusResult{
		run:        run,
		verdict:    experiment.at("verdict").word(),
		percentage: plan.Value(experiment.at("probeSuccessPercentage").word()),
		probes:     readLitmusProbes(status.at("probeStatuses").or(status.at("probeStatus")).items()),
	}
	if result.verdict != "pass" {
		parts := []string{experiment.at("failStep").word(), output.at("errorCode").word(), output.at("reason").word()}
		result.failure = strings.Join(parts, " ")
	}
	for _, target := range status.at("history", "targets").items() {
		result.targets = append(result.targets, target.at("chaosStatus").word())
	}
	return result
}

// litmusPhases says when a probe was read, by its mode or, in older results, the key of its status.
var litmusPhases = map[string]Phase{"sot": Baseline, "prechaos": Baseline, "onchaos": During, "continuous": During}

// readLitmusProbes reads both shapes of a probe's status: {verdict: Passed}, and the older {PostChaos: Passed}.
func readLitmusProbes(probes []node) (read []litmusProbe) {
	for i, probe := range probes {
		id := nameOr(probe.at("name"), fmt.Sprintf("probe-%d", i+1))
		for _, key := range []string{"PreChaos", "Continuous", "OnChaos", "PostChaos", "verdict"} {
			word := probe.at("status", key).word()
			passed := strings.HasPrefix(word, "passed")
			if passed || strings.HasPrefix(word, "failed") || strings.HasPrefix(word, "better luck") {
				phase := cmp.Or(litmusPhases[strings.ToLower(key)], litmusPhases[probe.at("mode").word()], After)
				read = append(read, litmusProbe{id, phase, passed})
			}
		}
	}
	return read
}

func (l litmusResult) says(words ...string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(l.failure, word) })
}

func (l litmusResult) probeFailed(phases ...Phase) bool {
	return slices.ContainsFunc(l.probes, func(p litmusProbe) bool { return !p.passed && slices.Contains(phases, p.phase) })
}

func (l litmusResult) touchedATarget() bool {
	return slices.ContainsFunc(l.targets, func(state string) bool { return state != "" })
}

// endedBeforeTheFault does not go by the targets alone, since their history may be of an earlier run.
func (l litmusResult) endedBeforeTheFault() bool {
	return l.says("[pre-chaos]", "(pre-chaos)", `"phase":"prechaos"`) ||
		(l.verdict != "pass" && l.probeFailed(Baseline) && !l.touchedATarget())
}

// injectionFailed tells a fault that could not be made from a system that broke under it.
// Litmus puts both in its "inject" phase.
func (l litmusResult) injectionFailed() bool {
	if l.says("probe_error", "probe_failure", "status_checks", "chaos_revert", "post-chaos") {
		return false
	}
	return l.says("inject", "target_selection", "helper_", "container_runtime") ||
		(l.says("[chaos]") && !l.touchedATarget() && !l.says("probe"))
}

func (l litmusResult) injection() Injection {
	switch {
	case l.endedBeforeTheFault():
		return ""
	case l.injectionFailed():
		return InjectionFailed
	case l.verdict == "pass" || l.touchedATarget() || l.says("post-chaos", "postchaos") || l.probeFailed(During, After):
		return Applied
	default:
		return ""
	}
}

// stopReason is empty if the run went to its end.
func (l litmusResult) stopReason() string {
	switch {
	case l.verdict != "pass" && l.verdict != "fail":
		return "not_finished"
	case l.endedBeforeTheFault():
		return "baseline_unmet"
	case l.injectionFailed():
		return "injection_failed"
	default:
		return ""
	}
}

func (l litmusResult) addTo(r *Report) {
	r.Runs = append(r.Runs, Run{ID: l.run, Role: Faulted, Injection: l.injection()})
	if reason := l.stopReason(); reason != "" {
		r.Completion, r.StopReason = Partial, reason
	}
	l.addReadings(r)
	r.Journal = append(r.Journal, l.journal()...)
}

// reached reports whether the run got as far as reading the probes of a phase. Older versions of Litmus mark every
// probe that they did not reach as failed.
func (l litmusResult) reached(phase Phase) bool {
	switch {
	case phase == Baseline:
		return true
	case l.endedBeforeTheFault():
		return false
	case l.injectionFailed():
		return phase == During && l.touchedATarget()
	default:
		return true
	}
}

func (l litmusResult) addReadings(r *Report) {
	for _, probe := range l.probes {
		if l.reached(probe.phase) {
			r.addReading(probe.id, Reading{Phase: probe.phase, Run: l.run, Value: plan.Value(strconv.FormatBool(probe.passed))})
		}
	}
	shortfall := l.verdict == "pass" && l.percentage.IsNumber() && !plan.Condition{AtLeast: "100"}.Holds(l.percentage)
	failed := l.verdict == "fail" && l.stopReason() == ""
	if (failed || shortfall) && !l.probeFailed(During, After) {
		r.addReading(litmusVerdict, Reading{Phase: After, Run: l.run, Value: "false"})
	}
}

func (l litmusResult) journal() (entries []JournalEntry) {
	for i, state := range l.targets {
		change := fmt.Sprintf("%s/target-%d", l.run, i+1)
		made := JournalEntry{Change: change, Step: MutationConfirmed}
		switch {
		case slices.Contains(litmusUndone, state):
			entries = append(entries, made, JournalEntry{Change: change, Step: Restored})
		case l.verdict == "awaited" || state == "" || state == "targeted":
			// Either the run is still under way, or there is nothing to undo.
		case slices.Contains(litmusInPlace, state):
			entries = append(entries, made)
		default:
			entries = append(entries, JournalEntry{Change: change, Step: Prepared, Code: unknownState})
		}
	}
	if l.says("chaos_revert") {
		entries = append(entries, JournalEntry{Change: l.run + "/revert", Step: RestorationFailed})
	}
	return entries
}
