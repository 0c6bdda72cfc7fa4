package review

import (
	"slices"
	"strings"
	"time"

	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/policy/account"
	"github.com/sluice-console/sluice/store"
)

// IsFor reports whether the actor is in a team that may decide the review, or the review has no team.
// It does not look at roles.
func (r Routing) IsFor(actor policy.Actor) bool {
	return r.Team == "" || slices.ContainsFunc(r.Deciders(), actor.InTeam)
}

// RequireTeam refuses an actor whom the review is not for.
func (r Routing) RequireTeam(actor policy.Actor) error {
	if r.IsFor(actor) {
		return nil
	}
	const format = "only the team %s decides this, and %s is not a member"
	return problem.New(problem.Forbidden, "forbidden", format, strings.Join(r.Deciders(), " or "), actor.Name).
		With("team", r.Team)
}

// CouldApprove says why a person could not approve the review now, or returns nil. It takes only the person's name
// from the actor, and reads their roles and teams afresh. It ignores the review's state and its quorum, so the review
// may be a draft that has not been recorded.
func (s *Service) CouldApprove(r store.Reader, person policy.Actor, review Review, now time.Time) error {
	kind, err := s.kindOf(review)
	if err != nil {
		return err
	}
	members, err := account.MembersOf(r, review.Project)
	if err != nil {
		return err
	}
	i := slices.IndexFunc(members, func(m account.Member) bool { return m.Name == person.Name && !m.Disabled })
	if i < 0 || !person.IsPerson() {
		return problem.New(problem.Forbidden, "forbidden", "%s is not one of this project's people", person.Name)
	}
	return review.couldGrant(members[i].ActorAt(now), kind.Permission())
}

func (r Review) couldGrant(actor policy.Actor, permission policy.Permission) error {
	if err := actor.Need(permission); err != nil {
		return err
	}
	return r.MayGrant(actor)
}

// Qualified says, for each member's name, whether a vote of theirs on this review counts at a time. It takes the
// permission, every role that the review asks for, and a place in a team that may decide. Being away does not matter.
func (r Review) Qualified(reader store.Reader, permission policy.Permission, now time.Time) (map[string]bool, error) {
	members, err := account.MembersOf(reader, r.Project)
	if err != nil {
		return nil, err
	}
	return r.qualifiedAmong(members, permission, now), nil
}

func (r Review) qualifiedAmong(members []account.Member, permission policy.Permission, now time.Time) map[string]bool {
	qualified := qualifiedAmong(members, permission, r.Roles)
	for _, member := range members {
		if !r.includes(member, now) {
			qualified[member.Name] = false
		}
	}
	return qualified
}

// includes is IsFor for a member at a time.
func (r Routing) includes(member account.Member, now time.Time) bool {
	return r.Team == "" || slices.ContainsFunc(r.Deciders(), func(team string) bool { return member.InTeam(team, now) })
}

// askedBy reports whether an actor, as the log records one, submitted the review or had it submitted.
func (r Review) askedBy(actor string) bool {
	person, isPerson := strings.CutPrefix(actor, string(policy.Person)+":")
	return r.SubmittedBy == actor || (isPerson && account.MayMean(r.RequestedBy, person))
}

// MayCancel refuses an outsider who would take a review away from its team. Whoever asked, an admin and the team's
// own approvers may cancel it. The caller checks the permission to submit.
func (r Review) MayCancel(actor policy.Actor) error {
	decides := actor.Can(policy.Approve) && r.IsFor(actor)
	if r.Team == "" || decides || r.askedBy(actor.String()) || actor.Can(policy.Administer) {
		return nil
	}
	const format = "this review belongs to the team %s; only its approvers, whoever asked and an admin may cancel it"
	return problem.New(problem.Forbidden, "forbidden", format, r.Team).With("team", r.Team)
}

// mayOverrule refuses anybody but the team's approvers who would reopen what the team has turned down.
func (r Review) mayOverrule(actor policy.Actor) error {
	if r.Team == "" || (r.State != Rejected && r.State != Answered) {
		return nil
	}
	if err := r.RequireTeam(actor); err != nil {
		return err
	}
	return actor.Need(policy.Approve)
}
