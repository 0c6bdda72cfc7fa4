package experiment

import (
	"context"
	"slices"

	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/store"
)

// RepeatRevocations keeps a restore from giving back trust: it revokes each key that the replaced
// data holds as revoked, and returns their names. A key's ID is its fingerprint, so it is the same key in any history.
// One that was registered only after the backup is recorded too, so that it can never be registered again.
func (s *Service) RepeatRevocations(
	ctx context.Context, project string, replaced store.Reader,
) (names []string, err error) {
	later := records{Reader: replaced, project: project}
	revoked, err := selectAll[SigningKey](later, "signing_keys", "revoked = 1 ORDER BY name, id")
	if err != nil {
		return nil, err
	}
	if len(revoked) == 0 {
		return nil, nil
	}
	err = s.guard.Do(ctx, policy.LocalActor(project), policy.Administer, func(tx *store.Tx, _ policy.Actor) (err error) {
		names, err = revokeAgain(tx, revoked)
		return err
	})
	if err != nil {
		return nil, err
	}
	slices.Sort(names)
	return names, nil
}

// revokeAgain takes the keys that the backup holds first, which frees their names for the keys that replaced them.
func revokeAgain(tx *store.Tx, revoked []SigningKey) (names []string, err error) {
	var unknown []SigningKey
	for _, later := range revoked {
		key, err := selectFirst[SigningKey](recordsIn(tx), "signing_keys", "id = ?", later.ID)
		switch {
		case err != nil:
			return nil, err
		case key == nil:
			unknown = append(unknown, later)
		case key.Active():
			if err := tx.Append(key.ID, KeyRevoked{Name: key.Name, Reason: later.Revoked.Note}); err != nil {
				return nil, err
			}
			names = append(names, key.Name)
		}
	}
	for _, later := range unknown {
		name, err := recordAsRevoked(tx, later)
		if err != nil {
			return nil, err
		}
		names = append(names, name)
	}
	return names, nil
}

// recordAsRevoked registers a key that the backup does not hold, and revokes it at once.
// If a key in use has the same name, this one is named by its ID instead.
func recordAsRevoked(tx *store.Tx, key SigningKey) (name string, err error) {
	namesake, err := selectFirst[SigningKey](recordsIn(tx), "signing_keys", "name = ? AND revoked = 0", key.Name)
	if err != nil {
		return "", err
	}
	if namesake != nil {
		key.Name = key.ID
	}
	if err := tx.Append(key.ID, key.KeyRegistered); err != nil {
		return "", err
	}
	return key.Name, tx.Append(key.ID, KeyRevoked{Name: key.Name, Reason: key.Revoked.Note})
}
