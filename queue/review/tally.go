package review

import (
	"context"
	"slices"
	"time"

	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/policy/account"
	"github.com/sluice-console/sluice/store"
)

// Voters is a project's people as they are now, with which to count the votes on any of its reviews as Decide does.
type Voters struct {
	members []account.Member
	kinds   map[KindName]Kind
	now     time.Time
}

// Voters reads the people of the actor's project.
func (s *Service) Voters(ctx context.Context, actor policy.Actor) (Voters, error) {
	return policy.Query(ctx, s.guard, actor, policy.Read, func(r store.Reader) (Voters, error) {
		members, err := account.MembersOf(r, actor.Project)
		return Voters{members: members, kinds: s.kinds, now: s.guard.Store().Now()}, err
	})
}

// Agreeing counts the votes that stand and make the same choice as one of the review's votes, that one included.
// It is 0 if that vote no longer counts.
func (v Voters) Agreeing(r Review, vote Vote) int {
	kind, known := v.kinds[r.Kind]
	if !known {
		return 0
	}
	standing := r.votesOf(r.qualifiedAmong(v.members, kind.Permission(), v.now))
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

// HasLeft reports whether a vote's author is no longer in any team that may decide the review.
func (v Voters) HasLeft(r Review, vote Vote) bool {
	return r.Team != "" && !slices.ContainsFunc(v.members, func(m account.Member) bool {
		return m.Name == vote.By && r.includes(m, v.now)
	})
}

// Presence counts the people who could finish a team's pending review now.
func (v Voters) Presence(r Review) Presence {
	kind, known := v.kinds[r.Kind]
	if !known {
		return Presence{}
	}
	return r.presenceAmong(v.members, kind.Permission(), v.now)
}
