package account

import (
	"context"

	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/store"
)

// IdentityBound records whom an identity provider's subject stands for.
type IdentityBound struct {
	Person  string `json:"person"`
	Issuer  string `json:"issuer"`
	Subject string `json:"subject"`
}

// IdentityUnbound records that a person no longer signs in through an identity provider.
type IdentityUnbound struct {
	Person string `json:"person"`
}

func (IdentityBound) EventType() string   { return "person.identity_bound" }
func (IdentityUnbound) EventType() string { return "person.identity_unbound" }

func (e IdentityBound) Describe() string {
	return "tied " + e.Person + " to an identity at " + e.Issuer
}
func (e IdentityUnbound) Describe() string { return "untied " + e.Person + " from their identity" }

func registerIdentities(schema *store.Schema) {
	schema.Tables("identities")
	store.Project(schema, func(w store.Writer, _ store.Event, b IdentityBound) error {
		return w.Exec("INSERT INTO identities VALUES (?, ?, ?)", b.Issuer, b.Subject, b.Person)
	})
	store.Project(schema, func(w store.Writer, _ store.Event, u IdentityUnbound) error {
		return w.Exec("DELETE FROM identities WHERE person = ?", u.Person)
	})
	// A password would still work after the provider has closed the person's account.
	// So these reactions refuse every command that would give such a person one.
	store.React(schema, func(tx *store.Tx, _ store.Event, i Invited) error { return requireNoIdentity(tx, i.Person) })
	store.React(schema, func(tx *store.Tx, _ store.Event, j PersonJoined) error {
		if j.Method != byPassword {
			return nil
		}
		return requireNoIdentity(tx, j.Person)
	})
}

// HasIdentity reports whether a person signs in through an identity provider, and so has no password.
func HasIdentity(r store.Reader, name string) (bool, error) {
	return store.Value[bool](r, "SELECT 1 FROM identities WHERE person = ?", name)
}

func requireNoIdentity(r store.Reader, name string) error {
	bound, err := HasIdentity(r, name)
	if err != nil {
		return err
	}
	if bound {
		return problem.New(problem.Conflict, "single_sign_on",
			"%s signs in through the identity provider, and cannot have a password", name).At("name")
	}
	return nil
}

// Unlink unties a person from their identity and ends their sessions. If they are still in a
// project they can then be given a password; if they are in none, the name is free again.
// Only a process with the database can do this, since it reaches across projects.
func (s *Service) Unlink(ctx context.Context, name string) error {
	name = FoldName(name)
	return s.doAs(ctx, policy.LocalActor(DefaultProject).String(), func(tx *store.Tx) error {
		bound, err := HasIdentity(tx, name)
		if err != nil {
			return err
		}
		if !bound {
			return problem.New(problem.NotFound, "not_found",
				"nobody named %.64q signs in through an identity provider", name)
		}
		if err := deleteSecrets(tx, name); err != nil {
			return err
		}
		return tx.Append(personSubject(name), IdentityUnbound{name})
	})
}
