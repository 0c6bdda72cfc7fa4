package incident

import (
	"maps"
	"slices"
	"strings"

	"github.com/sluice-console/sluice/store"
)

// applyMerge hands a merged incident's alerts, counts and ties to the one that carries on, unless they are to
// follow in pieces. What was on its way to the merged incident goes there too.
// Only a log of the first release leaves it rows to hand over, since a merge now appends MoveBegun first.
func applyMerge(w store.Writer, e store.Event, merged Merged) error {
	const redirect = "UPDATE incident_moves SET target = ? WHERE project = ? AND target = ?"
	if err := w.Exec(redirect, merged.Into, e.Stream, e.Subject); err != nil {
		return err
	}
	target, err := moveTarget(w, e.Stream, e.Subject)
	if err != nil || target != "" {
		return err
	}
	m := move{w: w, project: e.Stream, from: e.Subject, to: merged.Into, limit: pieceRows}
	for {
		done, err := m.step()
		if err != nil || done {
			return err
		}
	}
}

func applyMoveBegun(w store.Writer, e store.Event, begun MoveBegun) error {
	return w.Exec("INSERT INTO incident_moves VALUES (?, ?, ?)", e.Stream, begun.Incident, begun.Into)
}

func applyMoved(w store.Writer, e store.Event, piece Moved) error {
	target, err := moveTarget(w, e.Stream, piece.Incident)
	if err != nil {
		return err
	}
	m := move{w: w, project: e.Stream, from: piece.Incident, to: target, limit: piece.Rows, byTrace: true}
	done, err := m.step()
	if err != nil || !done {
		return err
	}
	return w.Exec("DELETE FROM incident_moves WHERE project = ? AND source = ?", e.Stream, piece.Incident)
}

// move takes rows from one incident to another.
type move struct {
	w                 store.Writer
	project, from, to string
	limit             int  // the most rows that one step takes from a table
	byTrace           bool // It is false for a merge of the first release, in which a resolve ended every trace.
}

// step moves some rows, and reports whether none are left. The alerts go before the tallies,
// since the whole tally holds the generation that they are read by.
func (m move) step() (done bool, err error) {
	for _, moveRows := range []func() (int, error){m.traces, m.alerts, m.tallies, m.ties} {
		moved, err := moveRows()
		if err != nil || moved == m.limit {
			return false, err
		}
	}
	return true, nil
}

// take deletes the old incident's first rows from a table, and returns them under their new keys.
func take[T any](m move, table, query string, scan func(store.Row) (string, T, error)) (map[string]T, error) {
	prefix := keyOf(m.from, "")
	page := map[string]T{}
	query += keyInRange + " ORDER BY key LIMIT ?"
	err := m.w.Each(into(page, scan), query, m.project, prefix, store.PrefixEnd(prefix), m.limit)
	if err != nil || len(page) == 0 {
		return nil, err
	}
	moved := make(map[string]T, len(page))
	lastKey := ""
	for key, item := range page {
		moved[keyOf(m.to, strings.TrimPrefix(key, prefix))] = item
		lastKey = max(lastKey, key)
	}
	return moved, m.w.Exec("DELETE FROM "+table+" WHERE project = ? AND key >= ? AND key <= ?", m.project, prefix, lastKey)
}

func (m move) alerts() (int, error) {
	whole := keyOf(m.from, "")
	tallies, err := readTallies(m.w, m.project, []string{whole})
	if err != nil {
		return 0, err
	}
	moved, err := take(m, "alerts", selectAlerts, scanAlert)
	if err != nil {
		return 0, err
	}
	rows, err := readAlertRows(m.w, m.project, slices.Collect(maps.Keys(moved)))
	if err != nil {
		return 0, err
	}
	var traceKeys []string
	for key, a := range moved {
		traceKeys = append(traceKeys, traceKey(key, a.TraceID))
	}
	if err := rows.readTraces(m.w, traceKeys); err != nil {
		return 0, err
	}
	for key, a := range moved {
		a = a.asOf(tallies[whole].generation)
		if m.byTrace {
			rows.absorbByTrace(key, a.withOwnEnd(tallies[whole].closedAt))
		} else {
			rows.put(key, absorb(rows.alerts[key], a))
		}
	}
	return len(moved), rows.save(m.w)
}

func (m move) tallies() (int, error) {
	moved, err := take(m, "alert_tallies", selectTallies, scanTally)
	if err != nil || len(moved) == 0 {
		return 0, err
	}
	keys := append(slices.Collect(maps.Keys(moved)), keyOf(m.to, ""))
	tallies, err := readTallies(m.w, m.project, distinct(keys))
	if err != nil {
		return 0, err
	}
	for key, other := range moved {
		t := tallies[key]
		t.absorb(other)
		tallies[key] = t
	}
	return len(moved), alertRows{project: m.project, tallies: tallies}.save(m.w)
}

func (m move) ties() (int, error) {
	ties, err := readFirstTies(m.w, m.project, m.from, m.limit)
	if err != nil || len(ties) == 0 {
		return 0, err
	}
	last := ties[len(ties)-1]
	const remove = "DELETE FROM incident_ties WHERE project = ? AND incident = ? AND (kind, name) <= (?, ?)"
	if err := m.w.Exec(remove, m.project, m.from, last.kind, last.name); err != nil {
		return 0, err
	}
	for _, t := range ties {
		if err := tieTable.Put(m.w, m.project, m.to, t.kind, t.name); err != nil {
			return 0, err
		}
	}
	return len(ties), nil
}

func readFirstTies(r store.Reader, project, incident string, limit int) ([]tie, error) {
	scan := func(row store.Row) (t tie, err error) {
		err = row.Scan(&t.incident, (*string)(&t.kind), &t.name)
		return t, err
	}
	const query = `SELECT incident, kind, name FROM incident_ties WHERE project = ? AND incident = ?
		ORDER BY kind, name LIMIT ?`
	return store.All(r, scan, query, project, incident, limit)
}
