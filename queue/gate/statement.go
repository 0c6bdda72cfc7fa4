package gate

import (
	"context"
	"time"

	"github.com/sluice-console/sluice/internal/money"
	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/store"
)

// MaxSettlements bounds what one statement settles. The same file again settles the rest.
const MaxSettlements = 2000

// Statement is a vendor's own list of what it did, as CSV.
type Statement struct {
	File   []byte
	Vendor string // If it is set, no other vendor's actions are touched.
	// CompleteUntil vouches that the file lists everything that Vendor applied up to then,
	// so that an unknown outcome which it leaves out was not applied.
	CompleteUntil time.Time
}

// Settlement is one finding that a statement gives.
type Settlement struct {
	ActionID  string        `json:"action_id"`
	AttemptID string        `json:"attempt_id" doc:"The action's latest attempt at the time of the preview."`
	Applied   bool          `json:"applied"`
	Cost      *money.Amount `json:"cost,omitempty"`
	RemoteID  string        `json:"remote_id,omitempty"`
}

func (s Settlement) finding(note string) Discovery {
	return Discovery{Applied: s.Applied, AttemptID: s.AttemptID, Cost: s.Cost, RemoteID: s.RemoteID, Note: note}
}

// Proposal is what a statement would do to one action, or why it would do nothing.
type Proposal struct {
	Settlement
	Line   int          `json:"line,omitempty" doc:"Absent for an action that the statement leaves out."`
	Key    string       `json:"key,omitempty"`
	Held   money.Amount `json:"held,omitempty"`
	Remark string       `json:"remark,omitempty"`
}

// Preview is the comparison of a statement with the actions. Making one changes nothing.
type Preview struct {
	Settle    []Proposal `json:"findings"`
	Leave     []Proposal `json:"left" doc:"These need a person's eye. Each remark says why."`
	Agreed    int        `json:"agreed" doc:"Actions of which it says what Sluice already knows."`
	Unmatched int        `json:"unmatched" doc:"Rows that name no action."`
	Unlisted  int        `json:"unlisted" doc:"Actions in doubt, at its vendors, that it does not mention and that so stay unknown."`

	UnmatchedKeys []string `json:"unmatched_keys,omitempty" doc:"The keys of the first few of those."`
}

// PreviewStatement says what a statement would settle.
func (s *Service) PreviewStatement(ctx context.Context, actor policy.Actor, statement Statement) (Preview, error) {
	now := s.guard.Store().Now()
	return policy.Query(ctx, s.guard, actor, policy.Operate, func(r store.Reader) (Preview, error) {
		if err := statement.validate(now); err != nil {
			return Preview{}, err
		}
		rules, err := s.policies.Current(r, actor.Project)
		if err != nil {
			return Preview{}, err
		}
		rows, err := readStatement(statement.File, rules.Currency)
		if err != nil {
			return Preview{}, err
		}
		m := matcher{
			statement: statement,
			reader:    r,
			project:   actor.Project,
			rules:     rules.Gate,
			now:       now,
			preview:   Preview{Settle: []Proposal{}, Leave: []Proposal{}},
			listed:    map[string]statementRow{},
			unmatched: map[string]bool{},
		}
		if err := m.match(rows); err != nil {
			return Preview{}, err
		}
		return m.preview, nil
	})
}

func (s Statement) validate(now time.Time) error {
	switch {
	case !s.CompleteUntil.IsZero() && s.Vendor == "":
		return problem.Field("vendor", "is required to settle what the statement leaves out")
	case s.CompleteUntil.After(now):
		return problem.Field("complete_until", "is in the future: it is now %s", now.Format(time.RFC3339))
	default:
		return nil
	}
}
