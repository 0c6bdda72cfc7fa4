package incident

import (
	"slices"
	"time"

	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/store"
)

// A merge is recorded at once, and the rows follow in pieces. Those of a small incident make one piece, which goes in
// the same command. Meanwhile the incident that carries on takes all new notices, and an alert that is in both is
// combined when its old row arrives. Its counts are too low until then, so it neither resolves by itself nor falls in
// severity.

// MoveBegun records that the rows of an incident, which the next event merges, will follow in pieces.
type MoveBegun struct {
	Incident string `json:"incident"`
	Into     string `json:"into"`
}

// Moved records one piece of such a move. Rows is the most that it takes from each table.
type Moved struct {
	Incident string `json:"incident"`
	Rows     int    `json:"rows"`
}

func (MoveBegun) EventType() string { return "alerts.move_begun" }
func (Moved) EventType() string     { return "alerts.moved" }

func (MoveBegun) Describe() string {
	return "began to move the alerts of an incident into another"
}
func (Moved) Describe() string { return "moved some alerts of a merged incident" }

// mergeIncidents turns the incidents of the former roots into one incident on the new root.
func (s *Service) mergeIncidents(tx *store.Tx, former []string, root string) error {
	var incidents []Incident
	for _, old := range former {
		i, found, err := findByScope(tx, tx.Stream(), Scope{RootTraceID: old})
		if err != nil {
			return err
		}
		if found {
			incidents = append(incidents, i)
		}
	}
	if len(incidents) == 0 {
		return nil
	}
	found, err := summarize(tx, tx.Stream(), incidents)
	if err != nil {
		return err
	}
	slices.SortFunc(found, compareSurvivors)
	survivor := found[0]
	for _, other := range found[1:] {
		if err := merge(tx, other.Incident, survivor.ID); err != nil {
			return err
		}
	}
	if survivor.RootTraceID != root {
		if err := appendAsSystem(tx, survivor.ID, Rerooted{root}); err != nil {
			return err
		}
	}
	merged, err := ReadSummary(tx, tx.Stream(), survivor.ID)
	if err != nil {
		return err
	}
	return s.reconcile(tx, merged.Incident, merged.Tally, causeOfMerge(survivor, found[1:], tx.Now()))
}

// causeOfMerge finds an outage that nobody has answered among the incidents that a dormant one takes in.
// The merge ends their calls, so the survivor has to call in their place.
func causeOfMerge(survivor Summary, others []Summary, now time.Time) cause {
	if !isDormant(survivor.State, survivor.Tally) {
		return cause{}
	}
	for _, other := range others {
		if other.State == StateOpen && !other.IsSnoozed(now) && other.Tally.isHeard() {
			return cause{outage: true, title: other.Title}
		}
	}
	return cause{}
}

func merge(tx *store.Tx, i Incident, into string) error {
	_, moreAlerts, err := firstAlertsOf(tx, i.ID)
	if err != nil {
		return err
	}
	ties, err := readFirstTies(tx, tx.Stream(), i.ID, pieceRows+1)
	if err != nil {
		return err
	}
	if err := appendAsSystem(tx, batchSubject, MoveBegun{Incident: i.ID, Into: into}); err != nil {
		return err
	}
	if err := appendAsSystem(tx, i.ID, Merged{Headline: i.Headline, Into: into}); err != nil {
		return err
	}
	if moreAlerts || len(ties) > pieceRows {
		return nil
	}
	// A piece that takes fewer rows than it might is the last.
	return appendAsSystem(tx, batchSubject, Moved{Incident: i.ID, Rows: pieceRows + 1})
}

// firstAlertsOf returns the keys of as many of an incident's alerts as fit in a piece, and whether it has more.
func firstAlertsOf(tx *store.Tx, incident string) (keys []string, more bool, err error) {
	prefix := keyOf(incident, "")
	return readPieceOfAlerts(tx, keyInRange+" ORDER BY key", tx.Stream(), prefix, store.PrefixEnd(prefix))
}

// movingInto lists the merged incidents whose rows are still on their way to this one.
func movingInto(r store.Reader, project, incident string) ([]string, error) {
	const query = "SELECT source FROM incident_moves WHERE project = ? AND target = ? ORDER BY source"
	return store.All(r, store.Column[string], query, project, incident)
}

// moveTarget returns the incident to which a merged one's rows are moving, or "" if they are not.
func moveTarget(r store.Reader, project, source string) (string, error) {
	return store.Value[string](r, "SELECT target FROM incident_moves WHERE project = ? AND source = ?", project, source)
}

func (s *Service) moveTask() sweepTask {
	const query = "SELECT source FROM incident_moves WHERE project = ? ORDER BY source LIMIT 1"
	return sweepTask{query: query, run: s.movePiece}
}

// movePiece moves one piece of a merged incident's rows.
func (s *Service) movePiece(tx *store.Tx, _ policy.Incidents, source string) error {
	keys, more, err := firstAlertsOf(tx, source)
	if err != nil {
		return err
	}
	piece := Moved{Incident: source, Rows: pieceRows}
	if more {
		piece.Rows = len(keys)
	}
	if err := appendAsSystem(tx, batchSubject, piece); err != nil {
		return err
	}
	target, err := moveTarget(tx, tx.Stream(), source)
	if err != nil || target != "" {
		return err
	}
	return s.reconcileByID(tx, source) // The ID leads to the incident that carries on.
}
