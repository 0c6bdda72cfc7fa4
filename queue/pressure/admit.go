package pressure

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/sluice-console/sluice/internal/check"
	"github.com/sluice-console/sluice/internal/duration"
	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/internal/risk"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/store"
)

// Request asks to start work that will need reviews.
type Request struct {
	Key   string            `json:"key,omitempty" doc:"Name this in each review's admission field. Required, here or as Idempotency-Key."`
	Count int               `json:"count" doc:"How many reviews the work will need."`
	TTL   duration.Duration `json:"ttl,omitempty" doc:"How long unused places are kept."`
	Team  string            `json:"team,omitempty" doc:"The team whose reviews will use the places. Leave it out for reviews with no team."`
}

// Grant is the answer to a Request.
type Grant struct {
	Key               string    `json:"key"`
	Granted           int       `json:"granted" doc:"May be zero, which does not use up the key."`
	Remaining         int       `json:"remaining" doc:"Granted places that are neither used nor lapsed."`
	Level             Level     `json:"level" enum:"open,slowed,paused"`
	RetryAfterSeconds int       `json:"retry_after_seconds" doc:"When to ask for the rest; 0 if all was granted."`
	ExpiresAt         time.Time `json:"expires_at,omitzero"`
	Team              string    `json:"team,omitempty" doc:"Only a review that lands in this team can use a place."`
	OpensAt           time.Time `json:"opens_at,omitzero" doc:"Set outside working hours: when they start again."`
}

// Admit grants the room that is left in the request's team, up to what was asked for. A repeat gets the first answer.
func (s *Service) Admit(
	ctx context.Context, actor policy.Actor, request Request,
) (grant Grant, created bool, err error) {
	s = s.For(request.Team)
	err = s.guard.Do(ctx, actor, policy.Submit, func(tx *store.Tx, _ policy.Actor) error {
		if err := cmp.Or(check.Key("key", request.Key), check.Between("count", request.Count, 1, 1_000_000)); err != nil {
			return err
		}
		status, err := s.measureAndRecord(tx)
		if err != nil {
			return err
		}
		held, found, err := findAdmission(tx, tx.Stream(), request.Key)
		if err != nil {
			return err
		}
		if found && (held.requested != request.Count || held.team != request.Team) {
			return problem.KeyReused(request.Key, "admission")
		}
		if !found && status.Room > 0 {
			held, err = s.grant(tx, request, min(request.Count, status.Room))
			if err != nil {
				return err
			}
			created = true
		}
		grant = Grant{
			Key:       request.Key,
			Granted:   held.granted,
			Remaining: held.remaining(tx.Now()),
			Level:     status.Level,
			ExpiresAt: held.expiresAt,
			Team:      request.Team,
			OpensAt:   status.OpensAt,
		}
		if held.granted < request.Count {
			grant.RetryAfterSeconds = int(status.retryAfter().Seconds())
		}
		return nil
	})
	return grant, created, err
}

func (s *Service) grant(tx *store.Tx, request Request, places int) (admission, error) {
	rules, err := s.policies.Current(tx, tx.Stream())
	if err != nil {
		return admission{}, err
	}
	expires := tx.Now().Add(request.TTL.Or(rules.PressureFor(s.team).GrantTTL))
	event := Granted{Requested: request.Count, Granted: places, ExpiresAt: expires}
	if err := tx.Append(request.Key, s.scoped(event)); err != nil {
		return admission{}, err
	}
	return admission{requested: request.Count, granted: places, unused: places, expiresAt: expires}, nil
}

// Release gives back an admission's unused places before they lapse.
func (s *Service) Release(ctx context.Context, actor policy.Actor, key string) (released int, err error) {
	err = s.guard.Do(ctx, actor, policy.Submit, func(tx *store.Tx, _ policy.Actor) error {
		held, found, err := findAdmission(tx, tx.Stream(), key)
		if err != nil {
			return err
		}
		if !found {
			return problem.Missing("admission", key)
		}
		released = held.remaining(tx.Now())
		if released == 0 {
			return nil
		}
		return tx.Append(key, Released{})
	})
	return released, err
}

// TakePlace uses one place of an admission, and reports whether it had one left for the service's team.
func (s *Service) TakePlace(tx *store.Tx, key string) (taken bool, err error) {
	if key == "" {
		return false, nil
	}
	held, _, err := findAdmission(tx, tx.Stream(), key)
	if err != nil {
		return false, err
	}
	if held.team != s.team || held.remaining(tx.Now()) == 0 {
		return false, nil
	}
	return true, tx.Append(key, Used{})
}

// measureUpTo is the longest queue that is measured on every submission. Finding the medians of a longer
// one costs too much, so a submission then relies on the congestion that the last sweep recorded.
const measureUpTo = 500

// MayTurnAway reports whether a paused queue with these settings refuses a review of a class that has no admission.
func MayTurnAway(settings policy.Pressure, class risk.Level) bool {
	return class == risk.Reversible || (class == risk.Costly && settings.TurnAway == string(risk.Costly))
}

// TurnAway refuses a review of a class that has no admission, while upstream is paused for the team.
// pending is how many approvals wait for the team.
func (s *Service) TurnAway(tx *store.Tx, rules policy.InForce, class risk.Level, pending int) error {
	recorded, err := readState(tx, tx.Stream(), s.team)
	if err != nil {
		return err
	}
	settings := rules.PressureFor(s.team)
	long := pending > measureUpTo
	pausedByHand := recorded.pausedBy != ""
	surelyFull := long && recorded.congested && pending >= settings.MaxInFlight
	if pausedByHand || surelyFull {
		return pausedRefusal(class, Status{
			Team:       s.team,
			SLOSeconds: settings.SLO.Std().Seconds(),
			PausedBy:   recorded.pausedBy,
			OpensAt:    opensAt(rules.HoursFor(s.team), tx.Now()),
		})
	}
	if long && !recorded.congested {
		return nil
	}
	status, err := s.measureAndRecord(tx)
	if err != nil {
		return err
	}
	if status.Level != Paused {
		return nil
	}
	return pausedRefusal(class, status)
}

// pausedRefusal uses store.Refuse, so that a change of level that was just measured is still committed.
func pausedRefusal(class risk.Level, status Status) error {
	cause := "reviewers are behind"
	if status.PausedBy != "" {
		cause = status.PausedBy + " has paused new work"
	}
	wanted := "one"
	if status.Team != "" {
		wanted = fmt.Sprintf("one with the team %q", status.Team)
	}
	const format = "%s%s, so a %s review needs an admission; ask POST /admissions for %s, or try again later"
	refusal := problem.New(problem.Throttled, "paused", format, cause, forTeam(status.Team), class, wanted)
	if status.Team != "" {
		refusal = refusal.With("team", status.Team)
	}
	if !status.OpensAt.IsZero() {
		refusal = refusal.With("opens_at", status.OpensAt)
	}
	return store.Refuse(refusal.After(status.retryAfter()))
}
