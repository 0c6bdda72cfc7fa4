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

// The conditions that pick what is due. The argument of each is a cutoff.
const (
	reminderDue = "due_at > 0 AND due_at <= ? ORDER BY due_at"
	silenceDue  = "status = 'firing' AND own = 0 AND heard_at <= ? ORDER BY heard_at"
	expiryDue   = "received_at <= ? ORDER BY received_at"
)

// sweepTask is background work: a cheap look for a row that is due, and a command that does one piece of the work.
type sweepTask struct {
	query  string // gives a text for the first due row; its arguments are the project and the cutoff, if there is one
	cutoff func(timings policy.Incidents, now time.Time) time.Time
	run    func(tx *store.Tx, timings policy.Incidents, first string) error
}

func (s *Service) sweepTasks() []sweepTask {
	return []sweepTask{
		{
			query:  "SELECT id FROM incidents WHERE project = ? AND " + reminderDue + " LIMIT 1",
			cutoff: func(_ policy.Incidents, now time.Time) time.Time { return now },
			run:    sendReminders,
		},
		{
			query:  "SELECT key FROM alerts WHERE project = ? AND " + silenceDue + " LIMIT 1",
			cutoff: silenceCutoff,
			run:    markSilent,
		},
		{
			query:  "SELECT span_id FROM spans WHERE project = ? AND " + expiryDue + " LIMIT 1",
			cutoff: spanCutoff,
			run:    expireSpans,
		},
		s.moveTask(),
		s.recheckTask(),
	}
}

// Sweep sends the reminders that are due, marks alerts silent, drops old spans, and goes on with the work
// that was too large for the command that began it.
func (s *Service) Sweep(ctx context.Context, project string) error {
	st := s.guard.Store()
	timings, err := s.timings(st.Read(ctx), project)
	if err != nil {
		return err
	}
	var failures []error // One task that fails does not hold up the others.
	for _, task := range s.sweepTasks() {
		failures = append(failures, task.do(ctx, st, project, timings))
	}
	return errors.Join(failures...)
}

// do works through what is due. It leaves a long backlog to later sweeps, so that other slices are swept too.
func (task sweepTask) do(ctx context.Context, st *store.Store, project string, timings policy.Incidents) error {
	const mostPieces = 80
	for range mostPieces {
		_, due, err := task.first(st.Read(ctx), project, timings, st.Now())
		if err != nil || !due {
			return err
		}
		err = st.DoAsSystem(ctx, project, func(tx *store.Tx) error {
			first, due, err := task.first(tx, project, timings, tx.Now())
			if err != nil || !due {
				return err
			}
			return task.run(tx, timings, first)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (task sweepTask) first(
	r store.Reader, project string, timings policy.Incidents, now time.Time,
) (first string, due bool, err error) {
	args := []any{project}
	if task.cutoff != nil {
		args = append(args, task.cutoff(timings, now))
	}
	return store.One(r, store.Column[string], task.query, args...)
}

func sendReminders(tx *store.Tx, timings policy.Incidents, _ string) error {
	const query = "SELECT record FROM incidents WHERE project = ? AND " + reminderDue + " LIMIT ?"
	due, err := store.All(tx, store.Record[Incident], query, tx.Stream(), tx.Now(), pieceIncidents)
	if err != nil {
		return err
	}
	for _, i := range due {
		if err := appendAsSystem(tx, i.ID, i.remind(timings, tx.Now())); err != nil {
			return err
		}
	}
	return nil
}

func silenceCutoff(timings policy.Incidents, now time.Time) time.Time {
	return now.Add(-timings.SilentAfter.Std())
}

func markSilent(tx *store.Tx, timings policy.Incidents, _ string) error {
	keys, _, err := readPieceOfAlerts(tx, silenceDue, tx.Stream(), silenceCutoff(timings, tx.Now()))
	if err != nil {
		return err
	}
	alerts, err := readStoredAlerts(tx, tx.Stream(), slices.Clone(keys))
	if err != nil {
		return err
	}
	silent, closed := map[string][]string{}, map[string][]string{}
	for _, key := range keys {
		incident, id, _ := strings.Cut(key, "/")
		if alerts[key].unresolved() {
			silent[incident] = append(silent[incident], id)
		} else {
			closed[incident] = append(closed[incident], id)
		}
		if len(silent)+len(closed) == pieceIncidents {
			break
		}
	}
	for _, incident := range slices.Sorted(maps.Keys(silent)) {
		if err := appendAsSystem(tx, incident, WentSilent{silent[incident]}); err != nil {
			return err
		}
	}
	for _, incident := range slices.Sorted(maps.Keys(closed)) {
		if err := appendAsSystem(tx, batchSubject, AlertsRetired{incident, closed[incident]}); err != nil {
			return err
		}
	}
	return nil
}

func spanCutoff(timings policy.Incidents, now time.Time) time.Time {
	return now.Add(-timings.KeepSpans.Std())
}

// expireSpans deletes the oldest spans. It may take more than pieceRows, since those of one command share a time.
func expireSpans(tx *store.Tx, timings policy.Incidents, _ string) error {
	const lastOfPiece = "SELECT max(received_at) FROM (SELECT received_at FROM spans WHERE project = ? AND " +
		expiryDue + " LIMIT ?) oldest"
	last, err := store.Value[time.Time](tx, lastOfPiece, tx.Stream(), spanCutoff(timings, tx.Now()), pieceRows)
	if err != nil {
		return err
	}
	return tx.Exec("DELETE FROM spans WHERE project = ? AND received_at <= ?", tx.Stream(), last)
}
