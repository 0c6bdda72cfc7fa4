package incident

import (
	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/store"
)

const unresolvedCounter = "incidents/unresolved"

const saveIncident = `INSERT INTO incidents VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT (project, id) DO UPDATE
	SET (scope, state, level, position, assignee, merged_into, due_at, record) = (excluded.scope, excluded.state,
		excluded.level, excluded.position, excluded.assignee, excluded.merged_into, excluded.due_at, excluded.record)`

func registerTables(schema *store.Schema) {
	schema.Tables("incidents", "alerts", "alert_tallies", "incident_ties", "incident_moves", "incident_rechecks")
	schema.Tables("trace_roots", "trace_links", "trace_groups", "alert_traces", "incident_episodes")
	projectChange[Raised](schema)
	projectChange[Recorded](schema)
	projectChange[ReopenedQuietly](schema)
	projectChange[Regraded](schema)
	projectChange[Retitled](schema)
	projectChange[Relapsed](schema)
	projectChange[Acknowledged](schema)
	projectChange[Resolved](schema)
	projectChange[Merged](schema)
	projectChange[Rerooted](schema)
	projectChange[Assigned](schema)
	projectChange[Snoozed](schema)
	store.Declare[Noted](schema)
	store.Project(schema, applyObserved)
	store.Project(schema, applyReceived)
	store.Project(schema, applyReceivedAgain)
	store.Project(schema, applyTruncated)
	store.Project(schema, applyAssessed)
	store.Project(schema, applySilence)
	store.Project(schema, endAlerts)
	store.Project(schema, applyRepeated)
	store.Project(schema, applyClosed)
	store.Project(schema, applyRetired)
	store.Project(schema, applyMerge)
	store.Project(schema, applyMoveBegun)
	store.Project(schema, applyMoved)
	store.Project(schema, applyRechecked)
	store.Project(schema, applyGrouped)
	store.Project(schema, applyLinks)
}

func projectChange[T change](schema *store.Schema) {
	store.Project(schema, func(w store.Writer, e store.Event, c T) error {
		i, found, err := findExactly(w, e.Stream, e.Subject)
		if err != nil {
			return err
		}
		before := i
		if !found {
			i = Incident{ID: e.Subject, Project: e.Stream, CreatedAt: e.Time}
		}
		c.apply(&i, e)
		err = w.Exec(saveIncident, i.Project, i.ID, i.key(), i.State, i.level(), i.position(),
			i.Assignee, i.MergedInto, i.dueAt(), store.JSON(i))
		if err != nil {
			return err
		}
		if err := updateEpisode(w, e, c, before, i); err != nil {
			return err
		}
		if err := updateSearch(w, e, before, i); err != nil {
			return err
		}
		return store.Count(w, i.Project, unresolvedCounter, i.unresolvedCount()-before.unresolvedCount())
	})
}

// unresolvedCount is what the incident adds to the count of unresolved ones.
func (i Incident) unresolvedCount() int64 {
	if i.Unresolved() {
		return 1
	}
	return 0
}

// CountUnresolved reads the kept count of open and acknowledged incidents.
func CountUnresolved(r store.Reader, project string) (int64, error) {
	return store.Counter(r, project, unresolvedCounter)
}

func findExactly(r store.Reader, project, id string) (Incident, bool, error) {
	const query = "SELECT record FROM incidents WHERE project = ? AND id = ?"
	return store.One(r, store.Record[Incident], query, project, id)
}

// Find reads an incident by its ID, or by that of one that was merged into it.
func Find(r store.Reader, project, id string) (Incident, error) {
	for {
		i, found, err := findExactly(r, project, id)
		if err != nil {
			return Incident{}, err
		}
		if !found {
			return Incident{}, problem.Missing("incident", id)
		}
		if i.MergedInto == "" {
			return i, nil
		}
		id = i.MergedInto
	}
}

func findByScope(r store.Reader, project string, scope Scope) (Incident, bool, error) {
	const query = "SELECT record FROM incidents WHERE project = ? AND state <> 'merged' AND scope = ?"
	return store.One(r, store.Record[Incident], query, project, scope.key())
}

// incidentRef is the little of an incident that a batch of alerts needs. It is far cheaper to read than the record.
type incidentRef struct {
	id    string
	state State
	level Severity
}

// readIncidentRefs finds the incidents of these scope keys.
func readIncidentRefs(r store.Reader, project string, scopes []string) (map[string]incidentRef, error) {
	found := make(map[string]incidentRef, len(scopes))
	scan := func(row store.Row) (scope string, ref incidentRef, err error) {
		err = row.Scan(&scope, &ref.id, (*string)(&ref.state), (*string)(&ref.level))
		return scope, ref, err
	}
	const query = "SELECT scope, id, state, level FROM incidents WHERE project = ? AND state <> 'merged' AND scope IN"
	return found, eachIn(r, into(found, scan), query, project, scopes)
}
