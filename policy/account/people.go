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
	Teams []Membership
	// Password can be set only from the command line: an admin must not know a colleague's.
	Password string
}

// AddMember gives a person roles in the actor's project. Someone who is new to Sluice and
// has no password gets an invitation, whose secret is returned. So may someone whose invitation ran out unused.
func (s *Service) AddMember(ctx context.Context, actor policy.Actor, member NewMember) (invitation string, err error) {
	name := FoldName(member.Name)
	var hash string
	if member.Password != "" {
		if actor.Kind != policy.Local {
			return "", problem.New(problem.Forbidden, "forbidden",
				"people choose their own passwords, through an invitation")
		}
		hash, err = hashNewPassword(member.Password)
		if err != nil {
			return "", err
		}
	}
	err = s.do(ctx, actor, policy.Administer, func(tx *store.Tx, actor policy.Actor) error {
		isNew, err := addMember(tx, actor.Project, name, member.Roles)
		if err != nil {
			return err
		}
		if err := setTeams(tx, Member{Project: actor.Project, Name: name}, member.Teams); err != nil {
			return err
		}
		switch {
		case hash != "":
			return resetPassword(tx, name, hash)
		case isNew:
			invitation, err = invite(tx, actor.Project, name)
		default:
			invitation, err = renewInvitation(tx, actor, name)
		}
		return err
	})
	return invitation, err
}

// addMember makes name a member, and a person too if they are new.
func addMember(tx *store.Tx, project, name string, roles []policy.Role) (isNew bool, err error) {
	if err := cmp.Or(check.Name("name", name), checkRoles(roles)); err != nil {
		return false, err
	}
	_, isMember, err := findMember(tx, project, name)
	if err != nil {
		return false, err
	}
	if isMember {
		return false, problem.New(problem.Conflict, "name_taken",
			"%s is already in project %s; change their roles instead", name, project).At("name")
	}
	use, err := readNameUse(tx, name)
	if err != nil {
		return false, err
	}
	if !use.known {
		if err := tx.Append(project, PersonAdded{name}); err != nil {
			return false, err
		}
	}
	// The last holder of a free name has no credential left, so the next holder need not stay disabled.
	if !use.held && use.disabled {
		if err := tx.Append(project, PersonEnabled{name}); err != nil {
			return false, err
		}
	}
	return !use.held, tx.Append(project, RolesSet{project, name, inOrder(roles)})
}

// nameUse says what has become of a person's name.
type nameUse struct {
	known    bool // somebody has had the name
	held     bool // somebody has it now: they are in a project, or are tied to an identity
	disabled bool
}

func readNameUse(r store.Reader, name string) (nameUse, error) {
	disabled, known, err := store.One(r, store.Column[bool], "SELECT disabled FROM people WHERE name = ?", name)
	if err != nil {
		return nameUse{}, err
	}
	memberships, err := membershipsOf(r, name)
	if err != nil {
		return nameUse{}, err
	}
	bound, err := HasIdentity(r, name)
	if err != nil {
		return nameUse{}, err
	}
	return nameUse{known: known, held: bound || len(memberships) > 0, disabled: disabled}, nil
}

