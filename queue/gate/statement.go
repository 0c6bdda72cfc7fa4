package gate

import (
	"cmp"
	"context"
	"time"

	"github.com/sluice-console/sluice/internal/check"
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
	Mapping       Mapping
}

// Settlement is one finding that a statement gives.
type Settlement struct {
	ActionID  string        `json:"action_id"`
	AttemptID string        `json:"attempt_id" doc:"The action's latest attempt at the time of the preview."`
	Applied   bool          `json:"applied"`
	Cost      *money.Amount `json:"cost,omitempty"`
	RemoteID  string        `json:"remote_id,omitempty"`

	Revision      int           `json:"revision,omitempty" doc:"The action's at the time of the preview. News since then refuses the finding."`
	FirstRemoteID string        `json:"first_remote_id,omitempty" doc:"Of the statement's first payment under this key, if this is another."`
	Correction    *money.Amount `json:"correction,omitempty" doc:"Set it to the difference of the discrepancy to record that."`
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
	// Label is the action's name on a page. See Ref.Label.
	Label string `json:"-"`

	Discrepancy *Discrepancy `json:"discrepancy,omitempty" doc:"Only in left. Sent among the findings, a second payment raises its alert."`
	Effect      Effect       `json:"effect,omitzero" doc:"Only in findings. What it did when the preview recorded it and rolled it back."`
}

// Settlements lists what SettleMany needs of some proposals.
func Settlements(proposals []Proposal) []Settlement {
	settlements := make([]Settlement, len(proposals))
	for i, proposal := range proposals {
		settlements[i] = proposal.Settlement
	}
	return settlements
}

// Preview is the comparison of a statement with the actions. Making one changes nothing.
type Preview struct {
	Settle    []Proposal `json:"findings"`
	Leave     []Proposal `json:"left" doc:"These need a person's eye. Each remark says why."`
	Agreed    int        `json:"agreed" doc:"Actions of which it says what Sluice already knows."`
	Unmatched int        `json:"unmatched" doc:"Rows that name no action."`
	Unlisted  int        `json:"unlisted" doc:"Actions in doubt, at its vendors, that it does not mention and that so stay unknown."`

	UnmatchedKeys []string `json:"unmatched_keys,omitempty" doc:"The keys of the first few of those."`
	Layout
}

// PreviewStatement says what a statement would settle, by a rehearsal of SettleMany.
func (s *Service) PreviewStatement(ctx context.Context, actor policy.Actor, statement Statement) (Preview, error) {
	preview, err := s.matchStatement(ctx, actor, statement)
	if err != nil {
		return Preview{}, err
	}
	return s.rehearse(ctx, actor, preview)
}

// matchStatement reads a statement, and sorts its rows into findings and those that are left.
func (s *Service) matchStatement(ctx context.Context, actor policy.Actor, statement Statement) (Preview, error) {
	now := s.guard.Store().Now()
	return policy.Query(ctx, s.guard, actor, policy.Operate, func(r store.Reader) (Preview, error) {
		table, rules, err := s.openStatement(r, actor.Project, statement)
		if err != nil {
			return Preview{}, err
		}
		rows, err := table.readRows()
		if err != nil {
			return Preview{}, err
		}
		m := matcher{
			statement: statement,
			reader:    store.Unrestricted(r), // The books must agree for private actions too, by their keys and amounts.
			actor:     actor,
			project:   actor.Project,
			budgets:   s.budgets,
			rules:     rules,
			now:       now,
			preview:   Preview{Settle: []Proposal{}, Leave: []Proposal{}, Layout: table.layout()},
			listed:    map[string][]statementRow{},
			unmatched: map[string]bool{},
			mostAlone: map[string]money.Amount{},
		}
		if err := m.match(rows); err != nil {
			return Preview{}, err
		}
		return m.preview, nil
	})
}

// DescribeStatement says how a statement would be read. It serves to ask a person for a mapping, so unlike
// PreviewStatement it succeeds even if a column is missing or no row names an action.
func (s *Service) DescribeStatement(ctx context.Context, actor policy.Actor, statement Statement) (Layout, error) {
	return policy.Query(ctx, s.guard, actor, policy.Operate, func(r store.Reader) (Layout, error) {
		table, _, err := s.openStatement(r, actor.Project, statement)
		if err != nil {
			return Layout{}, err
		}
		return table.layout(), nil
	})
}

func (s *Service) openStatement(r store.Reader, project string, statement Statement) (sheet, policy.InForce, error) {
	if err := statement.validate(s.guard.Store().Now()); err != nil {
		return sheet{}, policy.InForce{}, err
	}
	rules, err := s.policies.Current(r, project)
	if err != nil {
		return sheet{}, policy.InForce{}, err
	}
	remembered, err := rememberedMapping(r, project, statement.Vendor)
	if err != nil {
		return sheet{}, policy.InForce{}, err
	}
	table, err := openSheet(statement.File, rules.Currency, statement.Mapping, remembered)
	return table, rules, err
}

func (s Statement) validate(now time.Time) error {
	switch {
	case !s.CompleteUntil.IsZero() && s.Vendor == "":
		return problem.Field("vendor", "is required when you say that the statement is complete")
	case s.CompleteUntil.After(now):
		return problem.Field("complete_until", "is in the future: it is now %s", now.UTC().Format("2 Jan 2006, 15:04:05 UTC"))
	default:
		return cmp.Or(check.Line("vendor", s.Vendor, check.MaxKey), s.Mapping.validate())
	}
}
