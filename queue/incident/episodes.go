package incident

import (
	"cmp"
	"context"
	"encoding/json"
	"math"
	"slices"
	"time"

	"github.com/sluice-console/sluice/internal/duration"
	"github.com/sluice-console/sluice/internal/words"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/store"
)

const (
	episodesTold = 20 // how many episodes a Story holds
	notesRead    = 50 // how many notes an episode holds
)

// Episode is one outage of an incident: the time from its opening or reopening to its end.
type Episode struct {
	Number int64 // The first is 1.
	// Title and Severity are the incident's, as they last were when the episode was at its worst.
	Title    string
	Severity Severity
	OpenedAt time.Time
	EndedAt  time.Time // It is zero while the episode goes on.
	// ResolvedBy is an actor, as the log records one. It is empty if the episode gave way to the next, unresolved.
	ResolvedBy string
	// SafeState is as it was at the resolve. It is nil without one, and for a resolve that the first release recorded.
	SafeState *SafeState
	Notes     []Note // the latest, oldest first
	MoreNotes bool

	seq int64 // the event that began it
}

// Note is what a person wrote on an incident, by itself or with an acknowledgement, a resolve or a reopening.
// One that is written after a resolve belongs to the episode that was resolved.
type Note struct {
	At   time.Time `json:"at"`
	By   string    `json:"by"`
	Text string    `json:"text"`
}

// Lasted is how long the episode has gone on, or did.
func (e Episode) Lasted(now time.Time) time.Duration {
	if !e.EndedAt.IsZero() {
		now = e.EndedAt
	}
	return max(0, now.Sub(e.OpenedAt))
}

// Outcome says in a few words how long the episode lasted, and how it ended.
func (e Episode) Outcome(now time.Time) string {
	lasted := duration.Rough(e.Lasted(now))
	switch {
	case e.EndedAt.IsZero():
		return "open for " + lasted
	case e.ResolvedBy == "":
		return "still unresolved after " + lasted + ", when the next began"
	case e.ResolvedBy == store.SystemActor:
		return "resolved by itself after " + lasted
	default:
		return "resolved by " + policy.NameOf(e.ResolvedBy) + " after " + lasted
	}
}

// Episodes gives a page of an incident's episodes, newest first.
func (s *Service) Episodes(
	ctx context.Context, actor policy.Actor, id string, paging store.Paging,
) (page store.Page[Episode], err error) {
	err = s.snapshot(ctx, actor, func(r store.Reader, _ policy.Document) error {
		i, err := Find(r, actor.Project, id)
		if err != nil {
			return err
		}
		page, err = readEpisodes(r, i, paging)
		return err
	})
	return page, err
}

// readEpisodes has as its cursor the number and the first event of the last episode that it gave.
func readEpisodes(r store.Reader, i Incident, paging store.Paging) (store.Page[Episode], error) {
	beforeNumber, beforeSeq, err := paging.CursorPair()
	if err != nil {
		return store.Page[Episode]{}, err
	}
	const query = selectEpisodes + " AND number < ? ORDER BY number DESC LIMIT ?"
	found, err := store.All(r, scanEpisode, query, i.Project, i.ID, cmp.Or(beforeNumber, math.MaxInt64), paging.Size()+1)
	if err != nil {
		return store.Page[Episode]{}, err
	}
	cursor := func(e Episode) string { return store.PairCursor(e.Number, e.seq) }
	beforeSeq = cmp.Or(beforeSeq, math.MaxInt64)
	addNotes := func(r store.Reader, e Episode) (Episode, error) {
		notes, err := readNotes(r, i, e.seq, beforeSeq)
		e.MoreNotes = len(notes) > notesRead
		e.Notes = notes[:min(len(notes), notesRead)]
		slices.Reverse(e.Notes)
		beforeSeq = e.seq
		return e, err
	}
	return store.LoadPage(r, store.PageOf(found, paging, cursor), cursor, addNotes)
}

// readNotes reads the latest notes in a stretch of an incident's history, newest first.
func readNotes(r store.Reader, i Incident, fromSeq, beforeSeq int64) ([]Note, error) {
	scan := func(row store.Row) (n Note, err error) {
		var said struct{ Note, Text string } // as in Resolved and Noted
		var data []byte
		if err := row.Scan(&n.At, &n.By, &data); err != nil {
			return n, err
		}
		err = json.Unmarshal(data, &said)
		return Note{At: n.At, By: policy.NameOf(n.By), Text: cmp.Or(said.Note, said.Text)}, err
	}
	// A quote inside a JSON string is escaped, so only an event's own field can match.
	// Adding 0 hides one end of the range from SQLite's planner, which would otherwise walk the whole log.
	const query = `SELECT at, actor, data FROM events WHERE stream = ? AND subject = ? AND seq + 0 >= ? AND seq < ?
		AND (type = 'incident.noted' OR data LIKE '%"note":%') ORDER BY seq DESC LIMIT ?`
	return store.All(r, scan, query, i.Project, i.ID, fromSeq, beforeSeq, notesRead+1)
}

// addEpisode adds the latest episode. If that has been resolved, later work does not change its safe state.
func (d *Detail) addEpisode(r store.Reader) (err error) {
	d.Episode, err = latestEpisode(r, d.Project, d.ID)
	if d.Episode.SafeState != nil {
		d.SafeState = *d.Episode.SafeState
	}
	return err
}

// writeEpisodes adds the episodes to an export, oldest first, if there are several.
func (s Story) writeEpisodes(line func(format string, args ...any)) {
	if s.Episode.Number < 2 {
		return
	}
	line("\n## Episodes")
	if earlier := s.Episode.Number - int64(len(s.Episodes.Items)); earlier > 0 {
		line("\nThe console has %s.", words.Count(earlier, "earlier episode"))
	}
	for _, e := range slices.Backward(s.Episodes.Items) {
		line("\n### %d. %s\n", e.Number, plain(e.Title))
		line("- Severity: %s\n- Opened: %s, %s", e.Severity, stamp(e.OpenedAt), plain(e.Outcome(s.At)))
		if e.SafeState != nil {
			line("- At its end: %s. %s", e.SafeState.State, plain(e.SafeState.Summary))
		}
		if e.MoreNotes {
			line("- Earlier notes are in the audit log.")
		}
		for _, note := range e.Notes {
			line("- %s, %s: %s", stamp(note.At), plain(note.By), plain(note.Text))
		}
	}
}
