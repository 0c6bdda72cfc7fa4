package store

import "time"

const (
	eventColumns = "stream, seq, at, type, version, actor, subject, data, hash"
	selectEvents = "SELECT " + eventColumns + " FROM events WHERE stream = ?"
	selectHead   = "SELECT seq, at, hash FROM heads WHERE stream = ?"
)

var eventTable = NewTable("events", eventColumns)

func insertEvent(w Writer, e Event) error {
	return eventTable.Put(w, e.Stream, e.Seq, e.Time, e.Type, e.Version, e.Actor, e.Subject, string(e.Data), []byte(e.Hash))
}

func scanEvent(row Row) (e Event, err error) {
	err = row.Scan(&e.Stream, &e.Seq, &e.Time, &e.Type, &e.Version, &e.Actor, &e.Subject, (*[]byte)(&e.Data), (*[]byte)(&e.Hash))
	return e, err
}

func scanHead(row Row) (h head, err error) {
	err = row.Scan(&h.seq, &h.at, (*[]byte)(&h.hash))
	return h, err
}

// LastSeq is the sequence number of a stream's last event, or 0.
func LastSeq(r Reader, stream string) (int64, error) {
	return Value[int64](r, "SELECT seq FROM heads WHERE stream = ?", stream)
}

func lastSeqs(r Reader) (map[string]int64, error) {
	return namedNumbers(r, "SELECT stream, seq FROM heads")
}

// EventsAfter reads a stream forwards from the event after seq.
func EventsAfter(r Reader, stream string, seq int64, limit int) ([]Event, error) {
	return All(r, scanEvent, selectEvents+" AND seq > ? ORDER BY seq LIMIT ?", stream, seq, limit)
}

// History returns the latest events about a subject, oldest first.
func History(r Reader, stream, subject string, limit int) ([]Event, error) {
	return All(r, scanEvent, "SELECT * FROM ("+selectEvents+" AND subject = ? ORDER BY seq DESC LIMIT ?) latest ORDER BY seq",
		stream, subject, limit)
}

// Search picks events out of a stream, newest first. Empty fields match everything.
type Search struct {
	TypePrefix  string
	ActorName   string // without its kind
	Subject     string
	From, Until time.Time // Until is not included
	Before      int64     // the next of an earlier result
	Limit       int
}

// searchSpan bounds the events that one search looks at, so a rare filter costs no more on a long log.
const searchSpan = 50_000

// SearchLog returns matching events and, unless the search is over, where to go on.
// A page may be short, or even empty, and still have a next.
func SearchLog(r Reader, stream string, s Search) (events []Event, next int64, err error) {
	first, before, err := s.bounds(r, stream)
	if err != nil {
		return nil, 0, err
	}
	from := first
	query, args := selectEvents, []any{stream}
	if s.Subject != "" {
		query, args = query+" AND subject = ?", append(args, s.Subject)
	} else {
		from = max(first, before-searchSpan)
	}
	if s.TypePrefix != "" {
		query, args = query+" AND type >= ? AND type < ?", append(args, s.TypePrefix, PrefixEnd(s.TypePrefix))
	}
	if s.ActorName != "" {
		query, args = query+` AND actor LIKE ? ESCAPE '\'`, append(args, "%:"+EscapeLike(s.ActorName))
	}
	events, err = All(r, scanEvent, query+" AND seq >= ? AND seq < ? ORDER BY seq DESC LIMIT ?", append(args, from, before, s.Limit+1)...)
	switch {
	case len(events) > s.Limit:
		return events[:s.Limit], events[s.Limit-1].Seq, err
	case from > first:
		return events, from, err
	default:
		return events, 0, err
	}
}

func (s Search) bounds(r Reader, stream string) (first, before int64, err error) {
	last, err := LastSeq(r, stream)
	first, before = 1, last+1
	if err == nil && !s.From.IsZero() {
		first, err = FirstSeqAt(r, stream, s.From)
	}
	if err == nil && !s.Until.IsZero() {
		before, err = FirstSeqAt(r, stream, s.Until)
	}
	if s.Before > 0 {
		before = min(before, s.Before)
	}
	return first, before, err
}

// FirstSeqAt finds the first event at or after a time, or the number that the next one will have.
// Times never fall along a stream, so it bisects and needs no index.
func FirstSeqAt(r Reader, stream string, at time.Time) (int64, error) {
	last, err := LastSeq(r, stream)
	low, high := int64(1), last+1
	for low < high && err == nil {
		middle := (low + high) / 2
		var then time.Time
		if then, err = Value[time.Time](r, "SELECT at FROM events WHERE stream = ? AND seq = ?", stream, middle); then.Before(at) {
			low = middle + 1
		} else {
			high = middle
		}
	}
	return low, err
}
