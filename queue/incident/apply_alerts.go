package incident

import (
	"maps"
	"slices"
	"strings"

	"github.com/sluice-console/sluice/store"
)

// tieKind is a sort of thing that an incident's alerts name.
type tieKind string

const (
	serviceTie tieKind = "service"
	runTie     tieKind = "run"
	traceTie   tieKind = "trace"
)

var tieTable = store.NewTable("incident_ties", "project, incident, kind, name").IgnoringRepeats()

type tie struct {
	incident string
	kind     tieKind
	name     string
}

func applyReceived(w store.Writer, e store.Event, batch Received) error {
	keys := make([]string, len(batch.Alerts))
	for i, h := range batch.Alerts {
		keys[i] = keyOf(h.Incident, h.ID)
	}
	l, err := openLedger(w, e.Stream, keys)
	if err != nil {
		return err
	}
	ties := map[tie]bool{}
	for i, h := range batch.Alerts {
		if _, known := l.tallies[tallyKeys(keys[i])[1]]; !known && !h.Own {
			ties[tie{h.Incident, serviceTie, h.Service}] = true
		}
		ties[tie{h.Incident, runTie, h.RunID}] = true
		for _, trace := range h.Touches {
			ties[tie{h.Incident, traceTie, trace}] = true
		}
		l.put(keys[i], l.alerts[keys[i]].hear(h, e.Time))
		l.tally(keys[i], func(t *Tally) { t.hear(h, e.Time) })
	}
	if err := saveTies(w, e.Stream, ties); err != nil {
		return err
	}
	return l.save(w)
}

func applyObserved(w store.Writer, e store.Event, o Observed) error {
	return saveTies(w, e.Stream, map[tie]bool{{strings.TrimSuffix(e.Subject, workSuffix), traceTie, o.Touches}: true})
}

func saveTies(w store.Writer, project string, ties map[tie]bool) error {
	for t := range ties {
		if t.name == "" {
			continue
		}
		if err := tieTable.Put(w, project, t.incident, t.kind, t.name); err != nil {
			return err
		}
	}
	return nil
}

func applySilence(w store.Writer, e store.Event, silence WentSilent) error {
	keys := make([]string, len(silence.Alerts))
	for i, id := range silence.Alerts {
		keys[i] = keyOf(e.Subject, id)
	}
	l, err := openLedger(w, e.Stream, keys)
	if err != nil {
		return err
	}
	for key, a := range l.alerts {
		a.Status = Silent
		l.put(key, a)
	}
	return l.save(w)
}

// endAlerts ends the current episode of every alert in an incident that a person resolved.
func endAlerts(w store.Writer, e store.Event, resolved Resolved) error {
	if resolved.Automatic {
		return nil
	}
	prefix := keyOf(e.Subject, "")
	err := w.Exec("UPDATE alerts SET status = 'resolved' WHERE project = ? AND "+keyInRange+" AND status <> 'resolved'", e.Stream, prefix, store.PrefixEnd(prefix))
	if err != nil {
		return err
	}
	return w.Exec("UPDATE alert_tallies SET (info, warning, critical, silent) = (0, 0, 0, 0) WHERE project = ? AND "+keyInRange, e.Stream, prefix, store.PrefixEnd(prefix))
}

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

// move is a change of key prefix.
type move struct {
	w                 store.Writer
	project, from, to string
}

// drain takes the rows under the old prefix out of a table a page at a time, and passes them to add under their new keys.
func drain[T any](m move, table, query string, scan func(store.Row) (string, T, error), add func(map[string]T) error) error {
	const page = 1024
	for {
		taken, moved := map[string]T{}, map[string]T{}
		err := m.w.Each(into(taken, scan), query+keyInRange+" ORDER BY key LIMIT ?", m.project, m.from, store.PrefixEnd(m.from), page)
		if err != nil || len(taken) == 0 {
			return err
		}
		last := ""
		for key, item := range taken {
			moved[m.to+strings.TrimPrefix(key, m.from)], last = item, max(last, key)
		}
		if err := m.w.Exec("DELETE FROM "+table+" WHERE project = ? AND key >= ? AND key <= ?", m.project, m.from, last); err != nil {
			return err
		}
		if err := add(moved); err != nil || len(taken) < page {
			return err
		}
	}
}

func (m move) addAlerts(moved map[string]Alert) error {
	l, err := openLedger(m.w, m.project, slices.Collect(maps.Keys(moved)))
	if err != nil {
		return err
	}
	for key, a := range moved {
		l.put(key, absorb(l.alerts[key], a))
	}
	return l.save(m.w)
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
	return ledger{project: m.project, tallies: tallies}.save(m.w)
}
