package pressure

import (
	"cmp"
	"context"
	"time"

	"github.com/sluice-console/sluice/internal/check"
	"github.com/sluice-console/sluice/internal/duration"
	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/store"
)

// Request asks to start work that will need reviews.
type Request struct {
	Key   string            `json:"key,omitempty" doc:"Name this in each review's admission field. Required, here or as Idempotency-Key."`
	Count int               `json:"count" doc:"How many reviews the work will need."`
	TTL   duration.Duration `json:"ttl,omitempty" doc:"How long unused places are kept."`
}

// Grant is the answer to a Request.
type Grant struct {
	Key               string    `json:"key"`
	Granted           int       `json:"granted" doc:"May be zero, which does not use up the key."`
	Remaining         int       `json:"remaining" doc:"Granted places that are neither used nor lapsed."`
	Level             Level     `json:"level" enum:"open,slowed,paused"`
	RetryAfterSeconds int       `json:"retry_after_seconds" doc:"When to ask for the rest; 0 if all was granted."`
	ExpiresAt         time.Time `json:"expires_at,omitzero"`
}

// Admit grants the room that is left, up to what was asked for. A repeat gets the first answer.
func (s *Service) Admit(ctx context.Context, actor policy.Actor, request Request) (grant Grant, created bool, err error) {
	err = s.guard.Do(ctx, actor, policy.Submit, func(tx *store.Tx, _ policy.Actor) error {
		if err := cmp.Or(check.Key("key", request.Key), check.Between("count", request.Count, 1, 1_000_000)); err != nil {
			return err
		}
		status, err := s.observe(tx)
		if err != nil {
			return err
		}
		held, found, err := findAdmission(tx, tx.Stream(), request.Key)
		switch {
		case found && held.requested != request.Count:
			return problem.KeyReused(request.Key, "admission")
		case !found && err == nil && status.Room > 0:
			held, err = s.grant(tx, request, min(request.Count, status.Room))
			created = true
		}
		grant = Grant{Key: request.Key, Granted: held.granted, Remaining: held.remaining(tx.Now()), Level: status.Level, ExpiresAt: held.expiresAt}
		if held.granted < request.Count {
			grant.RetryAfterSeconds = int(status.retryAfter().Seconds())
		}
		return err
	})
	return grant, created, err
}

func (s *Service) grant(tx *store.Tx, request Request, places int) (admission, error) {
	rules, err := s.policies.Current(tx, tx.Stream())
	if err != nil {
		return admission{}, err
	}
	expires := tx.Now().Add(request.TTL.Or(rules.Pressure.GrantTTL))
	return admission{request.Count, places, places, expires}, tx.Append(request.Key, Granted{request.Count, places, expires})
}

// Release gives back an admission's unused places before they lapse.
func (s *Service) Release(ctx context.Context, actor policy.Actor, key string) (released int, err error) {
	err = s.guard.Do(ctx, actor, policy.Submit, func(tx *store.Tx, _ policy.Actor) error {
		held, found, err := findAdmission(tx, tx.Stream(), key)
		if !found {
			return cmp.Or[error](err, problem.Missing("admission", key))
		}
		if released = held.remaining(tx.Now()); released == 0 {
			return nil
		}
		return tx.Append(key, Released{})
	})
	return released, err
}

// TakePlace uses one place of an admission, and reports whether it had one left.
func (s *Service) TakePlace(tx *store.Tx, key string) (taken bool, err error) {
	if key == "" {
		return false, nil
	}
	held, _, err := findAdmission(tx, tx.Stream(), key)
	if err != nil || held.remaining(tx.Now()) == 0 {
		return false, err
	}
	return true, tx.Append(key, Used{})
}

// measureUpTo is the longest queue whose medians are worth finding on every submission.
// On a longer one, congestion is as the last sweep recorded it.
const measureUpTo = 500

// TurnAway refuses work that has no admission while upstream is paused.
func (s *Service) TurnAway(tx *store.Tx, rules policy.Pressure, pending int) error {
	recorded, err := readState(tx, tx.Stream())
	if err != nil {
		return err
	}
	status := Status{Level: Paused, SLOSeconds: rules.SLO.Std().Seconds(), PausedBy: recorded.pausedBy}
	switch long := pending > measureUpTo; {
	case recorded.pausedBy != "", long && recorded.congested && pending >= rules.MaxInFlight:
	case long && !recorded.congested:
		return nil
	default:
		if status, err = s.observe(tx); err != nil || status.Level != Paused {
			return err
		}
	}
	cause := "reviewers are behind"
	if status.PausedBy != "" {
		cause = status.PausedBy + " has paused new work"
	}
	return store.Refuse(problem.New(problem.Throttled, "paused", "%s, so a reversible review needs an admission; ask POST /admissions for one, or try again later", cause).After(status.retryAfter()))
}
