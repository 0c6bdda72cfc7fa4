package gate

import (
	"context"
	"strconv"
	"strings"
	"time"

	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/store"
)

// Breaker is the circuit breaker of one vendor. It is stored as JSON, so a new field must be omitted when empty.
type Breaker struct {
	Vendor    string    `json:"vendor"`
	Open      bool      `json:"open"`
	OpenedAt  time.Time `json:"opened_at,omitzero"`
	Calls     int       `json:"calls,omitempty" doc:"How many calls the window held when it opened."`
	Bad       int       `json:"bad,omitempty" doc:"How many of those failed or are unknown."`
	ProbeAt   time.Time `json:"probe_at,omitzero" doc:"From when one call at a time is let through."`
	Probe     string    `json:"probe,omitempty" doc:"The action that is probing now."`
	Successes int       `json:"successes,omitempty" doc:"How many probes in a row have succeeded."`
	ClosedSeq int64     `json:"closed_seq,omitempty" doc:"Calls before this event no longer count."`
}

// checkBreaker refuses a call to a vendor whose breaker is open, unless the call can be the next probe.
func (c *call) checkBreaker() error {
	if c.terms.Vendor == "" {
		return nil
	}
	b, err := c.currentBreaker(c.terms.Vendor)
	if err != nil {
		return err
	}
	if !b.Open {
		return nil
	}
	if b.Probe == "" && !c.Now().Before(b.ProbeAt) {
		c.grant.Probe = true
		return nil
	}
	fallbacks := append([]string{}, c.rules.Gate.Fallbacks[b.Vendor]...)
	advice := "try again later"
	if len(fallbacks) > 0 {
		advice += ", or fall back to " + strings.Join(fallbacks, " or ")
	}
	const format = "calls to %s are paused: its breaker is open, because %d of %d calls failed or are unknown; %s"
	return problem.New(problem.Throttled, "vendor_open", format, b.Vendor, b.Bad, b.Calls, advice).
		With("fallbacks", fallbacks).
		After(max(time.Second, b.ProbeAt.Sub(c.Now())))
}

// currentBreaker reads a breaker. If its probe's lease has ended, it records that first.
func (c command) currentBreaker(vendor string) (Breaker, error) {
	b, err := findBreaker(c, c.Stream(), vendor)
	if err != nil {
		return Breaker{}, err
	}
	if b.Probe == "" {
		return b, nil
	}
	probe, err := Find(c, c.Stream(), b.Probe)
	if err != nil {
		return Breaker{}, err
	}
	if _, err := c.expireLease(probe); err != nil {
		return Breaker{}, err
	}
	return findBreaker(c, c.Stream(), vendor)
}

// vendorCallEnded reports whether a change to an action ended a running attempt at a vendor.
func vendorCallEnded(before, after Action) bool {
	return after.Vendor != "" && before.Last().running() && !after.Last().running()
}

// moveBreaker opens or closes the vendor's breaker if the action's attempt, which has just ended, calls for that.
func (c command) moveBreaker(a Action) error {
	b, err := findBreaker(c, c.Stream(), a.Vendor)
	if err != nil {
		return err
	}
	switch {
	case !b.Open:
		return c.openIfFailing(b, a)
	case b.Probe == a.ActionID:
		return c.recordProbe(b, a)
	default:
		return nil // Only its probes move an open breaker.
	}
}

func (c command) openIfFailing(b Breaker, a Action) error {
	rules := c.rules.Gate.Breaker
	calls, bad, err := countRecentCalls(c, c.Stream(), b, c.Now().Add(-rules.Window.Std()))
	if err != nil {
		return err
	}
	if calls < rules.MinCalls || float64(bad) <= rules.FailureRate*float64(calls) {
		return nil
	}
	return c.AppendAs(store.SystemActor, a.Vendor, BreakerOpened{
		Ref:       a.Ref,
		Calls:     calls,
		Bad:       bad,
		ProbeAt:   timeAfter(c.Now(), rules.ProbeAfter.Std()),
		Fallbacks: c.rules.Gate.Fallbacks[a.Vendor],
	})
}

func (c command) recordProbe(b Breaker, probe Action) error {
	rules := c.rules.Gate.Breaker
	var event store.Payload
	switch {
	case !probe.Last().wentWell():
		event = BreakerProbed{Ref: probe.Ref, ProbeAt: timeAfter(c.Now(), rules.ProbeAfter.Std())}
	case b.Successes+1 < rules.CloseAfter:
		event = BreakerProbed{Ref: probe.Ref, Succeeded: true, ProbeAt: c.Now()}
	default:
		event = BreakerClosed{Vendor: b.Vendor, Probes: b.Successes + 1}
	}
	return c.AppendAs(store.SystemActor, b.Vendor, event)
}

// CloseBreaker lets calls through to a vendor that an operator knows to be back. A repeat changes nothing.
func (s *Service) CloseBreaker(ctx context.Context, actor policy.Actor, vendor string) error {
	return s.guard.Do(ctx, actor, policy.Operate, func(tx *store.Tx, _ policy.Actor) error {
		b, err := findBreaker(tx, tx.Stream(), vendor)
		if err != nil {
			return err
		}
		if b.OpenedAt.IsZero() {
			return problem.Missing("breaker", vendor)
		}
		if !b.Open {
			return nil
		}
		if err := tx.RequireSeen(b.Seen(), "the breaker of %s has opened again since you read this", vendor); err != nil {
			return err
		}
		return tx.Append(vendor, BreakerClosed{Vendor: vendor})
	})
}

// Seen tells one opening of the breaker from the next, for CloseBreaker. See store.WithSeen.
func (b Breaker) Seen() string { return strconv.FormatInt(b.OpenedAt.UnixMicro(), 10) }

// BreakerPage returns a page of the project's open breakers, by vendor.
func (s *Service) BreakerPage(
	ctx context.Context, actor policy.Actor, paging store.Paging,
) (store.Page[Breaker], error) {
	return policy.Query(ctx, s.guard, actor, policy.Read, func(r store.Reader) (store.Page[Breaker], error) {
		// A breaker that has closed keeps its row, so its vendor is still a cursor.
		after, err := paging.CursorName(func(vendor string) (bool, error) {
			b, err := findBreaker(r, actor.Project, vendor)
			return !b.OpenedAt.IsZero(), err
		})
		if err != nil {
			return store.Page[Breaker]{}, err
		}
		open, err := openBreakersAfter(r, actor.Project, after, paging.Size()+1)
		return store.PageOf(open, paging, func(b Breaker) string { return b.Vendor }), err
	})
}

// Breakers lists the project's open breakers, as far as store.MaxLimit.
func (s *Service) Breakers(ctx context.Context, actor policy.Actor) ([]Breaker, error) {
	return policy.Query(ctx, s.guard, actor, policy.Read, func(r store.Reader) ([]Breaker, error) {
		return OpenBreakers(r, actor.Project)
	})
}
