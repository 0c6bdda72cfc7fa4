package account

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/sluice-console/sluice/internal/check"
	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/store"
)

// ProviderSessionLifetime is short because only a new sign-in shows a change of groups.
const ProviderSessionLifetime = 12 * time.Hour

const byProvider = "oidc"

// Identity is what an identity provider has vouched for.
type Identity struct {
	Issuer, Subject string
	// Name matters at the first sign-in alone. It never picks an account, since people can often edit it.
	Name string
	// Roles has an entry, empty or not, for every project whose roles the provider decides.
	Roles map[string][]policy.Role
}

// SignInByProvider brings the person's roles in line with the identity's, and returns the secret of a new session.
func (s *Service) SignInByProvider(ctx context.Context, identity Identity) (session string, err error) {
	if err := cmp.Or(check.Required("issuer", identity.Issuer), check.Key("sub", identity.Subject)); err != nil {
		return "", err
	}
	err = s.doAs(ctx, store.SystemActor, func(tx *store.Tx) error {
		name, err := identity.person(tx)
		if err != nil {
			return err
		}
		for _, project := range slices.Sorted(maps.Keys(identity.Roles)) {
			if err := alignRoles(tx, project, name, inOrder(identity.Roles[project])); err != nil {
				return err
			}
		}
		session, err = startProviderSession(tx, name)
		return err
	})
	return session, err
}

var errNoGroup = problem.New(problem.Forbidden, "forbidden", "none of your groups gives a role in Sluice; ask an admin which group to join")

// person finds who the identity is, and makes them if it is new and has a role.
func (i Identity) person(tx *store.Tx) (string, error) {
	name, bound, err := store.One(tx, store.Column[string], "SELECT person FROM identities WHERE issuer = ? AND subject = ?", i.Issuer, i.Subject)
	switch {
	case err != nil || bound:
		return name, err
	case len(slices.Concat(slices.Collect(maps.Values(i.Roles))...)) == 0:
		return "", errNoGroup
	}
	name = FoldName(i.Name)
	if err := claimName(tx, name); err != nil {
		return "", err
	}
	return name, tx.Append(personSubject(name), IdentityBound{name, i.Issuer, i.Subject})
}

// claimName takes a name that is new, or whose holder has left every project and so has no credential left.
func claimName(tx *store.Tx, name string) error {
	if err := check.Name("your name at the identity provider", name); err != nil {
		return err
	}
	disabled, known, personErr := store.One(tx, store.Column[bool], "SELECT disabled FROM people WHERE name = ?", name)
	memberships, membershipsErr := membershipsOf(tx, name)
	bound, boundErr := HasIdentity(tx, name)
	switch err := cmp.Or(personErr, membershipsErr, boundErr); {
	case err != nil:
		return err
	case disabled || bound || len(memberships) > 0:
		return problem.New(problem.Conflict, "name_taken", "the name %s belongs to another account in Sluice; if that is yours, sign in as before, or ask an admin to move it to single sign-on", name)
	case known:
		return nil
	default:
		return tx.Append(personSubject(name), PersonAdded{name})
	}
}

func alignRoles(tx *store.Tx, project, name string, roles []policy.Role) error {
	member, _, err := findMember(tx, project, name)
	if err != nil || slices.Equal(member.Roles, roles) {
		return err
	}
	if len(roles) == 0 {
		err = revokeTokensOf(tx, member)
	} else {
		err = requireProject(tx, project)
	}
	if err != nil {
		return err
	}
	return tx.Append(project, RolesSet{project, name, roles})
}

// startProviderSession commits a loss of roles even as it refuses the person who lost them.
func startProviderSession(tx *store.Tx, name string) (string, error) {
	memberships, err := membershipsOf(tx, name)
	switch {
	case err != nil:
		return "", err
	case len(memberships) == 0:
		return "", cmp.Or(forgetSecrets(tx, name), store.Refuse(errNoGroup))
	case memberships[0].Disabled:
		return "", store.Refuse(problem.New(problem.Forbidden, "forbidden", "%s has been disabled in Sluice; ask an admin", name))
	case !memberships[0].Joined:
		if err := tx.Append(personSubject(name), PersonJoined{Person: name, Method: byProvider}); err != nil {
			return "", err
		}
	}
	if err := tx.AppendAs(asPerson(name), personSubject(name), SignedIn{byProvider}); err != nil {
		return "", err
	}
	return issue(tx, forSession, name, ProviderSessionLifetime)
}
