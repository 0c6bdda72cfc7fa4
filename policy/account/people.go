package account

import (
	"cmp"
	"context"
	"slices"

	"github.com/sluice-console/sluice/internal/check"
	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/store"
)

// NewMember describes a person to add to a project.
type NewMember struct {
	Name  string
	Roles []policy.Role
	// Password can be set only from the command line: an admin must not know a colleague's.
	Password string
}

// AddMember gives a person roles in the actor's project. Someone who is new to Sluice and
// has no password gets an invitation, whose secret is returned.
func (s *Service) AddMember(ctx context.Context, actor policy.Actor, member NewMember) (invitation string, err error) {
	name, hash := FoldName(member.Name), ""
	if member.Password != "" {
		if actor.Kind != policy.Local {
			return "", problem.New(problem.Forbidden, "forbidden", "people choose their own passwords, through an invitation")
		}
		if hash, err = hashNewPassword(member.Password); err != nil {
			return "", err
		}
	}
	err = s.do(ctx, actor, policy.Administer, func(tx *store.Tx, actor policy.Actor) error {
		isNew, err := admit(tx, actor.Project, name, member.Roles)
		switch {
		case err != nil:
			return err
		case hash != "":
			return resetPassword(tx, name, hash)
		case isNew:
			invitation, err = invite(tx, actor.Project, name)
		}
		return err
	})
	return invitation, err
}

// admit makes name a member, and a person too if they are new.
func admit(tx *store.Tx, project, name string, roles []policy.Role) (isNew bool, err error) {
	if err := cmp.Or(check.Name("name", name), checkRoles(roles)); err != nil {
		return false, err
	}
	if _, member, err := findMember(tx, project, name); err != nil || member {
		return false, cmp.Or[error](err, problem.New(problem.Conflict, "name_taken", "%s is already in project %s; change their roles instead", name, project).At("name"))
	}
	known, err := store.Value[bool](tx, "SELECT 1 FROM people WHERE name = ?", name)
	if err == nil && !known {
		err = tx.Append(project, PersonAdded{name})
	}
	if err != nil {
		return false, err
	}
	if isNew, err = startAfresh(tx, project, name); err != nil {
		return false, err
	}
	return isNew, tx.Append(project, RolesSet{project, name, inOrder(roles)})
}

// startAfresh reports whether nobody holds the name. Its last holder then has no credential left,
// so the next one does not inherit their being disabled.
func startAfresh(tx *store.Tx, project, name string) (free bool, err error) {
	memberships, membershipsErr := membershipsOf(tx, name)
	bound, boundErr := HasIdentity(tx, name)
	disabled, disabledErr := store.Value[bool](tx, "SELECT disabled FROM people WHERE name = ?", name)
	if err := cmp.Or(membershipsErr, boundErr, disabledErr); err != nil || bound || len(memberships) > 0 {
		return false, err
	}
	if disabled {
		err = tx.Append(project, PersonEnabled{name})
	}
	return true, err
}

// SetRoles replaces a member's roles. It holds at once, for their sessions and tokens too.
func (s *Service) SetRoles(ctx context.Context, actor policy.Actor, name string, roles []policy.Role) error {
	return s.changeMember(ctx, actor, name, func(tx *store.Tx, member Member) error {
		if err := checkRoles(roles); err != nil {
			return err
		}
		return tx.Append(member.Project, RolesSet{member.Project, member.Name, inOrder(roles)})
	})
}

// RemoveMember takes a person out of the project, and revokes their personal tokens for it.
func (s *Service) RemoveMember(ctx context.Context, actor policy.Actor, name string) error {
	return s.changeMember(ctx, actor, name, func(tx *store.Tx, member Member) error {
		if err := revokeTokensOf(tx, member); err != nil {
			return err
		}
		if err := tx.Append(member.Project, RolesSet{Project: member.Project, Person: member.Name}); err != nil {
			return err
		}
		if others, err := membershipsOf(tx, member.Name); err != nil || len(others) > 0 {
			return err
		}
		// With their last project goes their password, so that the name is safe to give out again.
		if err := tx.Exec("DELETE FROM passwords WHERE person = ?", member.Name); err != nil {
			return err
		}
		return forgetSecrets(tx, member.Name)
	})
}

// SetDisabled shuts a person out of every project and ends their sessions, or lets them in again.
func (s *Service) SetDisabled(ctx context.Context, actor policy.Actor, name string, disabled bool) error {
	return s.changeMember(ctx, actor, name, func(tx *store.Tx, member Member) error {
		if err := requireCharge(tx, actor, member.Name); err != nil {
			return err
		}
		if err := forgetSecrets(tx, member.Name); err != nil {
			return err
		}
		if disabled {
			return tx.Append(member.Project, PersonDisabled{member.Name})
		}
		return tx.Append(member.Project, PersonEnabled{member.Name})
	})
}

// changeMember runs change, and undoes it if the console would be left with no admin.
func (s *Service) changeMember(ctx context.Context, actor policy.Actor, name string, change func(*store.Tx, Member) error) error {
	return s.do(ctx, actor, policy.Administer, func(tx *store.Tx, actor policy.Actor) error {
		member, found, err := findMember(tx, actor.Project, FoldName(name))
		if err != nil || !found {
			return cmp.Or[error](err, problem.Missing("person", name))
		}
		if err := change(tx, member); err != nil || actor.Kind == policy.Local {
			return err
		}
		members, err := MembersOf(tx, actor.Project)
		if err == nil && !slices.ContainsFunc(members, Member.isActiveAdmin) {
			return problem.New(problem.Conflict, "last_admin", "%s is the only admin of project %s; make someone else an admin first", member.Name, actor.Project)
		}
		return err
	})
}

// requireCharge guards what reaches across projects, such as a password:
// the actor must be an admin in every project that the person is in.
func requireCharge(r store.Reader, actor policy.Actor, name string) error {
	memberships, err := membershipsOf(r, name)
	if err != nil || actor.Kind == policy.Local {
		return err
	}
	for _, theirs := range memberships {
		mine, _, err := findMember(r, theirs.Project, actor.Name)
		if err != nil {
			return err
		}
		if !mine.isActiveAdmin() {
			return problem.New(problem.Forbidden, "forbidden", "%s is also in a project where you are not an admin; use the command line on the server", name)
		}
	}
	return nil
}

func checkRoles(roles []policy.Role) error {
	if len(roles) == 0 {
		return problem.Field("roles", "must name at least one role")
	}
	for _, role := range roles {
		if err := check.OneOf("roles", role, policy.PersonRoles...); err != nil {
			return err
		}
	}
	return nil
}

func inOrder(roles []policy.Role) []policy.Role {
	return slices.DeleteFunc(slices.Clone(policy.PersonRoles), func(role policy.Role) bool { return !slices.Contains(roles, role) })
}
