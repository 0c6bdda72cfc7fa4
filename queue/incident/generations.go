package incident

import (
	"github.com/sluice-console/sluice/internal/words"
	"github.com/sluice-console/sluice/store"
)

// A person who resolves an incident ends all its alerts, and there may be a million. So their rows are left as
// they are, and the incident's whole tally begins a new generation. The row of an alert or of a kind holds the
// generation in which it was last written. If that is an earlier one, nothing in the row is firing any more.
// Code that reads such a row must pass it through asOf.

// AlertsClosed records that a person ended the current episode of all an incident's alerts.
type AlertsClosed struct {
	Incident string `json:"incident"`
}

// AlertsRetired records that alerts which a person ended are no longer watched for silence.
type AlertsRetired struct {
	Incident string   `json:"incident"`
	Alerts   []string `json:"alerts"`
}

func (AlertsClosed) EventType() string  { return "alerts.closed" }
func (AlertsRetired) EventType() string { return "alerts.retired" }

func (AlertsClosed) Describe() string { return "ended the alerts of an incident" }

func (e AlertsRetired) Describe() string {
	return "stopped waiting to hear from " + words.Count(len(e.Alerts), "ended alert")
}

// asOf returns the alert as it stands when its incident is in a generation.
func (a Alert) asOf(generation int64) Alert {
	if a.generation < generation && a.unresolved() {
		a.Status = Ended
		a.closed = true
		a.FiringTraces = 0
	}
	return a
}

// asOf returns the tally as it stands when its incident is in a generation.
func (t Tally) asOf(generation int64) Tally {
	if t.generation < generation {
		t.generation = generation
		t.unresolved = [3]int64{}
		t.Silent = 0
	}
	return t
}

// readGenerations gives the generations of the incidents of these keys, by wholeKey. It leaves out generation 0.
func readGenerations(r store.Reader, project string, keys []string) (map[string]int64, error) {
	wholes := make([]string, len(keys))
	for i, key := range keys {
		wholes[i] = wholeKey(key)
	}
	scan := func(row store.Row) (key string, generation int64, err error) {
		err = row.Scan(&key, &generation)
		return key, generation, err
	}
	const query = "SELECT key, generation FROM alert_tallies WHERE project = ? AND generation > 0 AND key IN"
	found := map[string]int64{}
	return found, eachIn(r, into(found, scan), query, project, distinct(wholes))
}

// readGeneration gives the generation of the incident of one key.
func readGeneration(r store.Reader, project, key string) (int64, error) {
	return store.Value[int64](r, "SELECT generation FROM alert_tallies WHERE project = ? AND key = ?",
		project, wholeKey(key))
}

// closeAlerts ends an incident's alerts, and those that are still on their way to it from merged incidents.
func closeAlerts(tx *store.Tx, i Summary) error {
	incidents, err := movingInto(tx, tx.Stream(), i.ID)
	if err != nil {
		return err
	}
	if i.Tally.Firing() > 0 {
		incidents = append(incidents, i.ID)
	}
	for _, id := range incidents {
		if err := tx.Append(batchSubject, AlertsClosed{Incident: id}); err != nil {
			return err
		}
	}
	return nil
}

func applyClosed(w store.Writer, e store.Event, closed AlertsClosed) error {
	const update = `UPDATE alert_tallies SET (info, warning, critical, silent) = (0, 0, 0, 0),
		generation = generation + 1, closed_at = ? WHERE project = ? AND key = ?`
	return w.Exec(update, e.Time, e.Stream, keyOf(closed.Incident, ""))
}

// applyRetired writes the alerts back as they now stand, which takes them out of the index of firing ones.
func applyRetired(w store.Writer, e store.Event, retired AlertsRetired) error {
	rows, err := readAlertRows(w, e.Stream, keysOf(map[string][]string{retired.Incident: retired.Alerts}))
	if err != nil {
		return err
	}
	return rows.save(w)
}
