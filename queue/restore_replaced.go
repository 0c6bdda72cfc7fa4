package queue

import (
	"context"

	"github.com/sluice-console/sluice/queue/gate"
	"github.com/sluice-console/sluice/store"
)

// ForgottenAction went through the gate after a backup was made, so that a restore knows nothing of that attempt.
type ForgottenAction struct {
	gate.Ref
	State gate.State `json:"state"`
}

func forgottenActions(restored, replaced store.Reader, project string) ([]ForgottenAction, error) {
	forgotten := []ForgottenAction{}
	err := replaced.Each(func(row store.Row) error {
		var later gate.Action
		if err := row.Scan(store.JSON(&later)); err != nil {
			return err
		}
		earlier, _, err := gate.FindByKey(restored, project, later.Key)
		if len(later.Attempts) > len(earlier.Attempts) {
			forgotten = append(forgotten, ForgottenAction{later.Ref, later.State()})
		}
		return err
	}, "SELECT record FROM actions WHERE project = ? ORDER BY seq", project)
	return forgotten, err
}

// repeatWithdrawals takes away again what the replaced data shows was taken away after the backup.
func (q *Queue) repeatWithdrawals(ctx context.Context, replaced store.Reader) ([]string, error) {
	return q.Accounts.AfterRestore(ctx, replaced)
}
