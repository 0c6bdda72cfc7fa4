package experiment

import (
	"context"
	"slices"
	"strings"

	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/report"
	"github.com/sluice-console/sluice/store"
)

// Judgement is a person's answer to a point that a report's evidence left open.
type Judgement struct {
	Point   string         `json:"point" doc:"The ID of a point that is settleable."`
	Verdict report.Verdict `json:"verdict" enum:"pass,fail"`
	Reason  string         `json:"reason" doc:"How you know."`
}

// Judge settles an inconclusive point, in place of any earlier judgement of it. A fail opens a finding
// like any other, and a report that was already signed off goes back to the queue.
func (s *Service) Judge(ctx context.Context, actor policy.Actor, reportID string, judgement Judgement) error {
	j := report.Judgement{Point: judgement.Point, Verdict: judgement.Verdict, Reason: strings.TrimSpace(judgement.Reason), By: actor.Name}
	var early *ruling
	if actor.Can(policy.ReviewExperiments) { // a large report is slow to assess, so that is tried before the lock is taken
		early, _ = records{Reader: s.guard.Store().Read(ctx), project: actor.Project}.rule(reportID, j) // the command meets any fault again
	}
	return s.asReviewer(ctx, actor, func(tx *store.Tx, _ policy.Actor) error {
		r, err := recordsIn(tx).report(reportID)
		if err != nil || r.holds(j) {
			return err
		}
		current := early
		if current == nil || !slices.Equal(current.after, r.Judgements) {
			if current, err = recordsIn(tx).rule(reportID, j); err != nil {
				return err
			}
		}
		return current.record(tx, reportID, j)
	})
}

// holds reports whether the person has already made this very judgement, as after a lost reply.
func (r Report) holds(j report.Judgement) bool {
	return slices.ContainsFunc(r.Judgements, func(made report.Judgement) bool {
		made.At = j.At
		return made == j
	})
}

// ruling is what a report comes to with one more judgement.
type ruling struct {
	after      []report.Judgement // those that were there before
	assessment report.Assessment
	refusal    error
}

func (r records) rule(reportID string, j report.Judgement) (*ruling, error) {
	of, err := r.report(reportID)
	if err != nil {
		return nil, err
	}
	evidence, err := r.evidence(of)
	if err != nil {
		return nil, err
	}
	refusal := report.Assess(evidence, of.Judgements...).CheckJudgement(j)
	return &ruling{of.Judgements, report.Assess(evidence, append(slices.Clip(of.Judgements), j)...), refusal}, nil
}

func (u ruling) record(tx *store.Tx, reportID string, j report.Judgement) error {
	if u.refusal != nil {
		return u.refusal
	}
	r, err := recordReport(tx, reportID, Judged{Point: j.Point, Verdict: j.Verdict, Reason: j.Reason, Outcome: outcomeOf(u.assessment)})
	if err != nil {
		return err
	}
	return followFindings(tx, r, u.assessment)
}
