package pressure

import (
	"time"

	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/store"
)

func registerTables(schema *store.Schema) {
	schema.Tables("pressure", "admissions")
	projectForTeams(schema, func(w store.Writer, e store.Event, c TeamChanged) error {
		return changeState(w, e, c.Team, "level = ?, congested = ?", c.Level, c.Congested)
	}, Changed{})
	projectForTeams(schema, func(w store.Writer, e store.Event, p TeamPaused) error {
		return changeState(w, e, p.Team, "paused_by = ?, pause_reason = ?", policy.NameOf(e.Actor), p.Reason)
	}, PausedByHand{})
	projectForTeams(schema, func(w store.Writer, e store.Event, r TeamResumed) error {
		return changeState(w, e, r.Team, "paused_by = '', pause_reason = ''")
	}, Resumed{})
	projectForTeams(schema, func(w store.Writer, e store.Event, g TeamGranted) error {
		places := g.Granted.Granted
		return w.Exec("INSERT INTO admissions VALUES (?, ?, ?, ?, ?, ?, ?)",
			e.Stream, e.Subject, g.Requested, places, places, g.ExpiresAt, g.Team)
	}, Granted{})
	store.Project(schema, func(w store.Writer, e store.Event, h LimitHeld) error {
		return changeState(w, e, h.Team, "held_limit = ?, closed_at = ?", h.Limit, h.ClosedAt)
	})
	store.Project(schema, func(w store.Writer, e store.Event, _ Used) error {
		return w.Exec("UPDATE admissions SET unused = unused - 1 WHERE project = ? AND key = ?", e.Stream, e.Subject)
	})
	store.Project(schema, func(w store.Writer, e store.Event, _ Released) error {
		return w.Exec("UPDATE admissions SET unused = 0 WHERE project = ? AND key = ?", e.Stream, e.Subject)
	})
}

// projectForTeams registers the projection of a team's event. The last argument names the type of its counterpart
// for the reviews with no team, which is applied as if its team had the empty name.
func projectForTeams[OfTeam store.Payload, Plain teamEvent](
	schema *store.Schema, apply func(store.Writer, store.Event, OfTeam) error, _ Plain,
) {
	store.Project(schema, apply)
	store.Project(schema, func(w store.Writer, e store.Event, plain Plain) error {
		return apply(w, e, plain.ofTeam("").(OfTeam))
	})
}

func changeState(w store.Writer, e store.Event, team, assignments string, args ...any) error {
	store.Forget(w, teamKey{e.Stream, team})
	const insert = "INSERT INTO pressure VALUES (?, ?, 0, '', '', ?, 0, 0) ON CONFLICT DO NOTHING"
	if err := w.Exec(insert, e.Stream, Open, team); err != nil {
		return err
	}
	return w.Exec("UPDATE pressure SET "+assignments+" WHERE project = ? AND team = ?", append(args, e.Stream, team)...)
}

type teamKey struct{ project, team string }

func readState(r store.Reader, project, team string) (state, error) {
	const query = `SELECT level, congested, paused_by, pause_reason, held_limit, closed_at FROM pressure
		WHERE project = ? AND team = ?`
	return store.Recall(r, teamKey{project, team}, func() (state, error) {
		s := state{level: Open}
		scan := func(row store.Row) error {
			return row.Scan(&s.level, &s.congested, &s.pausedBy, &s.pauseReason, &s.heldLimit, &s.closedAt)
		}
		err := r.Each(scan, query, project, team)
		return s, err
	})
}

type admission struct {
	requested, granted, unused int
	expiresAt                  time.Time
	team                       string
}

func (a admission) remaining(now time.Time) int {
	if now.Before(a.expiresAt) {
		return a.unused
	}
	return 0
}

func findAdmission(r store.Reader, project, key string) (admission, bool, error) {
	return store.One(r, func(row store.Row) (a admission, err error) {
		err = row.Scan(&a.requested, &a.granted, &a.unused, &a.expiresAt, &a.team)
		return a, err
	}, "SELECT requested, granted, unused, expires_at, team FROM admissions WHERE project = ? AND key = ?", project, key)
}

func unusedPlaces(r store.Reader, project, team string, now time.Time) (int, error) {
	const query = `SELECT CAST(coalesce(sum(unused), 0) AS BIGINT) FROM admissions
		WHERE project = ? AND unused > 0 AND expires_at > ? AND team = ?`
	return store.Value[int](r, query, project, now, team)
}
