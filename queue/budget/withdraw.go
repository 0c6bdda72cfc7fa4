package budget

import (
	"context"
	"errors"
	"time"

	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/store"
)

// A question is outdated when its month ends, its run is cancelled, its budget is closed, or the ceiling for each run
// is removed or rises above the one that it hit. There may be any number of such questions, so a command withdraws only
// the first few and the sweep does the rest. Meanwhile, whatever would answer one withdraws it instead.
const (
	mostWithdrawnAtOnce  = 50
	mostWithdrawnInSweep = 1000
)

// canBeOutdated is the condition for a pending question that is not an adjustment. An adjustment corrects the books
// of what has already happened, so nothing that happens later makes it pointless.
const canBeOutdated = "pending = 1 AND kind NOT IN ('refund', 'charge', 'reduction')"

// Sweep withdraws the questions that are outdated, so that whoever waits on them tries again.
func (s *Service) Sweep(ctx context.Context, project string) error {
	monthsErr := s.sweepEndedMonths(ctx, project)
	runsErr := s.sweepCancelledRuns(ctx, project)
	amendedErr := s.sweepAmended(ctx, project)
	return errors.Join(monthsErr, runsErr, amendedErr)
}

func (s *Service) sweepEndedMonths(ctx context.Context, project string) error {
	const ended = `SELECT review_id FROM budget_questions
		WHERE project = ? AND ` + canBeOutdated + ` AND month > '' AND month < ? ORDER BY review_id`
	st := s.guard.Store()
	due, err := store.All(st.Read(ctx), store.Column[string], ended, project, st.Now().UTC().Format(monthLayout))
	if err != nil {
		return err
	}
	return s.withdrawInPieces(ctx, project, due)
}

// sweepAmended withdraws the questions that an amendment has overtaken. A sweep that writes is followed by another.
func (s *Service) sweepAmended(ctx context.Context, project string) error {
	const query = selectBudgets + `amendments <> '{}' AND EXISTS (
		SELECT 1 FROM budget_questions q WHERE q.project = budgets.project AND q.budget = name AND q.pending = 1)`
	st := s.guard.Store()
	amended, err := store.All(st.Read(ctx), scanBudget, query, project)
	if err != nil {
		return err
	}
	for _, b := range amended {
		reviewIDs, err := b.at(st.Now()).overtaken(st.Read(ctx), mostWithdrawnInSweep)
		if err != nil {
			return err
		}
		if err := s.withdrawInPieces(ctx, project, reviewIDs); err != nil {
			return err
		}
	}
	return nil
}

// overtaken lists the reviews of up to limit questions that the budget's present terms have made outdated.
func (b Budget) overtaken(r store.Reader, limit int) ([]string, error) {
	const pending = "SELECT review_id FROM budget_questions WHERE project = ? AND budget = ? AND " + canBeOutdated
	if b.IsClosed() {
		return store.All(r, store.Column[string], pending+" LIMIT ?", b.Project, b.Name, limit)
	}
	if b.RunCeiling == 0 {
		return store.All(r, store.Column[string], pending+" AND run_id <> '' LIMIT ?", b.Project, b.Name, limit)
	}
	const ofRuns = pending + " AND kind = '' AND run_id <> '' AND run_shift < ? LIMIT ?"
	return store.All(r, store.Column[string], ofRuns, b.Project, b.Name, b.runShift(), limit)
}

// outgrew reports whether q is about a run's ceiling that is now gone, or that has risen since the run hit it.
func (b Budget) outgrew(q Question) bool {
	if q.Scope.RunID == "" {
		return false
	}
	return b.RunCeiling == 0 || (q.IsEscalation() && q.RunShift < b.runShift())
}

func (s *Service) withdrawInPieces(ctx context.Context, project string, reviewIDs []string) error {
	do := func(run func(*store.Tx) error) error { return s.guard.Store().DoAsSystem(ctx, project, run) }
	return store.InPieces(reviewIDs, do, withdrawIfOutdated)
}

func withdrawEach(tx *store.Tx, reviewIDs []string) error {
	for _, id := range reviewIDs {
		if err := withdrawIfOutdated(tx, id); err != nil {
			return err
		}
	}
	return nil
}

// WithdrawIfOutdated implements review.Withdrawer.
func (kind) WithdrawIfOutdated(tx *store.Tx, asked review.Review) error {
	return withdrawIfOutdated(tx, asked.ID)
}

// withdrawIfOutdated checks for itself, because an owner may have answered since its caller read the question.
func withdrawIfOutdated(tx *store.Tx, reviewID string) error {
	q, err := FindQuestion(tx, tx.Stream(), reviewID)
	if err != nil {
		return err
	}
	reason, err := q.whyOutdated(tx, tx.Stream(), tx.Now())
	if err != nil || reason == "" {
		return err
	}
	return q.withdraw(tx, reason)
}

// whyOutdated says why a pending question no longer matters. It is empty if the question still does.
func (q Question) whyOutdated(r store.Reader, project string, now time.Time) (string, error) {
	if !q.Pending || q.Kind().adjusts() {
		return "", nil
	}
	b, err := findAt(r, project, q.Scope.Budget, now)
	if err != nil {
		return "", err
	}
	cancelled, err := q.wasCancelled(r, project)
	switch {
	case err != nil:
		return "", err
	case cancelled:
		return "its run was cancelled", nil
	case b.IsClosed():
		return "its budget was closed", nil
	case q.Scope.Month != "" && q.Scope.Month < b.MonthOf(now):
		return "its month has ended, and the new month has its own ceiling", nil
	case b.outgrew(q):
		return "the ceiling for each run was raised or removed", nil
	default:
		return "", nil
	}
}

func (q Question) withdraw(tx *store.Tx, reason string) error {
	if err := review.Withdraw(tx, q.ReviewID, reason); err != nil {
		return err
	}
	return q.recordAnswer(tx, "")
}
