package incident

import (
	"cmp"
	"slices"
	"time"

	"github.com/sluice-console/sluice/queue/gate"
	"github.com/sluice-console/sluice/store"
)

// history collects the events of a timeline. Each sort has a bound of its own, so that no sort can bury another.
type history struct {
	r       store.Reader
	project string
	events  []store.Event // They are in no order, and one may be here twice.
	cut     bool          // Some events are left out.
	workCut bool          // Some events about the work are left out.
}

// readLatest adds the latest events of an incident and its work, and those of the first incidents merged into it.
func (h *history) readLatest(id string) error {
	const selectMerged = "SELECT id FROM incidents WHERE project = ? AND merged_into <> '' AND merged_into = ? LIMIT ?"
	ids := []string{id} // The list grows as merged incidents are found.
	for read := 0; read < len(ids) && read <= mergesRead; read++ {
		merged, err := store.All(h.r, store.Column[string], selectMerged, h.project, ids[read], mergesRead+1)
		if err != nil {
			return err
		}
		ids = append(ids, merged...)
		for subject, limit := range map[string]int{ids[read]: eventsRead, ids[read] + workSuffix: workRead} {
			events, earlier, err := store.SearchLog(h.r, h.project, store.Search{Subject: subject, Limit: limit})
			if err != nil {
				return err
			}
			h.workCut = h.workCut || (limit == workRead && earlier > 0)
			h.cut = h.cut || earlier > 0
			h.events = append(h.events, events...)
		}
	}
	h.cut = h.cut || len(ids) > mergesRead+1
	return nil
}

const eventColumns = "e.stream, e.seq, e.at, e.type, e.version, e.actor, e.subject, e.data"

func scanEvent(row store.Row) (e store.Event, err error) {
	err = row.Scan(&e.Stream, &e.Seq, &e.Time, &e.Type, &e.Version, &e.Actor, &e.Subject, (*[]byte)(&e.Data))
	return e, err
}

// selectActs finds the events that Sluice did not append itself, of an incident and of all that merged into it.
// CROSS JOIN and the sum in ORDER BY keep the planners from walking the whole log.
const selectActs = `WITH RECURSIVE merged (project, id) AS (
		SELECT project, id FROM incidents WHERE project = ? AND id = ?
		UNION ALL SELECT i.project, i.id FROM merged m CROSS JOIN incidents i
			WHERE i.project = m.project AND i.merged_into <> '' AND i.merged_into = m.id
	) SELECT ` + eventColumns + ` FROM (SELECT project, id FROM merged LIMIT ?) m CROSS JOIN events e
	WHERE e.stream = m.project AND e.subject = m.id AND e.actor <> ? ORDER BY e.seq + 0 DESC LIMIT ?`

// readActs adds what people did, however many other events have come since.
func (h *history) readActs(id string) error {
	cursor := func(e store.Event) string { return store.NumberCursor(e.Seq) }
	page, err := store.ReadPage(h.r, store.Paging{Limit: actsRead}, cursor, func(r store.Reader) ([]store.Event, error) {
		return store.All(r, scanEvent, selectActs, h.project, id, MostNamed, store.SystemActor, actsRead+1)
	})
	h.events = append(h.events, page.Items...)
	return err
}

// readHalts adds the setting and lifting of the halts that belong to an incident's story. They are found by their
// targets when the timeline is read, because one halt on a project concerns any number of incidents.
func (h *history) readHalts(d Detail) error {
	lifted, err := gate.LiftedHaltsOn(h.r, h.project, d.haltTargets()...)
	if err != nil {
		return err
	}
	began := d.CreatedAt
	for _, e := range h.events { // An incident that was merged into this one may be older.
		if e.Time.Before(began) {
			began = e.Time
		}
	}
	var ids []string
	for _, halt := range slices.Concat(d.Work.Halts, lifted) {
		belongs, err := h.belongs(halt, d, began)
		if err != nil {
			return err
		}
		if belongs {
			ids = append(ids, halt.ID)
		}
	}
	slices.Sort(ids) // IDs grow with time.
	h.cut = h.cut || len(ids) > haltsRead
	for _, id := range ids[max(0, len(ids)-haltsRead):] {
		const query = "SELECT " + eventColumns + " FROM events e WHERE e.stream = ? AND e.subject = ? AND e.type IN (?, ?)"
		events, err := store.All(h.r, scanEvent, query, h.project, id, gate.Halted{}.EventType(), gate.Lifted{}.EventType())
		if err != nil {
			return err
		}
		h.events = append(h.events, events...)
	}
	return nil
}

// belongs reports whether a halt is part of the story of an incident that began at a time.
// A halt that is not the incident's own, such as one on the project, must have been in force during an episode.
func (h *history) belongs(halt gate.Halt, d Detail, began time.Time) (bool, error) {
	var until time.Time
	if halt.LiftedBy != "" {
		if halt.LiftedAt.Before(began) {
			return false, nil
		}
		until = halt.LiftedAt.Add(time.Microsecond)
	}
	if d.owns(halt.Target) || halt.At.Before(d.CreatedAt) {
		return true, nil
	}
	open := openBetween(halt.At, until)
	query := "SELECT 1 FROM incident_episodes e WHERE project = ? AND incident = ? AND " + open.SQL() + " LIMIT 1"
	return store.Value[bool](h.r, query, append([]any{h.project, d.ID}, open.Args()...)...)
}

// entries words the events, newest first. A halt that an incident also observed at the time is told once.
func (h *history) entries(schema *store.Schema) ([]Entry, error) {
	slices.SortFunc(h.events, func(a, b store.Event) int { return cmp.Compare(b.Seq, a.Seq) })
	events := slices.CompactFunc(h.events, func(a, b store.Event) bool { return a.Seq == b.Seq })
	entries := make([]Entry, len(events))
	for n, e := range events {
		payload, err := schema.Decode(e)
		if err != nil {
			return nil, err
		}
		entries[n] = entryOf(e, payload)
	}
	// The observation is a reaction, so it comes straight after the halt's own event.
	return slices.CompactFunc(entries, func(a, b Entry) bool { return isHalt(a.Type) && a.Text == b.Text }), nil
}
