package review

import (
	"context"
	"slices"
	"time"

	"github.com/sluice-console/sluice/internal/money"
	"github.com/sluice-console/sluice/internal/risk"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/store"
)

const (
	// An offer is made from at most this many of a category's latest approvals.
	mostApprovalsForOffer = 200
	mostActionsInOffer    = 20
)

// Offers makes a bounded rule for each rubber-stamped category in a team's trends. An offer with no Actions says that
// people approved nothing there which a rule could approve. One that the policy has already is left out.
func (s *Service) Offers(ctx context.Context, actor policy.Actor, team string, trends Trends) ([]policy.Offer, error) {
	return policy.Query(ctx, s.guard, actor, policy.Read, func(r store.Reader) ([]policy.Offer, error) {
		rules, err := s.policies.Current(r, actor.Project)
		if err != nil {
			return nil, err
		}
		var offers []policy.Offer
		for _, habit := range trends.Categories {
			if !habit.RubberStamped() {
				continue
			}
			approved, err := latestApproved(r, actor.Project, team, habit.Category, trends.From)
			if err != nil {
				return nil, err
			}
			if offer := offerFor(rules.Document, habit.Category, approved); !offer.IsIn(rules.Document) {
				offers = append(offers, offer)
			}
		}
		return offers, nil
	})
}

// latestApproved reads the reviews of a category that people have approved, latest first. It looks among the same
// departures as the trends do.
func latestApproved(r store.Reader, project, team, category string, from time.Time) ([]Review, error) {
	const query = `SELECT seq FROM (SELECT seq, state, category FROM departures
			WHERE project = ? AND team = ? AND at >= ? ORDER BY at DESC, seq DESC LIMIT ?) latest
		WHERE state = 'approved' AND category = ? ORDER BY seq DESC LIMIT ?`
	seqs, err := store.All(r, store.Column[any], query, project, team, from, MostDetailed, category, mostApprovalsForOffer)
	if err != nil || len(seqs) == 0 {
		return nil, err
	}
	moved := "state <> 'pending' AND moved_seq IN (" + store.Placeholders(len(seqs)) + ") ORDER BY moved_seq DESC"
	return selectReviews(r, project, moved, seqs...)
}

// offerFor bounds a rule by what people approved: the same actions, and as many and as much in one window as they
// approved in the latest one. It keeps to the work that reaches their team as the latest review did.
// The reviews must have the latest first.
func offerFor(rules policy.Document, category string, approved []Review) policy.Offer {
	offer := policy.Offer{Category: category, OnlyReversible: true}
	approved = slices.DeleteFunc(approved, func(r Review) bool { return !r.couldBeRoutine() })
	if len(approved) == 0 {
		return offer
	}
	latest := approved[0]
	offer.Within = rules.WorkOfTeam(latest.Team, latest.TeamRule)
	approved = slices.DeleteFunc(approved, func(r Review) bool { return r.TeamRule != latest.TeamRule })
	var total money.Amount
	for _, r := range approved {
		if !r.ClosedAt.After(latest.ClosedAt.Add(-policy.OfferWindow)) {
			break
		}
		isNew := !slices.Contains(offer.Actions, r.Action)
		if isNew && len(offer.Actions) == mostActionsInOffer {
			continue
		}
		if isNew {
			offer.Actions = append(offer.Actions, r.Action)
		}
		offer.OnlyReversible = offer.OnlyReversible && r.Irreversibility == risk.Reversible
		offer.Count++
		total = min(total+r.AtRisk(), money.Max)
	}
	if total > 0 {
		offer.Total = &total
	}
	slices.Sort(offer.Actions)
	return offer
}

// couldBeRoutine reports whether a person approved the review as it was asked, and a rule could have done the same.
func (r Review) couldBeRoutine() bool {
	wantsPerson := slices.ContainsFunc(r.Rules, func(m policy.Match) bool { return m.WantsPerson() })
	return r.Kind == Approval && !r.Edited() && r.Supersedes == "" && len(r.OutsideScope) == 0 &&
		r.Irreversibility != risk.Irreversible && !wantsPerson
}
