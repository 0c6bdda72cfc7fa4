package incident

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/sluice-console/sluice/store"
)

const (
	alertColumns = "status, severity, episode, dated, since, heard_at, occurrences, own, about, generation, " +
		"ended_at, sender_group, traces"
	tallyColumns = "alerts, info, warning, critical, silent, occurrences, peak, heard_at, pulse, generation, closed_at"

	selectAlerts  = "SELECT key, " + alertColumns + " FROM alerts WHERE project = ? AND "
	selectTallies = "SELECT key, " + tallyColumns + " FROM alert_tallies WHERE project = ? AND "
	keyInRange    = "key >= ? AND key < ?"
	// isUnresolved is the condition of two partial indexes. It also holds for closed rows of an earlier generation.
	isUnresolved = "status IN ('firing', 'silent')"

	// closedStatus is how a row holds the status Ended if Alert.closed is set.
	closedStatus Status = "closed"
)

var (
	alertTable = store.NewTable("alerts", "project, key, "+alertColumns).Replacing(2, "status")
	tallyTable = store.NewTable("alert_tallies", "project, key, "+tallyColumns).Replacing(2, "alerts")
)

// keyOf is the key of an alert or a kind in an incident. With neither it is the key of
// the incident's whole tally, and the prefix of all the others.
func keyOf(incident, part string) string { return incident + "/" + part }

// wholeKey is the key of the whole tally of the incident that a key belongs to.
func wholeKey(key string) string { return key[:strings.IndexByte(key, '/')+1] }

// tallyKeys names the two tallies that count an alert: its incident's and its kind's.
func tallyKeys(alertKey string) [2]string {
	whole := wholeKey(alertKey)
	return [2]string{whole, alertKey[:len(whole)+kindLength]}
}

func scanAlert(row store.Row) (key string, a Alert, err error) {
	key, err = scanAlertInto(row, &a, store.JSON(&a.About))
	return key, a, err
}

// scanAlertInto scans the column about into a target of the caller's choice, and the others into a.
func scanAlertInto(row store.Row, a *Alert, about any) (key string, err error) {
	var traces []byte
	err = row.Scan(&key, (*string)(&a.Status), (*string)(&a.Severity), &a.episode, &a.dated,
		&a.Since, &a.HeardAt, &a.Occurrences, &a.Own, about, &a.generation, &a.endedAt, &a.group, &traces)
	if err != nil {
		return "", err
	}
	_, a.ID, _ = strings.Cut(key, "/")
	if len(traces) > 0 {
		err = json.Unmarshal(traces, &a.traces)
	}
	if a.Status == closedStatus {
		a.Status = Ended
		a.closed = true
	}
	if a.unresolved() {
		a.FiringTraces = a.traces.firing()
	}
	return key, err
}

func scanTally(row store.Row) (key string, t Tally, err error) {
	var stored []byte
	err = row.Scan(&key, &t.Alerts, &t.unresolved[0], &t.unresolved[1], &t.unresolved[2],
		&t.Silent, &t.Occurrences, (*string)(&t.Peak), &t.HeardAt, &stored, &t.generation, &t.closedAt)
	t.pulse = pulseOf(stored)
	return key, t, err
}

// into collects keyed rows in a map.
func into[T any](found map[string]T, scan func(store.Row) (string, T, error)) func(store.Row) error {
	return func(row store.Row) error {
		key, item, err := scan(row)
		if err != nil {
			return err
		}
		found[key] = item
		return nil
	}
}

// readTallies reads those of the tallies that exist. With a kind's key, keys must hold its incident's wholeKey.
func readTallies(r store.Reader, project string, keys []string) (map[string]Tally, error) {
	found := make(map[string]Tally, len(keys))
	if err := eachIn(r, into(found, scanTally), selectTallies+"key IN", project, keys); err != nil {
		return nil, err
	}
	for key, t := range found {
		found[key] = t.asOf(found[wholeKey(key)].generation)
	}
	return found, nil
}

