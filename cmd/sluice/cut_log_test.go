package main

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/sluice-console/sluice/queue/gate"
	"github.com/sluice-console/sluice/queue/queuetest"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/store"
	"github.com/sluice-console/sluice/store/storetest"
)

func TestALogThatLostItsEndIsNotServedAndTheAdviceWorks(t *testing.T) {
	for name, withBackup := range map[string]bool{"with a backup": true, "with no backup": false} {
		t.Run(name, func(t *testing.T) {
			storetest.Each(t, func(t *testing.T, db storetest.Database) {
				db.Options.Clock = nil // the system's, as for the program
				here := installation(db.Flags())
				backup := filepath.Join(t.TempDir(), "sluice.backup")
				w := queuetest.New(t, db)
				agent := w.Agent("payer")
				w.Submit(agent, review.Request{Key: "kept"})
				if withBackup {
					here.run(t, "backup", backup)
				}
				payment := gate.Request{Key: "paid", Action: review.Action{Name: "invoice.pay", Args: []byte("1")}}
				_, err := w.Gate.Begin(t.Context(), agent, payment)
				w.OK(err)
				w.OK(w.Store.Do(t.Context(), store.Command{Stream: w.Project, Run: func(tx *store.Tx) error {
					return tx.Exec("DELETE FROM events WHERE type = 'action.granted'")
				}}))

				const damage = "stream default ends at event 1, which is not the head recorded for it (event 2)"
				here.refuses(t, damage, "serve", "--listen", "127.0.0.1:0")
				here.refuses(t, damage, "verify")
				here.refuses(t, damage, "rebuild")
				restore := []string{"restore", backup, "--json"}
				if !withBackup {
					here.refuses(t, "sluice backup --skip-verify FILE", "serve", "--listen", "127.0.0.1:0")
					here.run(t, "backup", "--skip-verify", backup)
					here.refuses(t, "sluice restore --accept-lost-events FILE", restore...)
					restore = append(restore, "--accept-lost-events")
				}
				if report := here.run(t, restore...); !strings.Contains(report, `"key": "paid"`) {
					t.Errorf("the restore does not name the payment that it forgot:\n%s", report)
				}
				here.run(t, "verify")
				here.serve(t)
				_, err = w.Gate.Begin(t.Context(), agent, payment)
				w.Refused(err, "halted")
			})
		})
	}
}
