package review

import (
	"slices"
	"time"

	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/policy/account"
	"github.com/sluice-console/sluice/store"
)

// MayGrant says why a person cannot let this review's request go ahead, or returns nil.
// The caller has already checked that they may decide reviews of its kind.
func (r Review) MayGrant(actor policy.Actor) error {
	if err := r.RequireTeam(actor); err != nil {
		return err
	}
	submitted := r.SubmittedBy == actor.String()
	requested := account.MayMean(r.RequestedBy, actor.Name)
	if submitted || requested {
		return problem.New(problem.Forbidden, "self_approval",
			"%s asked for this, so someone else must approve it", actor.Name)
	}
	for _, role := range r.Roles {
		if !actor.Holds(role) {
			return problem.New(problem.Forbidden, "forbidden",
				"a rule asks for the %s role to approve this, and %s does not have it", role, actor.Name)
		}
	}
	return nil
}

// requireDecider refuses anyone but a person who may decide this kind of review. It returns that kind.
func (s *Service) requireDecider(tx *store.Tx, actor policy.Actor, review Review) (Kind, error) {
	kind, err := s.kindOf(review)
	if err != nil {
		return nil, err
	}
	if err := policy.Require(tx, actor, kind.Permission(), review.Origin); err != nil {
		return nil, err
	}
	if !actor.IsPerson() {
		return nil, problem.New(problem.Forbidden, "forbidden", "only a person decides")
	}
	// Refuse commits a change of team that the command has just recorded, so that the page can show it.
	if err := review.RequireTeam(actor); err != nil {
		return nil, store.Refuse(err)
	}
	return kind, nil
}

// StandingVotes leaves out the votes of people who could not cast them now: those who have left, are disabled,
// are no longer in its team, or have lost the permission to decide this kind of review or a role that it asks for.
func (r Review) StandingVotes(reader store.Reader, permission policy.Permission, now time.Time) ([]Vote, error) {
	if len(r.Votes) == 0 {
		return nil, nil
	}
	qualified, err := r.Qualified(reader, permission, now)
	if err != nil {
		return nil, err
	}
	return r.votesOf(qualified), nil
}

func (r Review) votesOf(qualified map[string]bool) []Vote {
	return slices.DeleteFunc(slices.Clone(r.Votes), func(v Vote) bool { return !qualified[v.By] })
}

// Qualified says, for each member's name, whether that person now has a permission and all of some roles.
func Qualified(
	r store.Reader, project string, permission policy.Permission, roles []policy.Role,
) (map[string]bool, error) {
	members, err := account.MembersOf(r, project)
	if err != nil {
		return nil, err
	}
	return qualifiedAmong(members, permission, roles), nil
}

func qualifiedAmong(members []account.Member, permission policy.Permission, roles []policy.Role) map[string]bool {
	qualified := map[string]bool{}
	for _, member := range members {
		actor := member.Actor()
		lacksRole := slices.ContainsFunc(roles, func(role policy.Role) bool { return !actor.Holds(role) })
		qualified[member.Name] = !member.Disabled && actor.Can(permission) && !lacksRole
	}
	return qualified
}
