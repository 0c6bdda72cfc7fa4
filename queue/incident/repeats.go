package incident

import (
	"maps"
	"slices"

	"github.com/sluice-console/sluice/internal/words"
	"github.com/sluice-console/sluice/store"
)

// Repeated records notices that say again what is known of their alerts. They change nothing but the counts and
// the time last heard, so the event holds only IDs. Each map leads from an incident's ID to those of its alerts,
// and an alert is listed once for each notice.
type Repeated struct {
	Firing   map[string][]string `json:"firing,omitempty"`
	Resolved map[string][]string `json:"resolved,omitempty"`
}

// EventType implements store.Payload.
func (Repeated) EventType() string { return "alerts.repeated" }

// Describe implements store.Payload.
func (e Repeated) Describe() string {
	return "repeated " + words.Count(len(keysOf(e.Firing))+len(keysOf(e.Resolved)), "alert")
}

func (e Repeated) add(h Heard) {
	byIncident := e.Firing
	if h.Status == Ended {
		byIncident = e.Resolved
	}
	byIncident[h.Incident] = append(byIncident[h.Incident], h.ID)
}

// keysOf turns alerts' IDs, listed by incident, into their keys.
func keysOf(byIncident map[string][]string) (keys []string) {
	for incident, ids := range byIncident {
		for _, id := range ids {
			keys = append(keys, keyOf(incident, id))
		}
	}
	return keys
}

// storedAlert is an alert whose About is left as the stored JSON, which is cheaper to compare than to decode.
type storedAlert struct {
	Alert
	about string
}

// isRepeatedBy reports whether a notice would only be counted. Whatever else a notice may change, and whatever
// a reader of the log has not yet been told, must be recorded in full.
func (a storedAlert) isRepeatedBy(notice arrival, at moment) bool {
	switch {
	case !a.exists() || a.about != notice.about:
		return false
	case a.isSplit() || a.firesAgain(notice.Heard, at) || (a.group == "" && notice.groupToKeep() != ""):
		return false
	case !notice.StartsAt.IsZero() && notice.StartsAt.UnixMicro() != a.episode:
		return false
	case notice.Status == Firing && notice.Severity != a.Severity:
		return false
	}
	next := a.hear(notice.Heard, at.now)
	sameEpisode := next.episode == a.episode && next.dated == a.dated && next.Since.Equal(a.Since)
	return sameEpisode && next.Status == a.Status && next.Severity == a.Severity && next.closed == a.closed
}

// readStoredAlerts reads those of the alerts that exist. It sorts keys.
func readStoredAlerts(r store.Reader, project string, keys []string) (map[string]storedAlert, error) {
	scan := func(row store.Row) (key string, a storedAlert, err error) {
		key, err = scanAlertInto(row, &a.Alert, &a.about)
		return key, a, err
	}
	found := make(map[string]storedAlert, len(keys))
	if err := eachIn(r, into(found, scan), selectAlerts+"key IN", project, distinct(keys)); err != nil {
		return nil, err
	}
	generations, err := readGenerations(r, project, slices.Collect(maps.Keys(found)))
	if err != nil {
		return nil, err
	}
	for key, a := range found {
		a.Alert = a.asOf(generations[wholeKey(key)])
		found[key] = a
	}
	return found, nil
}

func applyRepeated(w store.Writer, e store.Event, repeated Repeated) error {
	firing, resolved := keysOf(repeated.Firing), keysOf(repeated.Resolved)
	tallies, err := readTalliesOf(w, e.Stream, slices.Concat(firing, resolved))
	if err != nil {
		return err
	}
	rows := alertRows{project: e.Stream, tallies: tallies}
	occurrences := make(map[string]int, len(firing)+len(resolved))
	for _, key := range resolved {
		occurrences[key] = 0
		rows.tally(key, func(t *Tally) { t.advance(e.Time) })
	}
	for _, key := range firing {
		occurrences[key]++
		rows.tally(key, func(t *Tally) { t.occur(e.Time) })
	}
	if err := countOccurrences(w, e, occurrences); err != nil {
		return err
	}
	return rows.save(w)
}

// countOccurrences updates alerts in place, so that their labels are neither read nor written.
func countOccurrences(w store.Writer, e store.Event, occurrences map[string]int) error {
	const update = `UPDATE alerts SET occurrences = occurrences + ?,
		ended_at = CASE WHEN status = 'resolved' AND ended_at = 0 THEN heard_at ELSE ended_at END,
		heard_at = CASE WHEN heard_at > ? THEN heard_at ELSE ? END WHERE project = ? AND key IN (`
	byCount := map[int][]any{}
	for key, count := range occurrences {
		byCount[count] = append(byCount[count], key)
	}
	for count, keys := range byCount {
		for piece := range store.Pieces(keys) {
			args := append([]any{count, e.Time, e.Time, e.Stream}, piece...)
			if err := w.Exec(update+store.Placeholders(len(piece))+")", args...); err != nil {
				return err
			}
		}
	}
	return nil
}
