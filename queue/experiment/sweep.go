package experiment

import (
	"context"
	"errors"

	"github.com/sluice-console/sluice/store"
)

// Sweep reopens the findings whose accepted risks have ended, or whose fixes were signed by a key that is revoked.
// After an upgrade it also assesses the stored reports again. One part that fails does not stop the others.
func (s *Service) Sweep(ctx context.Context, project string) error {
	var failures error
	for _, part := range []func(context.Context, string) error{s.endRisks, s.reopenRevokedFixes, s.reassessStored} {
		failures = errors.Join(failures, part(ctx, project))
	}
	return failures
}

func (s *Service) endRisks(ctx context.Context, project string) error {
	const batch = 200
	// It looks without the project's lock first, so that a sweep with nothing to do costs no write.
	first, err := s.recordsOf(ctx, project).lapsed(1)
	if err != nil {
		return err
	}
	if len(first) == 0 {
		return nil
	}
	return s.guard.Store().DoAsSystem(ctx, project, func(tx *store.Tx) error {
		due, err := recordsIn(tx).lapsed(batch)
		if err != nil {
			return err
		}
		for _, f := range due {
			var ended store.Payload = RiskExpired{}
			if f.Risk.OwnerLeft {
				ended = RiskOwnerLeft{Owner: f.Risk.Owner}
			}
			if err := tx.Append(f.ID, ended); err != nil {
				return err
			}
		}
		return nil
	})
}

// recordsOf reads outside any transaction.
func (s *Service) recordsOf(ctx context.Context, project string) records {
	st := s.guard.Store()
	return records{st.Read(ctx), project, st.Now()}
}
