package experiment

import (
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/sluice-console/sluice/queue/report"
	"github.com/sluice-console/sluice/store"
)

// A report's verdicts are recorded when it arrives, so a correction of the rules would leave wrong ones behind.
// After an upgrade the sweep therefore goes once through the stored reports, the newest first. It records a new
// outcome for each that differs, and brings the findings up to date. No earlier event changes.

// rulesVersion goes up with each release that changes a verdict of report.Assess, or what fixes a finding.
const rulesVersion = 2

// firstSeq is the start of a log, where going through the reports ends.
const firstSeq = 1

// RulesApplied records that every report from an event on has been assessed by one version of the rules.
type RulesApplied struct {
	Rules int   `json:"rules"`
	From  int64 `json:"from"`
}

// Reassessed records what a stored report comes to under corrected rules.
type Reassessed struct {
	Outcome Outcome `json:"outcome"`
}

func (RulesApplied) EventType() string { return "experiments.rules_applied" }
func (Reassessed) EventType() string   { return "report.reassessed" }

func (c RulesApplied) Describe() string {
	if c.From == firstSeq {
		return fmt.Sprintf("applied version %d of the verdict rules to every report", c.Rules)
	}
	return fmt.Sprintf("applied version %d of the verdict rules to the reports from event %d on", c.Rules, c.From)
}

func (c Reassessed) Describe() string {
	return fmt.Sprintf("assessed the report again by corrected rules, with the verdict %s", c.Outcome.Verdict)
}

func (c Reassessed) apply(r *Report, _ store.Event) { r.Outcome = c.Outcome }

func rulesCounter(rules int) string { return fmt.Sprintf("verdict_rules/%d", rules) }

func applyRules(w store.Writer, e store.Event, applied RulesApplied) error {
	before, err := store.Counter(w, e.Stream, rulesCounter(applied.Rules))
	if err != nil {
		return err
	}
	return store.Count(w, e.Stream, rulesCounter(applied.Rules), applied.From-before)
}

// assessedFrom is the event from which on all reports are known to be assessed by today's rules.
func (r records) assessedFrom() (int64, error) {
	from, err := store.Counter(r.Reader, r.project, rulesCounter(rulesVersion))
	if from == 0 {
		return math.MaxInt64, err
	}
	return from, err
}

func recordRulesApplied(tx *store.Tx, from int64) error {
	known, err := recordsIn(tx).assessedFrom()
	if err != nil {
		return err
	}
	if known <= from {
		return nil
	}
	return tx.AppendAs(store.SystemActor, "experiments", RulesApplied{Rules: rulesVersion, From: from})
}

// adoptRules spares a project the sweep if the report that is arriving is its first.
func adoptRules(tx *store.Tx) error {
	hasReports, err := store.Value[bool](tx, "SELECT 1 FROM reports WHERE project = ? LIMIT 1", tx.Stream())
	if err != nil {
		return err
	}
	if hasReports {
		return nil
	}
	return recordRulesApplied(tx, firstSeq)
}

// reassessStored takes the next reports, for about a second. What it writes makes the next sweep due at once.
func (s *Service) reassessStored(ctx context.Context, project string) error {
	const batch = 200
	r := s.recordsOf(ctx, project)
	from, err := r.assessedFrom()
	if err != nil {
		return err
	}
	if from == firstSeq {
		return nil
	}
	const older = "SELECT id FROM reports WHERE project = ? AND seq < ? ORDER BY seq DESC LIMIT ?"
	reportIDs, err := store.All(r, store.Column[string], older, project, from, batch)
	if err != nil {
		return err
	}
	if len(reportIDs) == 0 && from == math.MaxInt64 {
		return nil
	}
	finished := len(reportIDs) < batch
	started := time.Now()
	for _, id := range reportIDs {
		of, err := r.report(id)
		if err != nil {
			return err
		}
		if err := s.reassessOne(ctx, r, of); err != nil {
			return err
		}
		from = of.Seq
		if time.Since(started) > time.Second {
			finished = false
			break
		}
	}
	if finished {
		from = firstSeq
	}
	return s.guard.Store().DoAsSystem(ctx, project, func(tx *store.Tx) error { return recordRulesApplied(tx, from) })
}

// reassessOne reads and assesses the evidence before it takes the project's lock, since a large report is slow.
func (s *Service) reassessOne(ctx context.Context, r records, of Report) error {
	assessment, err := r.assess(of)
	if err != nil {
		return err
	}
	outcome := outcomeOf(assessment)
	mayHaveWrongFindings := len(of.Judgements) > 0 || of.SignOff == SignOffRejected
	if outcome.sameVerdicts(of.Outcome) && !mayHaveWrongFindings {
		return nil
	}
	return s.guard.Store().DoAsSystem(ctx, r.project, func(tx *store.Tx) error {
		current, err := recordsIn(tx).report(of.ID)
		if err != nil {
			return err
		}
		if !slices.EqualFunc(current.Judgements, of.Judgements, sameJudgement) {
			return nil // That judgement has assessed it by today's rules.
		}
		if !outcome.sameVerdicts(current.Outcome) {
			current, err = recordReassessment(tx, of.ID, outcome)
			if err != nil {
				return err
			}
		}
		return s.updateFindings(tx, current, assessment.With(report.Fail))
	})
}

func recordReassessment(tx *store.Tx, reportID string, outcome Outcome) (Report, error) {
	r, err := recordReport(tx, reportID, Reassessed{Outcome: outcome})
	if err != nil {
		return r, err
	}
	return r, reviseReviews(tx, r)
}

// awaitsReassessment reports whether a report's stored verdicts are wrong, and the sweep has not reached it yet.
func (r records) awaitsReassessment(of Report) (bool, error) {
	from, err := r.assessedFrom()
	if err != nil {
		return false, err
	}
	if of.Seq >= from {
		return false, nil
	}
	assessment, err := r.assess(of)
	if err != nil {
		return false, err
	}
	return !outcomeOf(assessment).sameVerdicts(of.Outcome), nil
}

func (r records) assess(of Report) (report.Assessment, error) {
	evidence, err := r.evidence(of)
	if err != nil {
		return report.Assessment{}, err
	}
	return report.Assess(evidence, of.Judgements...), nil
}

// sameVerdicts compares two outcomes in everything but their wording. The other verdicts follow from the points.
func (o Outcome) sameVerdicts(other Outcome) bool {
	return slices.Equal(o.Passed, other.Passed) && slices.Equal(o.Failed, other.Failed) &&
		len(o.Doubts) == len(other.Doubts) && len(o.NotRuntime) == len(other.NotRuntime)
}
