package plan

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/sluice-console/sluice/internal/duration"
)

// A rule reports whether a change of value weakens a plan. An absent value is empty.
type rule func(before, after string) bool

func changed(_, _ string) bool          { return true }
func present(_, after string) bool      { return after != "" }
func replaced(before, _ string) bool    { return before != "" }
func removed(before, after string) bool { return stated(before) && !stated(after) }

// raised is for an upper limit, where none is the loosest.
func raised(before, after string) bool {
	return before != "" && (after == "" || !Value(after).atMost(Value(before)))
}

// lowered is for a lower limit, where none is the loosest.
func lowered(before, after string) bool {
	return before != "" && (after == "" || !Value(before).atMost(Value(after)))
}

func withDefault(value string, r rule) rule {
	return func(before, after string) bool { return r(cmp.Or(before, value), cmp.Or(after, value)) }
}

func shortened(before, after string) bool {
	was, _ := duration.Parse(before) // a plan's durations are valid
	now, _ := duration.Parse(after)
	return now < was
}

func lengthened(before, after string) bool {
	return before != "" && (after == "" || shortened(after, before))
}

func gained(before, after string) bool {
	var was, now []string // an absent list does not decode, and stays empty
	_ = json.Unmarshal([]byte(before), &was)
	_ = json.Unmarshal([]byte(after), &now)
	return slices.ContainsFunc(now, func(item string) bool { return !slices.Contains(was, item) })
}

func lost(before, after string) bool { return gained(after, before) }

// weakenings is searched in order. A pattern covers the paths that start with it; * is any one
// step, and CHECKS any list of checks.
var weakenings = []struct {
	pattern string
	applies rule
	why     string
}{
	{"abort_if.*.at_least", func(b, a string) bool { return lowered(a, b) }, "the experiment stops later"},
	{"abort_if.*.at_most", func(b, a string) bool { return raised(a, b) }, "the experiment stops later"},
	{"abort_if.*.equals", changed, "the experiment stops on something else"},
	{"CHECKS.*.at_most", raised, "the limit is looser"},
	{"CHECKS.*.at_least", lowered, "the limit is looser"},
	{"CHECKS.*.equals", replaced, "another result now passes"},
	{"CHECKS.*.description", replaced, "the statement is reworded, and may ask for less"},
	{"CHECKS.*.answers", changed, "a review question is answered by other evidence"},
	{"CHECKS.*.*", changed, "the check reads something else"},
	{"CHECKS.*", replaced, "a check is gone"},
	{"not_applicable", present, "a review question needs no evidence"},
	{"environment", changed, "the experiment runs somewhere else"},
	{"hypothesis", changed, "the claim is reworded, and may say less"},
	{"fault", changed, "the fault is different, and may be milder"},
	{"blast_radius.fixture_tenant", changed, "another tenant's records may change"},
	{"blast_radius.hosts", gained, "more hosts may be reached"},
	{"blast_radius", raised, "the blast radius is wider"},
	{"recovery_target_minutes", raised, "recovery may take longer"},
	{"detection_target_seconds", withDefault("60", raised), "detection may take longer"},
	{"recovery_point_seconds", raised, "more work may be lost"},
	{"manual_steps", changed, "what recovery asks of people is different"},
	{"boundaries.*.max_attempts", raised, "a call may be repeated more often"},
	{"boundaries.*.request_deadline", lengthened, "a call may wait longer"},
	{"boundaries.*.checkpoints", lost, "a checkpoint is gone"},
	{"boundaries.*.evidence", lost, "a source of evidence is gone"},
	{"boundaries.*.depends_on", lost, "a shared dependency may now go unseen"},
	{"boundaries.*.*", removed, "the boundary promises less"},
	{"boundaries.*", replaced, "a boundary is no longer covered"},
	{"lab.faulted_runs", withDefault("1", lowered), "fewer runs meet the fault"},
	{"lab.settle.readings", withDefault("3", lowered), "a run counts as settled sooner"},
	{"lab.settle.interval", withDefault("250ms", shortened), "a run counts as settled sooner"},
	{"lab.worker.restarts", withDefault("0", raised), "the worker gets more tries"},
	{"lab.worker.digest", replaced, "another worker may run"},
	{"lab.probes", changed, "evidence is read in another way"},
	{"lab.evidence", replaced, "evidence is read in another way, or not at all"},
	{"lab", changed, "the lab runs something else"},
}

func weakening(path []string, before, after string) string {
	for _, w := range weakenings {
		if !covers(strings.Split(w.pattern, "."), path) {
			continue
		}
		if w.applies(before, after) {
			return w.why
		}
		return ""
	}
	return ""
}

func covers(pattern, path []string) bool {
	return len(pattern) <= len(path) && slices.EqualFunc(pattern, path[:len(pattern)], func(want, step string) bool {
		return want == step || want == "*" || (want == "CHECKS" && slices.Contains(Kinds(), Kind(step)))
	})
}
