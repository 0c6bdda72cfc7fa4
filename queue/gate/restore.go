package gate

import (
	"github.com/sluice-console/sluice/store"
)

// HaltAfterRestore makes a project safe after a restore, which has forgotten whatever followed the backup:
// it halts the project until an operator lifts that, and makes every running action unknown. It counts those.
func (s *Service) HaltAfterRestore(tx *store.Tx, reason string) (int, error) {
	t, err := s.turn(tx)
	if err != nil {
		return 0, err
	}
	if _, _, err := setHalt(tx, HaltRequest{Reason: reason}); err != nil {
		return 0, err
	}
	running, err := selectActions(tx, tx.Stream(), "lease_until > 0 ORDER BY lease_until, seq")
	for i := 0; i < len(running) && err == nil; i++ {
		_, err = t.lapse(running[i], Restored)
	}
	return len(running), err
}