// SetRoles replaces a member's roles. It holds at once, for their sessions and tokens too.
func (s *Service) SetRoles(ctx context.Context, actor policy.Actor, name string, roles []policy.Role) error {
	return s.changeMember(ctx, actor, name, func(tx *store.Tx, member Member) error {
		if err := checkRoles(roles); err != nil {
			return err
		}
		if slices.Equal(inOrder(roles), member.Roles) {
			return nil
		}
		const format = "%s has been made %s since you read this; check the roles, then save them again"
		if err := tx.RequireSeen(member.Seen(), format, member.Name, policy.JoinRoles(member.Roles)); err != nil {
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
		others, err := membershipsOf(tx, member.Name)
		if err != nil {
			return err
		}
		if len(others) > 0 {
			return nil
		}
		// A person who leaves their last project loses their password, so that the name is safe to give out again.
		if err := tx.Exec("DELETE FROM passwords WHERE person = ?", member.Name); err != nil {
			return err
		}
		return deleteSecrets(tx, member.Name)
	})
}

// SetDisabled shuts a person out of every project and ends their sessions, or lets them in again.
func (s *Service) SetDisabled(ctx context.Context, actor policy.Actor, name string, disabled bool) error {
	return s.changeMember(ctx, actor, name, func(tx *store.Tx, member Member) error {
		if err := requireAdminOver(tx, actor, member.Name); err != nil {
			return err
		}
		if member.Disabled == disabled {
			return nil
		}
		if err := deleteSecrets(tx, member.Name); err != nil {
			return err
		}
		if disabled {
			return tx.Append(member.Project, PersonDisabled{member.Name})
		}
		return tx.Append(member.Project, PersonEnabled{member.Name})
	})
}

// changeMember runs an admin's change to a member, and undoes it if a project would be left with no admin.
// The command line is exempt from that rule, since it can always make another admin.
func (s *Service) changeMember(
	ctx context.Context, actor policy.Actor, name string, change func(*store.Tx, Member) error,
) error {
	return s.do(ctx, actor, policy.Administer, func(tx *store.Tx, actor policy.Actor) error {
		member, found, err := findMember(tx, actor.Project, FoldName(name))
		if err != nil {
			return err
		}
		if !found {
			return problem.Missing("person", name)
		}
		if err := change(tx, member); err != nil {
			return err
		}
		if actor.Kind == policy.Local {
			return nil
		}
		if err := requireAnAdmin(tx, actor, member); err != nil {
			return err
		}
		return requireAdminsElsewhere(tx, actor, member)
	})
}

// requireAdminsElsewhere is requireAnAdmin for the other projects of an admin who has just been disabled.
// before is the member as they were before the change.
func requireAdminsElsewhere(r store.Reader, actor policy.Actor, before Member) error {
	memberships, err := membershipsOf(r, before.Name)
	if err != nil {
		return err
	}
	for _, theirs := range memberships {
		if before.Disabled || !theirs.Disabled || !slices.Contains(theirs.Roles, policy.Admin) {
			continue
		}
		if err := requireAnAdmin(r, actor, theirs); err != nil {
			return err
		}
	}
	return nil
}

// requireAnAdmin fails if the project of a member who was changed has no admin who can sign in.
// One who has only been invited does not count, since nobody could replace their link.
func requireAnAdmin(r store.Reader, actor policy.Actor, changed Member) error {
	members, err := MembersOf(r, changed.Project)
	if err != nil {
		return err
	}
	canAdminister := func(m Member) bool { return m.isActiveAdmin() && (m.Joined || m.Name == actor.Name) }
	if slices.ContainsFunc(members, canAdminister) {
		return nil
	}
	return problem.New(problem.Conflict, "last_admin",
		"%s is the only admin of project %s who can sign in; make someone else an admin first",
		changed.Name, changed.Project)
}

// requireAdminOver guards what reaches across projects, such as a password:
// the actor must be an admin in every project that the person is in.
func requireAdminOver(r store.Reader, actor policy.Actor, name string) error {
	if actor.Kind == policy.Local {
		return nil
	}
	memberships, err := membershipsOf(r, name)
	if err != nil {
		return err
	}
	for _, theirs := range memberships {
		mine, _, err := findMember(r, theirs.Project, actor.Name)
		if err != nil {
			return err
		}
		if !mine.isActiveAdmin() {
			return problem.New(problem.Forbidden, "forbidden",
				"%s is also in a project where you are not an admin; use the command line on the server", name)
		}
	}
	return nil
}

func checkRoles(roles []policy.Role) error {
	if len(roles) == 0 {
		return problem.Field("roles", "must include at least one role")
	}
	for _, role := range roles {
		if err := check.OneOf("roles", role, policy.PersonRoles...); err != nil {
			return err
		}
	}
	return nil
}

// inOrder returns the roles once each, in the order of policy.PersonRoles.
func inOrder(roles []policy.Role) []policy.Role {
	absent := func(role policy.Role) bool { return !slices.Contains(roles, role) }
	return slices.DeleteFunc(slices.Clone(policy.PersonRoles), absent)
}