// readTalliesOf reads the tallies that count these alerts.
func readTalliesOf(r store.Reader, project string, alertKeys []string) (map[string]Tally, error) {
	counting := make([]string, 0, 2*len(alertKeys))
	for _, key := range alertKeys {
		both := tallyKeys(key)
		counting = append(counting, both[:]...)
	}
	return readTallies(r, project, distinct(counting))
}

// alertRows changes many alerts, and the tallies that count them, in a few statements.
type alertRows struct {
	project string
	alerts  map[string]Alert
	tallies map[string]Tally
	traces  map[string]Alert // See alert_traces.go.
}

// readAlertRows reads those of the alerts that exist, with the tallies that count them.
func readAlertRows(r store.Reader, project string, alertKeys []string) (alertRows, error) {
	tallies, err := readTalliesOf(r, project, alertKeys)
	if err != nil {
		return alertRows{}, err
	}
	rows := alertRows{
		project: project,
		alerts:  make(map[string]Alert, len(alertKeys)),
		tallies: tallies,
		traces:  map[string]Alert{},
	}
	err = eachIn(r, into(rows.alerts, scanAlert), selectAlerts+"key IN", project, distinct(slices.Clone(alertKeys)))
	if err != nil {
		return alertRows{}, err
	}
	for key, a := range rows.alerts {
		rows.alerts[key] = a.asOf(rows.generation(key))
	}
	return rows, nil
}

// generation is the current one of the incident that a key belongs to.
func (rows alertRows) generation(key string) int64 { return rows.tallies[wholeKey(key)].generation }

// closedAt is when a person last ended the alerts of the incident that a key belongs to.
func (rows alertRows) closedAt(key string) time.Time { return rows.tallies[wholeKey(key)].closedAt }

// distinct sorts keys in place and drops the repeats.
func distinct(keys []string) []string {
	slices.Sort(keys)
	return slices.Compact(keys)
}

// put replaces an alert, and moves the counts with it.
func (rows alertRows) put(key string, after Alert) {
	before := rows.alerts[key]
	rows.alerts[key] = after
	rows.tally(key, func(t *Tally) {
		t.count(before, -1)
		t.count(after, +1)
	})
}

func (rows alertRows) tally(alertKey string, change func(*Tally)) {
	for _, key := range tallyKeys(alertKey) {
		t := rows.tallies[key]
		change(&t)
		rows.tallies[key] = t
	}
}

func (rows alertRows) save(w store.Writer) error {
	for _, key := range slices.Sorted(maps.Keys(rows.alerts)) {
		a := rows.alerts[key]
		if a.closed {
			a.Status = closedStatus
		}
		var traces any = ""
		if a.isSplit() {
			traces = store.JSON(a.traces)
		}
		err := alertTable.Put(w, rows.project, key, a.Status, a.Severity, a.episode, a.dated,
			a.Since, a.HeardAt, a.Occurrences, a.Own, store.JSON(a.About), rows.generation(key), a.endedAt, a.group, traces)
		if err != nil {
			return err
		}
	}
	for _, key := range slices.Sorted(maps.Keys(rows.traces)) {
		a := rows.traces[key]
		err := traceTable.Put(w, rows.project, key, a.Status, a.Severity, a.episode, a.dated,
			a.HeardAt, a.endedAt, a.generation)
		if err != nil {
			return err
		}
	}
	for _, key := range slices.Sorted(maps.Keys(rows.tallies)) {
		t := rows.tallies[key]
		err := tallyTable.Put(w, rows.project, key, t.Alerts, t.unresolved[0], t.unresolved[1], t.unresolved[2],
			t.Silent, t.Occurrences, t.Peak, t.HeardAt, t.pulse.bytes(), rows.generation(key), t.closedAt)
		if err != nil {
			return err
		}
	}
	return nil
}
