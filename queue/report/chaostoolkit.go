package report

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/sluice-console/sluice/internal/check"
	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/queue/report/plan"
)

// importedRun is the ID of the one run that a journal describes.
const importedRun = "method"

// journal is a Chaos Toolkit journal. Of its free text, only a title and probe names can reach a report.
type journal struct {
	node
	secrets secrets
}

func importJournal(root node) (*Report, error) {
	if !root.has("status") || !root.has("experiment") {
		return nil, problem.Field("status",
			"and experiment are both required in a Chaos Toolkit journal; send the whole journal.json")
	}
	experiment := root.at("experiment")
	j := journal{root, secretsOf(experiment.at("secrets"), experiment.at("configuration"))}
	r := &Report{
		Schema: Version, Format: ChaosToolkit, Basis: Imported, Title: j.title(),
		Injector:  Injector{Name: "chaostoolkit", Version: j.safeName(root.at("chaoslib-version"), "")},
		StartedAt: root.at("start").time(), EndedAt: root.at("end").time(),
		Runs: []Run{{ID: importedRun, Role: Faulted, Injection: j.injection()}},
	}
	r.Completion, r.StopReason = j.completion()
	if err := j.addChecks(r); err != nil {
		return nil, err
	}
	r.Plan.ID = j.planID()
	if actions := j.actions(); len(actions) > 0 && j.ranActions() {
		r.Journal = j.rollbacks()
		if at := actions[0].at("start").time(); !at.IsZero() && r.Runs[0].Injection == Applied {
			r.Timeline = []Event{{At: at, Kind: FaultStarted, Run: importedRun}}
		}
	}
	return r, nil
}

// title keeps the experiment's own only where nothing can have been substituted into it. A secret
// from the environment or a vault is not in the journal, so searching the title would not find it.
func (j journal) title() string {
	title := strings.TrimSpace(j.at("experiment", "title").text())
	mayHoldSecret := j.secrets.exist || strings.Contains(title, "://")
	if mayHoldSecret || title == "" || check.Line("title", title, check.MaxTitle) != nil {
		return "Chaos Toolkit experiment"
	}
	return title
}

// planID is the same for every journal of one experiment, so that they share a history.
func (j journal) planID() string {
	names := []string{j.title()}
	probes := j.at("experiment", "steady-state-hypothesis", "probes").items()
	for _, activity := range slices.Concat(probes, j.at("experiment", "method").items()) {
		names = append(names, j.safeName(activity.at("name"), ""))
	}
	return "chaostoolkit-" + shortDigest(names)
}

func (j journal) safeName(n node, fallback string) string {
	name := strings.ReplaceAll(n.text(), " ", "-")
	if check.Name("name", name) != nil || j.secrets.appearIn(name) {
		return fallback
	}
	return name
}

// dryMode says what a dry run left out, and is empty for a real run. The mode "pause" skips only the pauses.
func (j journal) dryMode() string {
	mode := j.at("experiment", "dry").word()
	if slices.Contains([]string{"false", "0", "no-dry", "pause"}, mode) {
		return ""
	}
	return mode
}

// ranActions holds for a dry run of the probes too, whose changes are real and must be rolled back.
func (j journal) ranActions() bool { return j.dryMode() == "" || j.dryMode() == "probes" }

func (j journal) completion() (Completion, string) {
	switch status := j.at("status").word(); {
	case j.dryMode() != "":
		return Dry, ""
	case j.at("steady_states", "before", "steady_state_met").word() == "false":
		return Partial, "baseline_unmet"
	case status == "aborted" || status == "interrupted":
		return Partial, status
	case status != "completed" && status != "failed":
		return Partial, "unknown_status"
	case len(j.at("run").items()) < len(j.at("experiment", "method").items()):
		return Partial, "activities_skipped"
	default:
		return Complete, ""
	}
}

// actions are the method's activities that ran and were not probes.
func (j journal) actions() []node {
	return slices.DeleteFunc(j.at("run").items(), func(run node) bool {
		return run.at("activity", "type").word() == "probe"
	})
}

