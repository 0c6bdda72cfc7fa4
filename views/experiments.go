package views

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/sluice-console/sluice/internal/words"
	"github.com/sluice-console/sluice/queue/experiment"
	"github.com/sluice-console/sluice/queue/report"
	"github.com/sluice-console/sluice/store"
)

// ExperimentList is what the four lists under /experiments share.
type ExperimentList struct {
	Cursor   string
	Findings map[experiment.FindingState]int64
}

// PlanHistory is all that has happened to one plan.
type PlanHistory struct {
	experiment.PlanStatus
	Revisions                   store.Page[experiment.Revision]
	Runs                        store.Page[experiment.Standing]
	Findings                    store.Page[experiment.Finding]
	RevisionsCursor, RunsCursor string
}

func (l ExperimentList) tabs(current string) []tab {
	all := []tab{
		{label: "Reports", href: "/experiments"},
		{label: "Plans", href: "/experiments/plans"},
		{label: "Findings", href: "/experiments/findings", count: unlessZero(int(l.Findings[experiment.Open]))},
		{label: "Releases", href: "/experiments/releases"},
	}
	for i := range all {
		all[i].current = all[i].label == current
	}
	return all
}

func (l ExperimentList) findingTabs(filter experiment.FindingFilter) (all []tab) {
	states := []experiment.FindingState{experiment.Open, experiment.Accepted, experiment.Fixed, experiment.AnyState}
	for _, state := range states {
		all = append(all, tab{
			label: words.Capitalized(state), href: Link("/experiments/findings", "state", string(state), "plan", filter.PlanID),
			count: pick(filter.PlanID == "", unlessZero(int(l.Findings[state])), ""), current: state == filter.State,
		})
	}
	return all
}

func verdictBadge(verdict report.Verdict) Badge {
	tones := map[report.Verdict]Tone{report.Pass: Green, report.Fail: Red, report.Inconclusive: Amber}
	return Badge{codeWords(verdict), tones[verdict]}
}

func reportBadge(r experiment.Report) Badge {
	return pick(r.IsWithdrawn(), Badge{"Withdrawn", Neutral}, verdictBadge(r.Verdict))
}

// byJudgement is empty if the evidence alone gave every pass.
func byJudgement(r experiment.Report) string {
	judged := r.PassedByJudgement()
	return pick(judged == 0, "", words.Count(judged, "point")+" passed by judgement")
}

func activationBadge(activation report.Activation) Badge {
	return map[report.Activation]Badge{
		report.ActivationProven: {"Proven", Green}, report.ActivationReported: {"Only reported", Amber},
		report.ActivationFailed: {"Failed to inject", Amber}, report.ActivationNone: {"Never fired", Amber},
	}[activation]
}

func revisionBadge(state experiment.PlanState) Badge {
	tones := map[experiment.PlanState]Tone{experiment.PlanApproved: Green, experiment.PlanPending: Amber}
	return Badge{words.Capitalized(state), tones[state]}
}

func findingBadge(f experiment.Finding) Badge {
	if f.Retracted != "" {
		return Badge{"Closed", Neutral}
	}
	return map[experiment.FindingState]Badge{
		experiment.Open:     {"Open", Red},
		experiment.Accepted: {"Accepted risk", Amber},
		experiment.Fixed:    {"Fixed", Green},
	}[f.State]
}

func releaseBadge(release experiment.Release) Badge {
	return pick(release.Qualified(), Badge{"Qualified", Green}, Badge{"Not qualified", Red})
}

func requiredPlanBadge(e experiment.Evidence) Badge {
	return map[experiment.Result]Badge{
		experiment.Qualified:    {"Qualifies", Green},
		experiment.RiskTaken:    {"Accepted risk", Amber},
		experiment.Missing:      {"No report", Neutral},
		experiment.Failed:       {"Failed", Red},
		experiment.NotQualified: {"Does not qualify", Amber},
	}[e.Result]
}

// reportLacks names in a few words what keeps a report from qualifying.
func reportLacks(s experiment.Standing) string {
	if s.IsWithdrawn() {
		return "withdrawn"
	}
	words := map[string]string{
		"passes":        "did not pass",
		"runtime":       "not the real process",
		"signed":        "no trusted signature",
		"approved_plan": "no approved plan",
		"signed_off":    "no sign-off",
	}
	var unmet []string
	for _, requirement := range s.Requirements() {
		if !requirement.Met {
			unmet = append(unmet, words[requirement.ID])
		}
	}
	return dotted(unmet...)
}

func reportSource(s experiment.Standing) string {
	imports := map[report.Format]string{report.ChaosToolkit: "Chaos Toolkit import", report.Litmus: "Litmus import"}
	bases := map[report.Basis]string{
		report.Runtime: "real process", report.Fixture: "test fixture", report.Sample: "sample workflow",
	}
	return cmp.Or(imports[s.Format], bases[s.Basis], string(s.Basis))
}

// findingOpenedWords says what went wrong. The event's own description has the title, which says the opposite.
func findingOpenedWords(e experiment.FindingOpened) string {
	return "opened a finding in plan " + e.PlanID + ": " + experiment.Finding{Point: e.Point, Title: e.Title}.Headline()
}

// fullStop is Sentence for text that may start with an ID, whose letter case matters.
func fullStop(text string) string { return strings.TrimSuffix(text, ".") + "." }

func revisionLabel(number int) string { return "Revision " + strconv.Itoa(number) }

// experimentPageLink is Link for a pager, whose links are empty where there is no such page.
func experimentPageLink(exists bool, path string, pairs ...string) string {
	return pick(exists, Link(path, pairs...), "")
}
