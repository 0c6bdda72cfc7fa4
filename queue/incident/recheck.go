package incident

import (
	"strings"

	"github.com/sluice-console/sluice/internal/trace"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/store"
)

// Rechecked records how far Sluice has got through the incidents that name a run, after one of the run's outcomes
// was settled. It is needed only where they are too many for one command. Through is empty once all are checked.
type Rechecked struct {
	RunID   string `json:"run_id"`
	Through string `json:"through,omitempty"`
}

// EventType implements store.Payload.
func (Rechecked) EventType() string { return "alerts.rechecked" }

// Describe implements store.Payload.
func (e Rechecked) Describe() string {
	return "looked for incidents that were waiting on run " + e.RunID
}

func applyRechecked(w store.Writer, e store.Event, r Rechecked) error {
	if r.Through == "" {
		return w.Exec("DELETE FROM incident_rechecks WHERE project = ? AND run_id = ?", e.Stream, r.RunID)
	}
	const save = `INSERT INTO incident_rechecks VALUES (?, ?, ?)
		ON CONFLICT (project, run_id) DO UPDATE SET last_checked = excluded.last_checked`
	return w.Exec(save, e.Stream, r.RunID, r.Through)
}

// recheckWaiting reconciles the incidents that an unknown outcome may have held open: that of its root, and those
// of the groups that name its run. If the run is named by many, the sweeper does the rest.
func (s *Service) recheckWaiting(tx *store.Tx, origin trace.Origin) error {
	root, found, err := findUnresolved(tx, rootScope(origin))
	if err != nil {
		return err
	}
	if found {
		if err := s.reconcileByID(tx, root.ID); err != nil {
			return err
		}
	}
	if origin.RunID == "" {
		return nil
	}
	through, err := s.recheckGroups(tx, origin.RunID, "")
	if err != nil || through == "" {
		return err
	}
	return appendAsSystem(tx, batchSubject, Rechecked{RunID: origin.RunID, Through: through})
}

// recheckGroups reconciles the unresolved groups among the next incidents that name a run.
// It returns the ID of the last that it looked at, or "" if there are no more.
func (s *Service) recheckGroups(tx *store.Tx, run, after string) (through string, err error) {
	type naming struct {
		id, scope string
		level     Severity
	}
	scan := func(row store.Row) (n naming, err error) {
		err = row.Scan(&n.id, &n.scope, (*string)(&n.level))
		return n, err
	}
	const query = `SELECT i.id, i.scope, i.level FROM incident_ties t CROSS JOIN incidents i
		WHERE t.project = ? AND t.kind = 'run' AND t.name = ? AND t.incident > ?
		AND i.project = t.project AND i.id = t.incident ORDER BY t.incident LIMIT ?`
	found, err := store.All(tx, scan, query, tx.Stream(), run, after, pieceIncidents)
	if err != nil {
		return "", err
	}
	for _, i := range found {
		if i.level == "" || !strings.HasPrefix(i.scope, "group:") {
			continue
		}
		if err := s.reconcileByID(tx, i.id); err != nil {
			return "", err
		}
	}
	if len(found) < pieceIncidents {
		return "", nil
	}
	return found[len(found)-1].id, nil
}

func (s *Service) recheckTask() sweepTask {
	const query = "SELECT run_id FROM incident_rechecks WHERE project = ? ORDER BY run_id LIMIT 1"
	return sweepTask{query: query, run: s.recheckPiece}
}

func (s *Service) recheckPiece(tx *store.Tx, _ policy.Incidents, run string) error {
	const query = "SELECT last_checked FROM incident_rechecks WHERE project = ? AND run_id = ?"
	after, err := store.Value[string](tx, query, tx.Stream(), run)
	if err != nil {
		return err
	}
	through, err := s.recheckGroups(tx, run, after)
	if err != nil {
		return err
	}
	return appendAsSystem(tx, batchSubject, Rechecked{RunID: run, Through: through})
}
