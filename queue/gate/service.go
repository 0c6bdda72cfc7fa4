package gate

import (
	"context"

	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/internal/trace"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/store"
)

// Roots lists the traces that a trace is known to descend from, other than by what its actions said.
type Roots func(r store.Reader, project, traceID string) ([]string, error)

// Linker learns, if an origin has both IDs, that its trace lies under its root.
type Linker func(tx *store.Tx, origin trace.Origin) error

// Service is the commands and queries of the gate.
type Service struct {
	guard    *policy.Guard
	policies *policy.Policies
	reviews  *review.Service
	roots    Roots
	link     Linker
	checks   []precondition
}

// New registers the slice's events and tables, and the outcome kind of review.
func New(guard *policy.Guard, policies *policy.Policies, reviews *review.Service) *Service {
	s := &Service{guard: guard, policies: policies, reviews: reviews, checks: preconditions()}
	s.roots = func(store.Reader, string, string) ([]string, error) { return nil, nil }
	s.link = func(*store.Tx, trace.Origin) error { return nil }
	registerTables(guard.Store().Schema())
	reviews.AddKind(review.Outcome, outcomeKind{s})
	return s
}

// UseRoots lets a halt on a root trace stop calls that name only a trace below it. Call it at start-up.
func (s *Service) UseRoots(roots Roots) { s.roots = roots }

// UseLinker is told the origin of every call in its token's scope, whatever the answer. Call it at start-up.
func (s *Service) UseLinker(link Linker) { s.link = link }

// turn is a command's transaction, with the policy that is in force in it.
type turn struct {
	*store.Tx
	rules policy.InForce
}

func (s *Service) turn(tx *store.Tx) (turn, error) {
	rules, err := s.policies.Current(tx, tx.Stream())
	return turn{tx, rules}, err
}

// change runs a command on one action, after recording a lease that has ended,
// and returns the action as the command left it.
func (s *Service) change(ctx context.Context, actor policy.Actor, permission policy.Permission, id string, run func(turn, policy.Actor, Action) error) (detail Detail, err error) {
	err = s.guard.Enter(ctx, actor, func(tx *store.Tx, actor policy.Actor) error {
		if err := policy.Require(tx, actor, policy.Read, trace.Origin{}); err != nil {
			return err
		}
		a, err := Find(tx, tx.Stream(), id)
		if err != nil {
			return err
		}
		if err := requireCaller(tx, actor, permission, a.Name, a.Origin); err != nil {
			return err
		}
		if err := a.requireConcerned(actor); err != nil {
			return err
		}
		t, err := s.turn(tx)
		if err != nil {
			return err
		}
		if a, err = t.current(a); err != nil {
			return err
		}
		if err := run(t, actor, a); err != nil {
			return err
		}
		detail, err = s.ReadDetail(tx, tx.Stream(), id)
		return err
	})
	return detail, err
}

func requireCaller(tx *store.Tx, actor policy.Actor, permission policy.Permission, name string, origin trace.Origin) error {
	if err := policy.Require(tx, actor, permission, origin); err != nil {
		return err
	}
	return policy.RequireScope(tx, actor, name, origin)
}

// requireConcerned keeps a person who is no operator from speaking for somebody else's action.
func (a Action) requireConcerned(actor policy.Actor) error {
	if actor.IsMachine() || a.any(func(t Attempt) bool { return t.By == actor.String() }) {
		return nil
	}
	return actor.Need(policy.Operate)
}

// refuse keeps what was observed on the way to a refusal: a lapsed lease, an escalation. A fault still rolls back.
func refuse(err error) error {
	if p, ok := problem.As(err); ok && p.Kind != problem.Unavailable {
		return store.Refuse(err)
	}
	return err
}

func conflict(code, format string, args ...any) *problem.Error {
	return problem.New(problem.Conflict, code, format, args...)
}

// refusal is a conflict that tells the caller which action is in the way.
func (a Action) refusal(code, format string, args ...any) *problem.Error {
	refusal := conflict(code, format, args...).With("action_id", a.ActionID).With("state", a.State())
	if a.Escalated {
		return refusal.With("outcome_review_id", a.OutcomeReviewID)
	}
	return refusal
}
