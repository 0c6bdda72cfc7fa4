package experiment

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/sluice-console/sluice/internal/problem"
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
// like any other, and correcting it to a pass takes that failure back. A report whose sign-off was already
// given or refused goes back to the queue.
func (s *Service) Judge(ctx context.Context, actor policy.Actor, reportID string, judgement Judgement) error {
	j := report.Judgement{
		Point:   judgement.Point,
		Verdict: judgement.Verdict,
		Reason:  strings.TrimSpace(judgement.Reason),
		By:      actor.Name,
	}
	if err := actor.Need(policy.ReviewExperiments); err != nil {
		// The refusal goes through the guard, which records a machine's attempt.
		return s.asReviewer(ctx, actor, func(*store.Tx, policy.Actor) error { return err })
	}
	for {
		if err := s.tryToJudge(ctx, actor, reportID, j); !errors.Is(err, errJudgedMeanwhile) {
			return err
		}
	}
}

// Seen stands for the report's judgements, for Judge. See store.WithSeen.
func (r Report) Seen() string { return store.SeenAs(r.Judgements) }

var errJudgedMeanwhile = problem.New(problem.Conflict, "revision_changed", "somebody else has just judged this report")

// tryToJudge assesses the report before it takes the project's lock, since a large one is slow.
// If another judgement came in between, it returns errJudgedMeanwhile and the caller must try again.
func (s *Service) tryToJudge(ctx context.Context, actor policy.Actor, reportID string, j report.Judgement) error {
	next, err := records{Reader: s.guard.Store().Read(ctx), project: actor.Project}.reassess(reportID, j)
	if err != nil {
		return err
	}
	return s.asReviewer(ctx, actor, func(tx *store.Tx, _ policy.Actor) error {
		r, err := recordsIn(tx).report(reportID)
		switch {
		case err != nil:
			return err
		case r.hasJudgement(j):
			return nil
		case r.IsWithdrawn():
			return r.withdrawnProblem()
		case !slices.EqualFunc(next.earlier, r.Judgements, sameJudgement):
			return errJudgedMeanwhile
		case next.refusal != nil:
			return next.refusal
		}
		const changed = "somebody has judged this report since you opened it. Read their judgement first"
		if err := tx.RequireSeen(r.Seen(), changed); err != nil {
			return err
		}
		return s.recordJudgement(tx, reportID, j, next.assessment)
	})
}

func (s *Service) recordJudgement(tx *store.Tx, reportID string, j report.Judgement, a report.Assessment) error {
	judged := Judged{Point: j.Point, Verdict: j.Verdict, Reason: j.Reason, Outcome: outcomeOf(a)}
	r, err := recordReport(tx, reportID, judged)
	if err != nil {
		return err
	}
	if r.SignOff == SignOffRejected {
		point, _ := a.Point(j.Point)
		r, err = recordReport(tx, reportID, AskedAgain{Reason: "“" + point.Title + "” now has a judgement."})
		if err != nil {
			return err
		}
	}
	return s.updateFindings(tx, r, a.With(report.Fail))
}

// hasJudgement reports whether the person has already made this very judgement, as after a lost reply.
func (r Report) hasJudgement(j report.Judgement) bool {
	return slices.ContainsFunc(r.Judgements, func(made report.Judgement) bool { return sameJudgement(made, j) })
}

// sameJudgement compares two judgements in everything but their times.
func sameJudgement(a, b report.Judgement) bool {
	a.At = b.At
	return a == b
}

// reassessment is what a report comes to with one more judgement.
type reassessment struct {
	earlier    []report.Judgement // the judgements that the report had when it was assessed
	assessment report.Assessment
	refusal    error // why the new judgement is not allowed, or nil
}

func (r records) reassess(reportID string, j report.Judgement) (*reassessment, error) {
	of, err := r.report(reportID)
	if err != nil {
		return nil, err
	}
	evidence, err := r.evidence(of)
	if err != nil {
		return nil, err
	}
	return &reassessment{
		earlier:    of.Judgements,
		assessment: report.Assess(evidence, append(slices.Clip(of.Judgements), j)...),
		refusal:    report.Assess(evidence, of.Judgements...).CheckJudgement(j),
	}, nil
}
