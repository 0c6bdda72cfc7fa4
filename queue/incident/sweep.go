package incident

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/store"
)

// sweepPage is the most rows that one command of a sweep deals with.
const sweepPage = 500

// sweepTask is background work: a cheap look for rows that are due, and what to do about them.
type sweepTask struct {
	query  string // gives a text for each due row; its arguments are the project, the cutoff and a limit
	cutoff func(timings policy.Incidents, now time.Time) time.Time
	run    func(tx *store.Tx, timings policy.Incidents, due []string) error
}

var sweepTasks = []sweepTask{
	{
		query:  "SELECT id FROM incidents WHERE project = ? AND due_at > 0 AND due_at <= ? ORDER BY due_at LIMIT ?",
		cutoff: func(_ policy.Incidents, now time.Time) time.Time { return now },
		run:    sendReminders,
	},
	{
		query: `SELECT key FROM alerts WHERE project = ? AND status = 'firing' AND own = 0 AND heard_at <= ?
			ORDER BY heard_at LIMIT ?`,
		cutoff: func(timings policy.Incidents, now time.Time) time.Time { return now.Add(-timings.SilentAfter.Std()) },
		run:    markSilent,
	},
	{
		query:  "SELECT span_id FROM spans WHERE project = ? AND received_at <= ? ORDER BY received_at LIMIT ?",
		cutoff: spanCutoff,
		run:    expireSpans,
	},
}

// Sweep sends the reminders that are due, marks alerts silent, and drops old spans.
func (s *Service) Sweep(ctx context.Context, project string) error {
	st := s.guard.Store()
	timings, err := s.timings(st.Read(ctx), project)
	if err != nil {
		return err
	}
	var failures []error // One task that fails does not hold up the others.
	for _, task := range sweepTasks {
		failures = append(failures, task.do(ctx, st, project, timings))
	}
	return errors.Join(failures...)
}

// do works through what is due. It leaves a long backlog to later sweeps, so that other slices are swept too.
func (task sweepTask) do(ctx context.Context, st *store.Store, project string, timings policy.Incidents) error {
	const mostPages = 20
	for range mostPages {
		due, err := store.All(st.Read(ctx), store.Column[string], task.query, project, task.cutoff(timings, st.Now()), 1)
		if err != nil {
			return err
		}
		if len(due) == 0 {
			return nil
		}
		err = st.Do(ctx, store.Command{Stream: project, Actor: store.SystemActor, Run: func(tx *store.Tx) error {
			due, err := store.All(tx, store.Column[string], task.query, project, task.cutoff(timings, tx.Now()), sweepPage)
			if err != nil {
				return err
			}
			return task.run(tx, timings, due)
		}})
		if err != nil {
			return err
		}
	}
	return nil
}

func sendReminders(tx *store.Tx, timings policy.Incidents, ids []string) error {
	for _, id := range ids {
		i, err := Find(tx, tx.Stream(), id)
		if err != nil {
			return err
		}
		if err := appendAsSystem(tx, id, i.remind(timings, tx.Now())); err != nil {
			return err
		}
	}
	return nil
}

func markSilent(tx *store.Tx, _ policy.Incidents, keys []string) error {
	byIncident := map[string][]string{}
	for _, key := range keys {
		incident, id, _ := strings.Cut(key, "/")
		byIncident[incident] = append(byIncident[incident], id)
	}
	for _, incident := range slices.Sorted(maps.Keys(byIncident)) {
		if err := appendAsSystem(tx, incident, WentSilent{byIncident[incident]}); err != nil {
			return err
		}
	}
	return nil
}

func spanCutoff(timings policy.Incidents, now time.Time) time.Time {
	return now.Add(-timings.KeepSpans.Std())
}

func expireSpans(tx *store.Tx, timings policy.Incidents, _ []string) error {
	const lastOfPage = `SELECT max(received_at) FROM (SELECT received_at FROM spans
		WHERE project = ? AND received_at <= ? ORDER BY received_at LIMIT ?) oldest`
	last, err := store.Value[time.Time](tx, lastOfPage, tx.Stream(), spanCutoff(timings, tx.Now()), sweepPage)
	if err != nil {
		return err
	}
	return tx.Exec("DELETE FROM spans WHERE project = ? AND received_at <= ?", tx.Stream(), last)
}
