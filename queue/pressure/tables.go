package pressure

import (
	"time"

	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/store"
)

func registerTables(schema *store.Schema) {
	schema.Tables("pressure", "admissions")
	store.Project(schema, func(w store.Writer, e store.Event, c Changed) error {
		return changeState(w, e, "level = ?, congested = ?", c.Level, c.Congested)
	})
	store.Project(schema, func(w store.Writer, e store.Event, p PausedByHand) error {
		return changeState(w, e, "paused_by = ?, pause_reason = ?", policy.NameOf(e.Actor), p.Reason)
	})
	store.Project(schema, func(w store.Writer, e store.Event, _ Resumed) error {
		return changeState(w, e, "paused_by = '', pause_reason = ''")
	})
	store.Project(schema, func(w store.Writer, e store.Event, g Granted) error {
		return w.Exec("INSERT INTO admissions VALUES (?, ?, ?, ?, ?, ?)",
			e.Stream, e.Subject, g.Requested, g.Granted, g.Granted, g.ExpiresAt)
	})
	store.Project(schema, func(w store.Writer, e store.Event, _ Used) error {
		return w.Exec("UPDATE admissions SET unused = unused - 1 WHERE project = ? AND key = ?", e.Stream, e.Subject)
	})
	store.Project(schema, func(w store.Writer, e store.Event, _ Released) error {
		return w.Exec("UPDATE admissions SET unused = 0 WHERE project = ? AND key = ?", e.Stream, e.Subject)
	})
}

func changeState(w store.Writer, e store.Event, assignments string, args ...any) error {
	store.Forget(w, stateKey(e.Stream))
	if err := w.Exec("INSERT INTO pressure VALUES (?, ?, 0, '', '') ON CONFLICT DO NOTHING", e.Stream, Open); err != nil {
		return err
	}
	return w.Exec("UPDATE pressure SET "+assignments+" WHERE project = ?", append(args, e.Stream)...)
}

type stateKey string

func readState(r store.Reader, project string) (state, error) {
	return store.Recall(r, stateKey(project), func() (state, error) {
		s := state{level: Open}
		scan := func(row store.Row) error { return row.Scan(&s.level, &s.congested, &s.pausedBy, &s.pauseReason) }
		err := r.Each(scan, "SELECT level, congested, paused_by, pause_reason FROM pressure WHERE project = ?", project)
		return s, err
	})
}

type admission struct {
	requested, granted, unused int
	expiresAt                  time.Time
}

func (a admission) remaining(now time.Time) int {
	if now.Before(a.expiresAt) {
		return a.unused
	}
	return 0
}

func findAdmission(r store.Reader, project, key string) (admission, bool, error) {
	return store.One(r, func(row store.Row) (a admission, err error) {
		err = row.Scan(&a.requested, &a.granted, &a.unused, &a.expiresAt)
		return a, err
	}, "SELECT requested, granted, unused, expires_at FROM admissions WHERE project = ? AND key = ?", project, key)
}

func unusedPlaces(r store.Reader, project string, now time.Time) (int, error) {
	const query = `SELECT CAST(coalesce(sum(unused), 0) AS BIGINT) FROM admissions
		WHERE project = ? AND unused > 0 AND expires_at > ?`
	return store.Value[int](r, query, project, now)
}
