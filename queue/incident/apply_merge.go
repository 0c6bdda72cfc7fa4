package incident

import (
	"maps"
	"slices"
	"strings"

	"github.com/sluice-console/sluice/store"
)

// moveAlerts hands a merged incident's alerts, counts and ties to the one that carries on.
func moveAlerts(w store.Writer, e store.Event, merged Merged) error {
	m := move{w: w, project: e.Stream, from: keyOf(e.Subject, ""), to: keyOf(merged.Into, "")}
	if err := drain(m, "alerts", selectAlerts, scanAlert, m.addAlerts); err != nil {
		return err
	}
	if err := drain(m, "alert_tallies", selectTallies, scanTally, m.addTallies); err != nil {
		return err
	}
	err := w.Exec(`INSERT INTO incident_ties SELECT project, ?, kind, name FROM incident_ties
		WHERE project = ? AND incident = ? ON CONFLICT DO NOTHING`, merged.Into, e.Stream, e.Subject)
	if err != nil {
		return err
	}
	return w.Exec("DELETE FROM incident_ties WHERE project = ? AND incident = ?", e.Stream, e.Subject)
}

// move takes rows from the key prefix of one incident to that of another.
type move struct {
	w                 store.Writer
	project, from, to string
}

// drain deletes the rows under the old prefix from a table, a page at a time, and passes them to add
// under their new keys.
func drain[T any](
	m move, table, query string, scan func(store.Row) (string, T, error), add func(map[string]T) error,
) error {
	const pageSize = 1024
	selectPage := query + keyInRange + " ORDER BY key LIMIT ?"
	deletePage := "DELETE FROM " + table + " WHERE project = ? AND key >= ? AND key <= ?"
	for {
		page := map[string]T{}
		err := m.w.Each(into(page, scan), selectPage, m.project, m.from, store.PrefixEnd(m.from), pageSize)
		if err != nil {
			return err
		}
		if len(page) == 0 {
			return nil
		}
		moved := map[string]T{}
		lastKey := ""
		for key, item := range page {
			moved[m.to+strings.TrimPrefix(key, m.from)] = item
			lastKey = max(lastKey, key)
		}
		if err := m.w.Exec(deletePage, m.project, m.from, lastKey); err != nil {
			return err
		}
		if err := add(moved); err != nil {
			return err
		}
		if len(page) < pageSize {
			return nil
		}
	}
}

func (m move) addAlerts(moved map[string]Alert) error {
	rows, err := readAlertRows(m.w, m.project, slices.Collect(maps.Keys(moved)))
	if err != nil {
		return err
	}
	for key, a := range moved {
		rows.put(key, absorb(rows.alerts[key], a))
	}
	return rows.save(m.w)
}

func (m move) addTallies(moved map[string]Tally) error {
	tallies, err := readTallies(m.w, m.project, slices.Collect(maps.Keys(moved)))
	if err != nil {
		return err
	}
	for key, other := range moved {
		t := tallies[key]
		t.absorb(other)
		tallies[key] = t
	}
	return alertRows{project: m.project, tallies: tallies}.save(m.w)
}
