package experiment

import (
	"context"
	"strings"

	"github.com/sluice-console/sluice/internal/check"
	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/policy/account"
	"github.com/sluice-console/sluice/queue/report/dsse"
	"github.com/sluice-console/sluice/store"
)

// maxActiveKeys bounds the work of finding an envelope's signer.
const maxActiveKeys = 50

// NewKey is a key to register.
type NewKey struct {
	Name      string `json:"name"`
	PublicKey string `json:"public_key" doc:"Ed25519: a PEM file's text, or its 32 bytes in base64."`
	Owner     string `json:"owner,omitempty" doc:"The member who holds the key, if one does. They cannot sign off what it signs."`
}

// RegisterKey makes the project trust reports that a key has signed. The same request again changes nothing.
func (s *Service) RegisterKey(
	ctx context.Context, actor policy.Actor, request NewKey,
) (key SigningKey, created bool, err error) {
	err = s.guard.Do(ctx, actor, policy.Administer, func(tx *store.Tx, _ policy.Actor) error {
		r := recordsIn(tx)
		registered, err := r.validateKey(request)
		if err != nil {
			return err
		}
		id := registered.PublicKey.ID()
		known, err := selectFirst[SigningKey](r, "signing_keys", "id = ?", id)
		if err != nil {
			return err
		}
		switch {
		case known == nil:
			if err := r.requireRoomFor(registered); err != nil {
				return err
			}
			if err := tx.Append(id, registered); err != nil {
				return err
			}
			created = true
		case !known.Active():
			return problem.New(problem.Conflict, "key_revoked",
				"this key was revoked, and that is final; make a new one").At("public_key")
		case known.KeyRegistered != registered:
			return problem.New(problem.Conflict, "already_exists",
				"this key is already registered as %s", known.Name).At("public_key")
		}
		key, err = r.key(id)
		return err
	})
	return key, created, err
}

func (r records) validateKey(request NewKey) (KeyRegistered, error) {
	name := strings.TrimSpace(request.Name)
	if err := check.Name("name", name); err != nil {
		return KeyRegistered{}, err
	}
	public, err := dsse.ParsePublicKey([]byte(request.PublicKey))
	if err != nil {
		return KeyRegistered{}, err
	}
	key := KeyRegistered{Name: name, PublicKey: public, Owner: account.FoldName(request.Owner)}
	if key.Owner == "" {
		return key, nil
	}
	return key, r.requireMember("owner", key.Owner)
}

func (r records) requireRoomFor(key KeyRegistered) error {
	active, err := r.activeKeys()
	if err != nil {
		return err
	}
	if len(active) >= maxActiveKeys {
		return problem.New(problem.Conflict, "too_many_keys",
			"the project has %d signing keys, which is the most; revoke one first", maxActiveKeys)
	}
	for _, other := range active {
		if other.Name == key.Name {
			return problem.New(problem.Conflict, "name_taken",
				"another key is named %s; choose another name, or revoke that key first", key.Name).At("name")
		}
	}
	return nil
}

// RevokeKey ends the trust in a key, found by its name or ID. No report that it signed qualifies any more,
// or fixes a finding.
func (s *Service) RevokeKey(
	ctx context.Context, actor policy.Actor, nameOrID, reason string,
) (key SigningKey, err error) {
	err = s.guard.Do(ctx, actor, policy.Administer, func(tx *store.Tx, _ policy.Actor) error {
		r := recordsIn(tx)
		if err := check.Text("reason", reason, check.MaxNote); err != nil {
			return err
		}
		const activeFirst = "(id = ? OR name = ?) ORDER BY revoked, id"
		found, err := selectFirst[SigningKey](r, "signing_keys", activeFirst, nameOrID, nameOrID)
		if err != nil {
			return err
		}
		if found == nil {
			return problem.Missing("signing key", nameOrID)
		}
		if found.Active() {
			if err := tx.Append(found.ID, KeyRevoked{Name: found.Name, Reason: strings.TrimSpace(reason)}); err != nil {
				return err
			}
		}
		key, err = r.key(found.ID)
		return err
	})
	if err != nil {
		return key, err
	}
	// If this is cut short, the sweep finishes it. Until then the release check counts those findings as open.
	return key, s.reopenRevokedFixes(ctx, actor.Project)
}

// Keys lists the signing keys by name, those in use first. Only revoked ones can fall beyond the limit.
func (s *Service) Keys(ctx context.Context, actor policy.Actor) ([]SigningKey, error) {
	return query(ctx, s, actor, func(r records) ([]SigningKey, error) {
		return selectAll[SigningKey](r, "signing_keys", "TRUE ORDER BY revoked, name, id LIMIT ?", store.MaxLimit)
	})
}
