package incident

import (
	"cmp"
	"strings"
	"time"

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
	keys := batch.keys()
	rows, err := readAlertRows(w, e.Stream, keys)
	if err != nil {
		return err
	}
	hear := func(i int) { rows.put(keys[i], rows.alerts[keys[i]].hear(batch.Alerts[i], e.Time)) }
	return rows.record(w, e, batch, hear)
}

func applyReceivedAgain(w store.Writer, e store.Event, batch ReceivedAgain) error {
	rows, err := batch.readRows(w, e.Stream)
	if err != nil {
		return err
	}
	hear := func(i int) { rows.hear(batch.Alerts[i], e.Time, batch.ReopenAfter.Std()) }
	return rows.record(w, e, batch.received(), hear)
}

// keys gives the key of each notice's alert.
func (e Received) keys() []string {
	keys := make([]string, len(e.Alerts))
	for i, h := range e.Alerts {
		keys[i] = keyOf(h.Incident, h.ID)
	}
	return keys
}

// readRows reads the alerts and the traces that the notices are about.
func (e ReceivedAgain) readRows(r store.Reader, project string) (alertRows, error) {
	keys := e.received().keys()
	rows, err := readAlertRows(r, project, keys)
	if err != nil {
		return alertRows{}, err
	}
	for i, h := range e.Alerts {
		keys[i] = traceKey(keys[i], h.TraceID)
	}
	return rows, rows.readTraces(r, keys)
}

// hear changes an alert by one notice, and reports whether that began an episode.
func (rows alertRows) hear(h HeardOnTrace, now time.Time, reopenAfter time.Duration) (began bool) {
	key := keyOf(h.Incident, h.ID)
	before := rows.alerts[key]
	at := moment{now: now, closedAt: rows.closedAt(key), reopenAfter: reopenAfter}
	var after Alert
	if before.needsTraces(h.Heard) {
		after, began = rows.hearOnTrace(key, h, at)
	} else {
		after = before.hearAt(h.Heard, at)
		began = after.beginsAfter(before)
	}
	after.group = cmp.Or(h.groupToKeep(), before.group)
	rows.put(key, after)
	return began
}

// needsTraces reports whether, with this notice, the alert has been heard of on several traces.
// Sluice's own alerts end for reasons of their own, whatever the trace.
func (a Alert) needsTraces(h Heard) bool {
	return a.exists() && !h.Own && (a.isSplit() || a.TraceID != h.TraceID)
}

// groupToKeep is a sender's group, unless that is the scope of the notice's incident.
func (h Heard) groupToKeep() string {
	if h.Own || h.TraceID+h.RootTraceID == "" {
		return ""
	}
	return h.Group
}

// record calls hear with the index of each notice, counts the notices, and saves the result.
func (rows alertRows) record(w store.Writer, e store.Event, batch Received, hear func(index int)) error {
	keys := batch.keys()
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
		hear(i)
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
