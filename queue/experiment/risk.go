package experiment

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/sluice-console/sluice/internal/check"
	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/policy/account"
	"github.com/sluice-console/sluice/store"
)

// Acceptance asks to live with a finding for a time.
type Acceptance struct {
	Owner     string    `json:"owner" doc:"The member of the project who answers for the risk."`
	Reason    string    `json:"reason"`
	ExpiresAt time.Time `json:"expires_at" doc:"When the finding opens again."`
}

// AcceptRisk keeps a finding from holding releases back, until an expiry or until its owner leaves.
// It may renew or shorten an earlier acceptance.
func (s *Service) AcceptRisk(
	ctx context.Context, actor policy.Actor, findingID string, acceptance Acceptance,
) (f Finding, err error) {
	accepted := RiskAccepted{
		Owner:     account.FoldName(acceptance.Owner),
		Reason:    strings.TrimSpace(acceptance.Reason),
		ExpiresAt: acceptance.ExpiresAt.UTC().Truncate(time.Microsecond),
	}
	err = s.asReviewer(ctx, actor, func(tx *store.Tx, _ policy.Actor) error {
		r := recordsIn(tx)
		f, err = r.finding(findingID)
		if err != nil {
			return err
		}
		if f.State == Fixed {
			return problem.New(problem.Conflict, "already_fixed",
				"this finding is fixed or closed, so there is no risk to accept")
		}
		if err := s.validateRisk(r, accepted); err != nil {
			return err
		}
		if accepted.repeats(f) {
			return nil
		}
		const changed = "somebody has accepted this risk since you opened it. Read their reason first"
		if err := tx.RequireSeen(f.Seen(), changed); err != nil {
			return err
		}
		if err := tx.Append(f.ID, accepted); err != nil {
			return err
		}
		if err := fixByLatestRun(tx, f.PlanID); err != nil {
			return err
		}
		f, err = r.finding(f.ID)
		return err
	})
	return f, err
}

// Seen stands for the finding's acceptance as a risk, for AcceptRisk. See store.WithSeen.
func (f Finding) Seen() string { return store.SeenAs(f.Risk) }

func (c RiskAccepted) repeats(f Finding) bool {
	if f.Risk == nil || f.Risk.OwnerLeft {
		return false
	}
	return f.Risk.Owner == c.Owner && f.Risk.Reason == c.Reason && f.Risk.ExpiresAt.Equal(c.ExpiresAt)
}

func (s *Service) validateRisk(r records, risk RiskAccepted) error {
	if err := check.Required("owner", risk.Owner); err != nil {
		return err
	}
	if err := r.requireMember("owner", risk.Owner); err != nil {
		return err
	}
	err := cmp.Or(check.Required("reason", risk.Reason), check.Text("reason", risk.Reason, check.MaxNote))
	if err != nil {
		return err
	}
	rules, err := s.rules(r)
	if err != nil {
		return err
	}
	latest := r.now.Add(rules.MaxAcceptance.Std())
	switch {
	case !risk.ExpiresAt.After(r.now):
		return problem.Field("expires_at", "must be in the future")
	case risk.ExpiresAt.After(latest):
		return problem.Field("expires_at", "must be no later than %s: the policy accepts a risk for at most %s",
			latest.Format(minuteUTC), rules.MaxAcceptance)
	default:
		return nil
	}
}

// members names the people who have access to the project.
func (r records) members() (names []string, err error) {
	members, err := account.MembersOf(r, r.project)
	if err != nil {
		return nil, err
	}
	for _, member := range members {
		if !member.Disabled {
			names = append(names, member.Name)
		}
	}
	return names, nil
}

func (r records) requireMember(field, name string) error {
	names, err := r.members()
	if err != nil {
		return err
	}
	if !slices.Contains(names, name) {
		return problem.Field(field, "must be a member of project %s, and %.80q is not", r.project, name)
	}
	return nil
}
