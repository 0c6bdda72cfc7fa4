package incident

import (
	"context"

	"github.com/sluice-console/sluice/internal/duration"
	"github.com/sluice-console/sluice/internal/trace"
	"github.com/sluice-console/sluice/policy/account"
	"github.com/sluice-console/sluice/store"
)

const (
	clockSkew = "ClockSkew"

	// accountsSkewCounter is 1 while a project has been told that the accounts log has a skew.
	accountsSkewCounter = "clock.accounts_skewed"
)

// AccountsSkewed tells a project that the accounts log, which has no incidents of its own, is ahead of the clock.
type AccountsSkewed struct {
	Ended bool `json:"ended,omitempty"`
}

func (AccountsSkewed) EventType() string { return "clock.accounts_skewed" }
func (e AccountsSkewed) Describe() string {
	if e.Ended {
		return "found that the clock has caught up with the accounts log"
	}
	return "found the clock behind the accounts log"
}

// HandleClockSteps registers the alert that fires for as long as a log has a skew. See store.ClockSteppedBack.
func (s *Service) HandleClockSteps(schema *store.Schema) {
	store.React(schema, s.onClockSteppedBack)
	store.React(schema, s.onClockCaughtUp)
	store.React(schema, s.onAccountsSkewed)
	store.Project(schema, func(w store.Writer, e store.Event, c AccountsSkewed) error {
		if c.Ended {
			return store.Count(w, e.Stream, accountsSkewCounter, -1)
		}
		return store.Count(w, e.Stream, accountsSkewCounter, +1)
	})
}

func skewAlert(log, summary string) arrival {
	return ownAlert(clockSkew, summary, Critical, trace.Origin{}, map[string]string{"log": log})
}

func (s *Service) onClockSteppedBack(tx *store.Tx, e store.Event, c store.ClockSteppedBack) error {
	if tx.Stream() == account.Stream {
		return nil
	}
	summary := "The clock is " + duration.Rough(c.From.Sub(e.Time)) + " behind the log; check the clock of every host"
	return s.raiseAlert(tx, skewAlert("project", summary), observationOf(e, c))
}

func (s *Service) onClockCaughtUp(tx *store.Tx, _ store.Event, _ store.ClockCaughtUp) error {
	if tx.Stream() == account.Stream {
		return nil
	}
	return s.recordAlerts(tx, []arrival{skewAlert("project", "The clock was behind the log, and has caught up").ended()})
}

func (s *Service) onAccountsSkewed(tx *store.Tx, e store.Event, c AccountsSkewed) error {
	alert := skewAlert("accounts", "The clock is behind the accounts log; check the clock of every host")
	if c.Ended {
		return s.recordAlerts(tx, []arrival{alert.ended()})
	}
	return s.raiseAlert(tx, alert, observationOf(e, c))
}

// SweepAccountsSkew tells a project when a skew of the accounts log begins or ends.
func (s *Service) SweepAccountsSkew(ctx context.Context, project string) error {
	st := s.guard.Store()
	news, err := accountsSkewNews(st.Read(ctx), project)
	if err != nil {
		return err
	}
	if news == nil {
		return nil
	}
	return st.DoAsSystem(ctx, project, func(tx *store.Tx) error {
		news, err := accountsSkewNews(tx, project)
		if err != nil {
			return err
		}
		if news == nil {
			return nil
		}
		return tx.Append(store.ClockSubject, *news)
	})
}

// accountsSkewNews returns what a project has not yet been told, or nil.
func accountsSkewNews(r store.Reader, project string) (*AccountsSkewed, error) {
	skew, err := store.ReadSkew(r, account.Stream)
	if err != nil {
		return nil, err
	}
	told, err := store.Counter(r, project, accountsSkewCounter)
	if err != nil {
		return nil, err
	}
	if skew.Active() == (told > 0) {
		return nil, nil
	}
	return &AccountsSkewed{Ended: !skew.Active()}, nil
}
