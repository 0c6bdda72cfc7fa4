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
	// Teams says, by project and then by team, whether the person is in each team that the provider decides.
	Teams map[string]map[string]bool
}

// SignInByProvider brings the person's roles and teams in line with the identity's, and returns the secret of a
// new session.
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
			if err := syncRoles(tx, project, name, inOrder(identity.Roles[project])); err != nil {
				return err
			}
		}
		if err := identity.syncTeams(tx, name); err != nil {
			return err
		}
		session, err = startProviderSession(tx, name)
		return err
	})
	return session, err
}

var errNoGroup = problem.New(problem.Forbidden, "forbidden",
	"none of your groups gives a role in Sluice; ask an admin which group to join")

// person returns the name of the person whom the identity stands for.
// For a new identity that has a role, it adds the person.
func (i Identity) person(tx *store.Tx) (string, error) {
	const query = "SELECT person FROM identities WHERE issuer = ? AND subject = ?"
	name, bound, err := store.One(tx, store.Column[string], query, i.Issuer, i.Subject)
	switch {
	case err != nil:
		return "", err
	case bound:
		return name, nil
	case len(slices.Concat(slices.Collect(maps.Values(i.Roles))...)) == 0:
		return "", errNoGroup
	}
	name = PlainName(i.Name)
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
	use, err := readNameUse(tx, name)
	switch {
	case err != nil:
		return err
	case use.disabled || use.held:
		const message = "the name %s belongs to another account in Sluice; " +
			"if that is yours, sign in as before, or ask an admin to move it to single sign-on"
		return problem.New(problem.Conflict, "name_taken", message, name)
	case use.known:
		return nil
	default:
		return tx.Append(personSubject(name), PersonAdded{name})
	}
}

// syncRoles gives a person exactly these roles in a project. With none, they leave it and lose their tokens for it.
func syncRoles(tx *store.Tx, project, name string, roles []policy.Role) error {
	member, _, err := findMember(tx, project, name)
	if err != nil {
		return err
	}
	if slices.Equal(member.Roles, roles) {
		return nil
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

// startProviderSession returns the secret of a new session. It refuses with store.Refuse, so that
// a loss of roles is committed even though the person who lost them is turned away.
func startProviderSession(tx *store.Tx, name string) (string, error) {
	memberships, err := membershipsOf(tx, name)
	switch {
	case err != nil:
		return "", err
	case len(memberships) == 0:
		if err := deleteSecrets(tx, name); err != nil {
			return "", err
		}
		return "", store.Refuse(errNoGroup)
	case memberships[0].Disabled:
		disabled := problem.New(problem.Forbidden, "forbidden", "%s has been disabled in Sluice; ask an admin", name)
		return "", store.Refuse(disabled)
	case !memberships[0].Joined:
		if err := tx.Append(personSubject(name), PersonJoined{Person: name, Method: byProvider}); err != nil {
			return "", err
		}
	}
	if err := tx.AppendAs(asPerson(name), personSubject(name), SignedIn{byProvider}); err != nil {
		return "", err
	}
	return issueSecret(tx, forSession, name, ProviderSessionLifetime)
}
