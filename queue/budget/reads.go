package budget

import (
	"context"
	"time"

	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/store"
)

// querySnapshot finds a budget for an actor who may read, and runs read on it. All of read's queries see the same
// moment, so that the figures add up.
func querySnapshot[T any](
	ctx context.Context, s *Service, actor policy.Actor, name string, read func(store.Reader, Budget) (T, error),
) (result T, err error) {
	if err := actor.Need(policy.Read); err != nil {
		return result, err
	}
	err = s.guard.Store().Snapshot(ctx, func(r store.Reader) error {
		b, err := Find(r, actor.Project, name)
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
}

// Question reads what a review of kind budget asks.
func (s *Service) Question(ctx context.Context, actor policy.Actor, reviewID string) (QuestionDetail, error) {
	now := s.guard.Store().Now()
	return policy.Query(ctx, s.guard, actor, policy.Read, func(r store.Reader) (QuestionDetail, error) {
		question, err := FindQuestion(r, actor.Project, reviewID)
		if err != nil {
			return QuestionDetail{}, err
		}
		b, err := ReadDetail(r, actor.Project, question.Scope.Budget, now)
		if err != nil {
			return QuestionDetail{}, err
		}
		balance, err := b.BalanceOf(r, question.Scope)
		if err != nil {
			return QuestionDetail{}, err
		}
		secondOwner, err := s.NeedsSecondOwner(r, b.Budget, question.Least(balance), now)
		if err != nil {
			return QuestionDetail{}, err
		}
		detail := QuestionDetail{Question: question, Balance: balance, SecondOwner: secondOwner}
		if question.Scope.RunID != "" {
			detail.Own = &b.Balance
		}
		return detail, nil
	})
}
