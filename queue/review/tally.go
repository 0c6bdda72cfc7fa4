package review

import (
	"context"
	"slices"

	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/policy/account"
	"github.com/sluice-console/sluice/store"
)

// Voters is a project's people as they are now, with which to count the votes on any of its reviews as Decide does.
type Voters struct {
	members []account.Member
	kinds   map[KindName]Kind
}

// Voters reads the people of the actor's project.
func (s *Service) Voters(ctx context.Context, actor policy.Actor) (Voters, error) {
	return policy.Query(ctx, s.guard, actor, policy.Read, func(r store.Reader) (Voters, error) {
		members, err := account.MembersOf(r, actor.Project)
		return Voters{members: members, kinds: s.kinds}, err
	})
}

// Agreeing counts the votes that stand and make the same choice as one of the review's votes, that one included.
// It is 0 if that vote no longer counts.
func (v Voters) Agreeing(r Review, vote Vote) int {
	kind, known := v.kinds[r.Kind]
	if !known {
		return 0
	}
	standing := r.votesOf(qualifiedAmong(v.members, kind.Permission(), r.Roles))
	if !slices.ContainsFunc(standing, func(other Vote) bool { return other.By == vote.By }) {
		return 0
	}
	return countAgreeing(standing, vote)
}

// Leading counts the votes for the choice that is nearest to the review's quorum.
func (v Voters) Leading(r Review) int {
	most := 0
	for _, vote := range r.Votes {
		most = max(most, v.Agreeing(r, vote))
	}
	return most
}
