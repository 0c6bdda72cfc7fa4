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
	return s.asReviewer(ctx, actor, func(tx *store.Tx, actor policy.Actor) error {
		r, err := recordsIn(tx).report(reportID)
		if err != nil {
			return err
		}
		j := report.Judgement{Point: judgement.Point, Verdict: judgement.Verdict, Reason: strings.TrimSpace(judgement.Reason), By: actor.Name}
		if r.holds(j) {
			return nil
		}
		return judge(tx, r, j)
	})
}

// holds reports whether the person has already made this very judgement, as after a lost reply.
func (r Report) holds(j report.Judgement) bool {
	return slices.ContainsFunc(r.Judgements, func(made report.Judgement) bool {
		made.At = j.At
		return made == j
	})
}

func judge(tx *store.Tx, r Report, j report.Judgement) error {
	evidence, err := recordsIn(tx).evidence(r)
	if err != nil {
		return err
	}
	if err := report.Assess(evidence, r.Judgements...).CheckJudgement(j); err != nil {
		return err
	}
	assessment := report.Assess(evidence, append(r.Judgements, j)...)
	if r, err = recordReport(tx, r.ID, Judged{Point: j.Point, Verdict: j.Verdict, Reason: j.Reason, Outcome: outcomeOf(assessment)}); err != nil {
		return err
	}
	return followFindings(tx, r, assessment)
}
