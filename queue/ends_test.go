package queue_test

import (
	"errors"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sluice-console/sluice/queue"
	"github.com/sluice-console/sluice/queue/queuetest"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/store"
	"github.com/sluice-console/sluice/store/storetest"
)

func TestADamagedEndIsFoundStopsWritesAndCanBeAccepted(t *testing.T) {
	const (
		head       = " WHERE stream = 'default'"
		cutOne     = "DELETE FROM events" + head + " AND seq = 3;"
		cutTwo     = "DELETE FROM events" + head + " AND seq >= 2;"
		moveHeadTo = "UPDATE heads SET (seq, at, hash) = (SELECT seq, at, hash FROM events" + head + " AND seq = "
		dropHead   = "DELETE FROM heads" + head + ";"
	)
	for name, c := range map[string]struct{ damage, want string }{
		"the tail is cut":         {cutOne, "ends at event 2, which is not the head recorded for it (event 3)"},
		"the head is missing":     {dropHead, "ends at event 3, which is not the head recorded for it (event 0)"},
		"the head is behind":      {moveHeadTo + "2)" + head, "ends at event 3, which is not the head"},
		"the head's hash differs": {"UPDATE heads SET hash = substr(hash, 2)" + head, "is not the head"},
		"the head's time differs": {"UPDATE heads SET at = at + 1" + head, "is not the head"},
		"both lose an action":     {cutOne + moveHeadTo + "2)" + head, "table actions has a row from event 3"},
		"both lose a review": {
			cutTwo + moveHeadTo + "1)" + head + "; DELETE FROM actions", "table reviews has a row from event 2",
		},
		"the whole stream is gone": {dropHead + "DELETE FROM events" + head, "ends at event 0, and table actions"},
	} {
		t.Run(name, func(t *testing.T) {
			queuetest.Each(t, func(t *testing.T, w *queuetest.World) {
				ctx := t.Context()
				agent := w.Agent("payer")
				w.Submit(agent, review.Request{Key: "first"})
				w.Submit(agent, review.Request{Key: "second"})
				must(w.Gate.Begin(ctx, agent, payment("third")))
				w.OK(w.Store.CheckEnds(ctx))
				w.OK(w.Store.Do(ctx, store.Command{Stream: w.Project, Run: func(tx *store.Tx) error { return tx.Exec(c.damage) }}))

				restarted := queue.New(w.Database.Open(t), "")
				_, verifyErr := restarted.Store.Verify(ctx, nil)
				_, rebuildErr := restarted.Store.Rebuild(ctx, nil)
				_, writeErr := restarted.Gate.Begin(ctx, agent, payment("fourth"))
				for _, err := range []error{restarted.Store.CheckEnds(ctx), verifyErr, rebuildErr, writeErr} {
					if !errors.Is(err, store.ErrDamaged) || !strings.Contains(err.Error(), c.want) {
						t.Errorf("got %v, want %s", err, c.want)
					}
				}

				file := filepath.Join(t.TempDir(), "backup")
				must(restarted.Store.Backup(ctx, file, false))
				must(queue.Restore{File: file, Target: w.Database.Options, AcceptLostEvents: true}.Run(ctx))
				w.OK(restarted.Store.CheckEnds(ctx))
				_, err := restarted.Gate.Begin(ctx, agent, payment("third again"))
				w.Refused(err, "halted")
			})
		})
	}
}

func TestCheckingTheEndsCostsTheSameAtAnySize(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db storetest.Database) {
		f := newPlanFixture(t, db)
		for _, s := range f.record(func() { f.OK(f.Store.CheckEnds(t.Context())) }) {
			if plan := f.explain(s); readsWholeTable(plan) || sorts(plan) {
				t.Errorf("%s\n%s", s.Query, plan)
			}
		}
	})
}
