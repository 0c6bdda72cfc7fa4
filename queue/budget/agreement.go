package budget

import (
	"slices"
	"time"

	"github.com/sluice-console/sluice/internal/money"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/store"
)

// offer is one owner's word for a question: their proposal, or a vote to grant it.
type offer struct {
	owner string
	// amount is nil for an amendment, which is agreed to as it is.
	amount *money.Amount
}

// grants reports whether a vote would let the thing in question be recorded.
func grants(vote review.Vote) bool { return vote.Choice == AddBudget || vote.Choice == review.Approve }

// offersBeside lists what owners other than the voter have offered. Whoever is no longer an owner does not count.
func (q Question) offersBeside(r store.Reader, asked review.Review, voter string, now time.Time) ([]offer, error) {
	owners, err := asked.Qualified(r, policy.OwnBudgets, now)
	if err != nil {
		return nil, err
	}
	var offers []offer
	if q.Owner != "" && q.Amendment != nil {
		offers = append(offers, offer{owner: q.Owner})
	}
	if q.Owner != "" && q.Amendment == nil {
		offers = append(offers, offer{owner: q.Owner, amount: &q.Amount})
	}
	for _, vote := range asked.Votes {
		if grants(vote) {
			offers = append(offers, offer{owner: vote.By, amount: vote.Amount})
		}
	}
	return slices.DeleteFunc(offers, func(o offer) bool { return o.owner == voter || !owners[o.owner] }), nil
}

// agreedBy names the first owner who offered just what a vote grants. It is empty if none did.
func agreedBy(offers []offer, vote review.Vote) string {
	for _, o := range offers {
		if sameAmount(o.amount, vote.Amount) {
			return o.owner
		}
	}
	return ""
}

// CounterOffers picks the votes that name another amount than an owner proposed.
func (q Question) CounterOffers(votes []review.Vote) []review.Vote {
	if q.Owner == "" {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(votes), func(vote review.Vote) bool {
		return vote.Choice != AddBudget || *vote.Amount == q.Amount
	})
}
