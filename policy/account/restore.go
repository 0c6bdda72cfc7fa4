package account

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/store"
)

// AfterRestore keeps a backup from giving back access. It ends every session and link, and repeats
// what the replaced data shows was withdrawn after the backup. It grants nothing, and says what it repeated.
func (s *Service) AfterRestore(ctx context.Context, replaced store.Reader) (repeated []string, err error) {
	err = s.doAs(ctx, policy.LocalActor(DefaultProject).String(), func(tx *store.Tx) error {
		w := withdrawal{Tx: tx, replaced: replaced, done: []string{}}
		// A token is known by its ID in any history, but a person's standing is newer only in one that goes on from ours.
		steps := []func() error{w.tokens}
		if newer, err := store.Continues(replaced, tx, Stream); err != nil {
			return err
		} else if newer {
			steps = append(steps, w.members, w.passwords, w.identities)
		}
		for _, step := range steps {
			if err := step(); err != nil {
				return err
			}
		}
		repeated = w.done
		return tx.Exec("DELETE FROM secrets WHERE purpose <> ?", forToken)
	})
	return repeated, err
}

type withdrawal struct {
	*store.Tx
	replaced store.Reader
	done     []string
}

func (w *withdrawal) note(format string, args ...any) {
	w.done = append(w.done, fmt.Sprintf(format, args...))
}

func (w *withdrawal) tokens() error {
	live, err := store.All(w, scanToken, selectTokens+"WHERE revoked_at = 0 ORDER BY id")
	for i := 0; i < len(live) && err == nil; i++ {
		var later Token
		if later, _, err = store.One(w.replaced, scanToken, selectTokens+"WHERE id = ?", live[i].ID); later.revoked {
			w.note("revoked the token %s of project %s", later.Name, later.Project)
			err = revoke(w.Tx, live[i])
		}
	}
	return err
}

func (w *withdrawal) members() error {
	members, err := store.All(w, scanMember, selectMembers+"ORDER BY project, person")
	for i := 0; i < len(members) && err == nil; i++ {
		err = cmp.Or(w.disable(members[i]), w.narrow(members[i]))
	}
	return err
}

func (w *withdrawal) disable(member Member) error {
	const isDisabled = "SELECT disabled FROM people WHERE name = ?"
	was, err := store.Value[bool](w, isDisabled, member.Name)
	if was || err != nil {
		return err
	}
	if is, err := store.Value[bool](w.replaced, isDisabled, member.Name); !is {
		return err
	}
	w.note("disabled %s", member.Name)
	return w.Append(member.Project, PersonDisabled{member.Name})
}

// narrow leaves a member the roles that they held both at the backup and after it.
func (w *withdrawal) narrow(member Member) error {
	later, _, err := findMember(w.replaced, member.Project, member.Name)
	kept := slices.DeleteFunc(slices.Clone(member.Roles), func(role policy.Role) bool { return !later.Actor().Holds(role) })
	if err != nil || len(kept) == len(member.Roles) {
		return err
	}
	for _, role := range later.Roles {
		if member.Actor().Holds(role) {
			kept = append(kept, role)
		}
	}
	set := RolesSet{Project: member.Project, Person: member.Name, Roles: inOrder(kept)}
	w.note("%s (project %s)", set.Describe(), member.Project)
	return w.Append(member.Project, set)
}

// passwords retires each one that was changed or removed, since it may have been changed for having leaked.
func (w *withdrawal) passwords() error {
	people, err := store.All(w, store.Column[string], "SELECT person FROM passwords ORDER BY person")
	for i := 0; i < len(people) && err == nil; i++ {
		err = w.password(people[i])
	}
	return err
}

func (w *withdrawal) password(name string) error {
	const hashOf = "SELECT hash FROM passwords WHERE person = ?"
	was, wasErr := store.Value[string](w, hashOf, name)
	is, isErr := store.Value[string](w.replaced, hashOf, name)
	switch err := cmp.Or(wasErr, isErr); {
	case err != nil || was == is:
		return err
	case is == "":
		return w.Exec("DELETE FROM passwords WHERE person = ?", name)
	default:
		w.note("changed the password of %s", name)
		return setPassword(w.Tx, name, is)
	}
}

// identities unlinks each one that no longer signs its person in.
func (w *withdrawal) identities() error {
	bindings, err := store.All(w, func(row store.Row) (b IdentityBound, err error) {
		err = row.Scan(&b.Issuer, &b.Subject, &b.Person)
		return b, err
	}, "SELECT issuer, subject, person FROM identities ORDER BY person")
	for i := 0; i < len(bindings) && err == nil; i++ {
		b, stands := bindings[i], false
		stands, err = store.Value[bool](w.replaced, "SELECT 1 FROM identities WHERE issuer = ? AND subject = ? AND person = ?", b.Issuer, b.Subject, b.Person)
		if !stands && err == nil {
			w.note("unlinked %s from single sign-on", b.Person)
			err = w.Append(personSubject(b.Person), IdentityUnbound{b.Person})
		}
	}
	return err
}
