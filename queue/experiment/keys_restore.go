package experiment

import (
	"context"

	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/store"
)

// RepeatRevocations keeps a restore from giving back trust: it revokes each key that the replaced
// data holds as revoked, and returns their names. A key's ID is its fingerprint, so it is the same key in any history.
// One that was registered only after the backup is recorded too, so that it can never be registered again.
func (s *Service) RepeatRevocations(ctx context.Context, project string, replaced store.Reader) (names []string, err error) {
	revoked, err := selectAll[SigningKey](records{Reader: replaced, project: project}, "signing_keys", "revoked = 1 ORDER BY name, id")
	if err != nil || len(revoked) == 0 {
		return nil, err
	}
	err = s.guard.Do(ctx, policy.LocalActor(project), policy.Administer, func(tx *store.Tx, _ policy.Actor) error {
		names = nil
		for _, later := range revoked {
			key, err := selectFirst[SigningKey](recordsIn(tx), "signing_keys", "id = ?", later.ID)
			if key == nil && err == nil {
				key, err = &SigningKey{KeyRegistered: later.KeyRegistered, ID: later.ID}, tx.Append(later.ID, later.KeyRegistered)
			}
			if err == nil && key.Active() {
				names, err = append(names, key.Name), tx.Append(key.ID, KeyRevoked{Name: key.Name, Reason: later.Revoked.Note})
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
	return names, err
}