func (j journal) injection() Injection {
	actions := j.actions()
	switch completion, _ := j.completion(); {
	case completion == Dry || len(actions) == 0:
		return ""
	case slices.ContainsFunc(actions, activityFailed):
		return InjectionFailed
	case slices.ContainsFunc(actions, foundNoTarget):
		return ""
	default:
		return Applied
	}
}

// foundNoTarget knows the drivers' habit of returning what they acted on, as terminate_pods does with its pods.
func foundNoTarget(run node) bool {
	targets, isList := run.at("output").value.([]any)
	return isList && len(targets) == 0
}

// activityFailed looks past "succeeded", which says only that the command or request was made.
func activityFailed(run node) bool {
	if run.at("status").word() != "succeeded" {
		return true
	}
	status, err := strconv.Atoi(run.at("output", "status").text())
	switch provider := run.at("activity", "provider", "type").word(); {
	case err != nil:
		return false
	case provider == "process" || run.at("output").has("stdout", "stderr"):
		return status != 0
	default:
		return status >= 400
	}
}

// rollbacks makes each declared rollback a change, which only its success restores.
func (j journal) rollbacks() []JournalEntry {
	var entries []JournalEntry
	ran := j.at("rollbacks").items()
	injectedAt := j.actions()[0].at("start").time()
	for i := range max(len(ran), len(j.at("experiment", "rollbacks").items())) {
		change := fmt.Sprintf("rollback-%d", i+1)
		entries = append(entries, JournalEntry{At: injectedAt, Change: change, Step: MutationAttempted})
		if i >= len(ran) {
			continue
		}
		end := JournalEntry{At: ran[i].at("end").time(), Change: change, Step: Restored}
		if activityFailed(ran[i]) {
			end.Step = RestorationFailed
		}
		start := JournalEntry{At: ran[i].at("start").time(), Change: change, Step: RestorationAttempted}
		entries = append(entries, start, end)
	}
	return entries
}

func (j journal) addChecks(r *Report) error {
	states := j.at("steady_states")
	switch j.dryMode() {
	case "":
	case "actions": // The probes ran, but under no fault.
		return j.addReadings(r, states.at("before"), Reading{Phase: Baseline})
	default: // The probes did not run, whatever the journal says of them.
		return nil
	}
	if err := j.addReadings(r, states.at("before"), Reading{Phase: Baseline}); err != nil {
		return err
	}
	for _, state := range states.at("during").items() {
		if err := j.addReadings(r, state, Reading{Phase: During, Run: importedRun}); err != nil {
			return err
		}
	}
	if err := j.addReadings(r, states.at("after"), Reading{Phase: After, Run: importedRun}); err != nil {
		return err
	}
	// Old versions record no probes, and mark a deviation only by the status.
	deviated := j.at("deviated").word() == "true" ||
		(j.at("status").word() == "failed" && len(j.at("run").items()) > 0) ||
		states.at("after", "steady_state_met").word() == "false"
	isBroken := func(c Check) bool { return slices.ContainsFunc(c.Readings, c.brokenBy) }
	if deviated && !slices.ContainsFunc(r.Checks, isBroken) {
		r.addReading("hypothesis", Reading{Phase: After, Run: importedRun, Value: "false"})
	}
	return nil
}

func (j journal) addReadings(r *Report, state node, reading Reading) error {
	const mostProbes = 100
	probes := state.at("probes").items()
	if err := check.Count("steady_states.probes", len(probes), mostProbes); err != nil {
		return err
	}
	for i, probe := range probes {
		reading.Value = plan.Value(strconv.FormatBool(probe.at("tolerance_met").word() == "true"))
		r.addReading(j.safeName(probe.at("activity", "name"), fmt.Sprintf("probe-%d", i+1)), reading)
	}
	return nil
}

// addReading records whether another tool's probe was met. A repeat adds nothing.
func (r *Report) addReading(id string, reading Reading) {
	c := r.Check(plan.SteadyState, id)
	if c == nil && len(r.Checks) <= maxChecks { // one too many, so that Validate refuses the file
		r.Checks = append(r.Checks, Check{Kind: plan.SteadyState, ID: id, Condition: plan.Condition{Equals: "true"}})
		c = &r.Checks[len(r.Checks)-1]
	}
	if c != nil && !slices.Contains(c.Readings, reading) {
		c.Readings = append(c.Readings, reading)
	}
}
