package account

import (
	"context"
	"fmt"
	"slices"

	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/store"
)

// AfterRestore keeps a restored backup from giving back access that was withdrawn after the backup was made.
// replaced reads the data that the restore replaces. AfterRestore ends every session and link, and repeats
// each withdrawal that it finds there. It grants nothing. It returns a sentence for each thing that it repeated.
func (s *Service) AfterRestore(ctx context.Context, replaced store.Reader) (repeated []string, err error) {
	err = s.doAs(ctx, policy.LocalActor(DefaultProject).String(), func(tx *store.Tx) error {
		w := withdrawal{Tx: tx, replaced: replaced, done: []string{}}
		// A token has the same ID in any history, so its revocation always counts. What replaced says of
		// a person is newer than the backup only if its log continues the backup's log.
		steps := []func() error{w.tokens}
		newer, err := store.Continues(replaced, tx, Stream)
		if err != nil {
			return err
		}
		if newer {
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

// withdrawal repeats, in the restored data, the losses of access that the replaced data records.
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
	if err != nil {
		return err
	}
	for _, token := range live {
		later, _, err := store.One(w.replaced, scanToken, selectTokens+"WHERE id = ?", token.ID)
		if err != nil {
			return err
		}
		if !later.revoked {
			continue
		}
		w.note("revoked the token %s of project %s", later.Name, later.Project)
		if err := revoke(w.Tx, token); err != nil {
			return err
		}
	}
	return nil
}

func (w *withdrawal) members() error {
	members, err := store.All(w, scanMember, selectMembers+"ORDER BY project, person")
	if err != nil {
		return err
	}
	for _, member := range members {
		if err := w.disable(member); err != nil {
			return err
		}
		if err := w.narrow(member); err != nil {
			return err
		}
		if err := w.narrowTeams(member.Project, member.Name); err != nil {
			return err
		}
	}
	return nil
}

// disable disables a person who was disabled after the backup. It reads the person's row again,
// because they may have just been disabled as a member of another project.
func (w *withdrawal) disable(member Member) error {
	const isDisabled = "SELECT disabled FROM people WHERE name = ?"
	already, err := store.Value[bool](w, isDisabled, member.Name)
	if err != nil {
		return err
	}
	if already {
		return nil
	}
	disabledLater, err := store.Value[bool](w.replaced, isDisabled, member.Name)
	if err != nil {
		return err
	}
	if !disabledLater {
		return nil
	}
	w.note("disabled %s", member.Name)
	return w.Append(member.Project, PersonDisabled{member.Name})
}

// narrow leaves a member the roles that they held both at the backup and after it.
func (w *withdrawal) narrow(member Member) error {
	later, _, err := findMember(w.replaced, member.Project, member.Name)
	if err != nil {
		return err
	}
	lost := func(role policy.Role) bool { return !later.Actor().Holds(role) }
	kept := slices.DeleteFunc(slices.Clone(member.Roles), lost)
	if len(kept) == len(member.Roles) {
		return nil
	}
	// One role can include another, so a demoted member keeps the lesser role that they were given.
	for _, role := range later.Roles {
		if member.Actor().Holds(role) {
			kept = append(kept, role)
		}
	}
	set := RolesSet{Project: member.Project, Person: member.Name, Roles: inOrder(kept)}
	w.note("%s (project %s)", set.Describe(), member.Project)
	return w.Append(member.Project, set)
}

// passwords repeats each change or removal of a password, since the old one may have leaked.
func (w *withdrawal) passwords() error {
	people, err := store.All(w, store.Column[string], "SELECT person FROM passwords ORDER BY person")
	if err != nil {
		return err
	}
	for _, name := range people {
		if err := w.password(name); err != nil {
			return err
		}
	}
	return nil
}

func (w *withdrawal) password(name string) error {
	const hashOf = "SELECT hash FROM passwords WHERE person = ?"
	restored, err := store.Value[string](w, hashOf, name)
	if err != nil {
		return err
	}
	later, err := store.Value[string](w.replaced, hashOf, name)
	if err != nil {
		return err
	}
	switch later {
	case restored:
		return nil
	case "":
		return w.Exec("DELETE FROM passwords WHERE person = ?", name)
	default:
		w.note("changed the password of %s", name)
		return setPassword(w.Tx, name, later)
	}
}

// identities unlinks each identity that no longer signs its person in.
func (w *withdrawal) identities() error {
	scan := func(row store.Row) (b IdentityBound, err error) {
		err = row.Scan(&b.Issuer, &b.Subject, &b.Person)
		return b, err
	}
	bindings, err := store.All(w, scan, "SELECT issuer, subject, person FROM identities ORDER BY person")
	if err != nil {
		return err
	}
	const isBound = "SELECT 1 FROM identities WHERE issuer = ? AND subject = ? AND person = ?"
	for _, b := range bindings {
		stillBound, err := store.Value[bool](w.replaced, isBound, b.Issuer, b.Subject, b.Person)
		if err != nil {
			return err
		}
		if stillBound {
			continue
		}
		w.note("unlinked %s from single sign-on", b.Person)
		if err := w.Append(personSubject(b.Person), IdentityUnbound{b.Person}); err != nil {
			return err
		}
	}
	return nil
}
