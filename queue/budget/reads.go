package budget

import (
	"context"
	"time"

	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/store"
)

// querySnapshot finds a budget for an actor who may read, and runs read on it. All of read's queries see the same
// moment, so that the figures add up.
func querySnapshot[T any](
	ctx context.Context, s *Service, actor policy.Actor, name string, read func(store.Reader, Budget) (T, error),
) (result T, err error) {
	err = s.guard.Snapshot(ctx, actor, policy.Read, func(r store.Reader) error {
		b, err := findAt(r, actor.Project, name, s.guard.Store().Now())
		if err != nil {
			return err
		}
		result, err = read(r, b)
		return err
	})
	return result, err
}

// Burn samples a budget's own balance at even steps, from the start of its period until now.
func (s *Service) Burn(
	ctx context.Context, actor policy.Actor, name string, now time.Time, steps int,
) ([]Point, error) {
	return policy.Query(ctx, s.guard, actor, policy.Read, func(r store.Reader) ([]Point, error) {
		b, err := Find(r, actor.Project, name)
		if err != nil {
			return nil, err
		}
		return b.Burn(r, now, steps)
	})
}

// QuestionDetail is what a review of kind budget asks, with the figures that its decider needs.
type QuestionDetail struct {
	Question
	// Balance is what stands against the ceiling in question now.
	Balance Balance
	// Own is the balance of the whole budget if that ceiling is a run's, and nil otherwise.
	Own *Balance
	// SecondOwner is true if the amount in question would pass the policy's top-up limit.
	SecondOwner bool
	// Budget is the whole budget as it stands now.
	Budget Detail
	// Shortfalls is the gate's own check of the call that a pending escalation is about, as of now.
	Shortfalls []Shortfall
	// Obstacle says why no top-up would let that call through. It is empty if one would.
	Obstacle string
	// Runs and Warning help to judge a pending question about money. See Receipt for the warning.
	Runs    Runs
	Warning string
}

// Question reads what a review of kind budget asks.
func (s *Service) Question(ctx context.Context, actor policy.Actor, reviewID string) (QuestionDetail, error) {
	return policy.Query(ctx, s.guard, actor, policy.Read, func(r store.Reader) (QuestionDetail, error) {
		if _, err := review.Find(r, actor.Project, reviewID); err != nil { // It may be private.
			return QuestionDetail{}, err
		}
		q, err := FindQuestion(r, actor.Project, reviewID)
		if err != nil {
			return QuestionDetail{}, err
		}
		return s.questionDetail(r, actor.Project, q, s.guard.Store().Now())
	})
}

func (s *Service) questionDetail(r store.Reader, project string, q Question, now time.Time) (QuestionDetail, error) {
	b, err := ReadDetail(r, project, q.Scope.Budget, now)
	if err != nil {
		return QuestionDetail{}, err
	}
	detail := QuestionDetail{Question: q, Budget: b, Balance: b.Balance}
	if q.Amendment != nil {
		return detail, nil
	}
	if q.Scope.RunID != "" {
		detail.Own = &b.Balance
	}
	detail.Balance, err = b.BalanceOf(r, q.Scope)
	if err != nil {
		return QuestionDetail{}, err
	}
	if !q.Pending {
		return detail, nil
	}
	detail.Runs, err = b.runs(r, now)
	if err != nil {
		return QuestionDetail{}, err
	}
	detail.SecondOwner, err = s.NeedsSecondOwner(r, b.Budget, q.Least(detail.Balance), now)
	if err != nil {
		return QuestionDetail{}, err
	}
	if !q.IsEscalation() {
		detail.Warning, err = b.runWarning(r, q.Request.RunID, now)
		return detail, err
	}
	detail.Shortfalls, err = b.shortfalls(r, q.Payer.RunID, q.Amount, now)
	if problem.Is(err, problem.Invalid) || problem.Is(err, problem.Conflict) {
		detail.Obstacle = err.Error()
		return detail, nil
	}
	return detail, err
}
