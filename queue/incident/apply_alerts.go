package incident

import (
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

// tie records that an incident's alerts name a service, a run or a trace, so that it can be found by that name.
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
	rows, err := readAlertRows(w, e.Stream, keys)
	if err != nil {
		return err
	}
	ties := map[tie]bool{}
	for i, h := range batch.Alerts {
		kindKey := tallyKeys(keys[i])[1]
		if _, known := rows.tallies[kindKey]; !known && !h.Own {
			ties[tie{h.Incident, serviceTie, h.Service}] = true
		}
		ties[tie{h.Incident, runTie, h.RunID}] = true
		for _, trace := range h.Touches {
			ties[tie{h.Incident, traceTie, trace}] = true
		}
		rows.put(keys[i], rows.alerts[keys[i]].hear(h, e.Time))
		rows.tally(keys[i], func(t *Tally) { t.hear(h, e.Time) })
	}
	if err := saveTies(w, e.Stream, ties); err != nil {
		return err
	}
	return rows.save(w)
}

func applyObserved(w store.Writer, e store.Event, o Observed) error {
	touched := tie{incident: strings.TrimSuffix(e.Subject, workSuffix), kind: traceTie, name: o.Touches}
	return saveTies(w, e.Stream, map[tie]bool{touched: true})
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
	rows, err := readAlertRows(w, e.Stream, keys)
	if err != nil {
		return err
	}
	for key, a := range rows.alerts {
		a.Status = Silent
		rows.put(key, a)
	}
	return rows.save(w)
}

// endAlerts ends the current episode of every alert in an incident that a person resolved. Only a log of the
// first release leaves it any work, since Resolve now appends AlertsClosed first.
func endAlerts(w store.Writer, e store.Event, resolved Resolved) error {
	if resolved.Automatic {
		return nil
	}
	prefix := keyOf(e.Subject, "")
	tallies, err := readTallies(w, e.Stream, []string{prefix})
	if err != nil || tallies[prefix].Firing() == 0 {
		return err
	}
	const resolveAlerts = "UPDATE alerts SET status = 'resolved' WHERE project = ? AND " + keyInRange +
		" AND status <> 'resolved'"
	if err := w.Exec(resolveAlerts, e.Stream, prefix, store.PrefixEnd(prefix)); err != nil {
		return err
	}
	const clearTallies = "UPDATE alert_tallies SET (info, warning, critical, silent) = (0, 0, 0, 0)" +
		" WHERE project = ? AND " + keyInRange
	return w.Exec(clearTallies, e.Stream, prefix, store.PrefixEnd(prefix))
}
