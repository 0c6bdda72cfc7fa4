package gate

import (
	"context"
	"strings"
	"time"

	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/store"
)

// Breaker is the state of one vendor. It is stored as JSON, so a new field must be omitted when empty.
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

func (c *call) checkBreaker() error {
	if c.terms.Vendor == "" {
		return nil
	}
	b, err := c.currentBreaker(c.terms.Vendor)
	if err != nil || !b.Open {
		return err
	}
	if c.grant.Probe = b.Probe == "" && !c.Now().Before(b.ProbeAt); c.grant.Probe {
		return nil
	}
	fallbacks := append([]string{}, c.rules.Gate.Fallbacks[b.Vendor]...)
	advice := "try again later"
	if len(fallbacks) > 0 {
		advice += ", or fall back to " + strings.Join(fallbacks, " or ")
	}
	return problem.New(problem.Throttled, "vendor_open", "the breaker of %s is open, since %d of %d calls failed or are unknown; %s", b.Vendor, b.Bad, b.Calls, advice).
		With("fallbacks", fallbacks).After(max(time.Second, b.ProbeAt.Sub(c.Now())))
}

// currentBreaker reads a breaker, after recording that its probe's lease has ended.
func (t turn) currentBreaker(vendor string) (Breaker, error) {
	b, err := findBreaker(t, t.Stream(), vendor)
	if err != nil || b.Probe == "" {
		return b, err
	}
	probe, err := Find(t, t.Stream(), b.Probe)
	if err == nil {
		_, err = t.current(probe)
	}
	if err != nil {
		return b, err
	}
	return findBreaker(t, t.Stream(), vendor)
}

func callEnded(before, after Action) bool {
	return after.Vendor != "" && before.Last().running() && !after.Last().running()
}

// judgeVendor moves a breaker by the call that has just ended.
func (t turn) judgeVendor(a Action) error {
	b, err := findBreaker(t, t.Stream(), a.Vendor)
	rules := t.rules.Gate.Breaker
	probeAt := after(t.Now(), rules.ProbeAfter.Std())
	switch succeeded := a.Last().State == Succeeded; {
	case err != nil || (b.Open && b.Probe != a.ActionID):
		return err
	case b.Open && succeeded && b.Successes+1 >= rules.CloseAfter:
		return t.AppendAs(store.SystemActor, a.Vendor, BreakerClosed{Vendor: a.Vendor, Probes: b.Successes + 1})
	case b.Open && succeeded:
		return t.AppendAs(store.SystemActor, a.Vendor, BreakerProbed{Ref: a.Ref, Succeeded: true, ProbeAt: t.Now()})
	case b.Open:
		return t.AppendAs(store.SystemActor, a.Vendor, BreakerProbed{Ref: a.Ref, ProbeAt: probeAt})
	}
	calls, bad, err := recentCalls(t, t.Stream(), b, t.Now().Add(-rules.Window.Std()))
	if err != nil || calls < rules.MinCalls || float64(bad) <= rules.FailureRate*float64(calls) {
		return err
	}
	return t.AppendAs(store.SystemActor, a.Vendor, BreakerOpened{Ref: a.Ref, Calls: calls, Bad: bad, ProbeAt: probeAt, Fallbacks: t.rules.Gate.Fallbacks[a.Vendor]})
}

// recentCalls counts the latest calls since a time. A healthy vendor's are not counted at all.
func recentCalls(r store.Reader, project string, b Breaker, since time.Time) (calls, bad int, err error) {
	const recent = "FROM vendor_calls WHERE project = ? AND vendor = ? AND at > ?"
	troubled, err := store.Value[bool](r, "SELECT 1 "+recent+" AND bad = 1 LIMIT 1", project, b.Vendor, since)
	if err != nil || !troubled {
		return 0, 0, err
	}
	err = r.Each(func(row store.Row) error { return row.Scan(&calls, &bad) },
		"SELECT count(*), count(NULLIF(bad, 0)) FROM (SELECT seq, bad "+recent+" ORDER BY at DESC, seq DESC LIMIT ?) latest WHERE seq > ?",
		project, b.Vendor, since, policy.MostBreakerCalls, b.ClosedSeq)
	return calls, bad, err
}

// CloseBreaker lets calls through to a vendor that an operator knows to be back. A repeat changes nothing.
func (s *Service) CloseBreaker(ctx context.Context, actor policy.Actor, vendor string) error {
	return s.guard.Do(ctx, actor, policy.Operate, func(tx *store.Tx, _ policy.Actor) error {
		b, err := findBreaker(tx, tx.Stream(), vendor)
		if err == nil && b.OpenedAt.IsZero() {
			return problem.Missing("breaker", vendor)
		}
		if err != nil || !b.Open {
			return err
		}
		return tx.Append(vendor, BreakerClosed{Vendor: vendor})
	})
}

// Breakers lists the project's open breakers.
func (s *Service) Breakers(ctx context.Context, actor policy.Actor) ([]Breaker, error) {
	if err := actor.Need(policy.Read); err != nil {
		return nil, err
	}
	return OpenBreakers(s.guard.Store().Read(ctx), actor.Project)
}
