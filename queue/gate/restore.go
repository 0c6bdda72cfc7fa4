package gate

import (
	"github.com/sluice-console/sluice/store"
)

// HaltAfterRestore makes a project safe after a restore, which has forgotten whatever followed the backup.
// It halts the project until an operator lifts the halt, makes every running action unknown, and returns their number.
// It does all that in one command, which keeps nobody waiting: a restore works on a copy that no server has open.
func (s *Service) HaltAfterRestore(tx *store.Tx, reason string) (int, error) {
	c, err := s.newCommand(tx)
	if err != nil {
		return 0, err
	}
	if _, _, err := setHalt(tx, HaltRequest{Reason: reason}); err != nil {
		return 0, err
	}
	running, err := selectActions(tx, tx.Stream(), "lease_until > 0 ORDER BY lease_until, seq")
	if err != nil {
		return 0, err
	}
	for _, a := range running {
		a, err := c.catchUpWithClock(a)
		if err != nil {
			return 0, err
		}
		if _, err := c.lapse(a, Restored); err != nil {
			return 0, err
		}
	}
	return len(running), nil
}
