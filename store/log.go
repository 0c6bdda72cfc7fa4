package store

import "slices"

const (
	eventColumns = "stream, seq, at, type, version, actor, subject, data, hash"
	selectEvents = "SELECT " + eventColumns + " FROM events WHERE stream = ?"
	selectHead   = "SELECT seq, at, hash FROM heads WHERE stream = ?"

	selectEventTime = "SELECT at FROM events WHERE stream = ? AND seq = ?"
)

var eventTable = NewTable("events", eventColumns)

func insertEvent(w Writer, e Event) error {
	return eventTable.Put(w,
		e.Stream, e.Seq, e.Time, e.Type, e.Version, e.Actor, e.Subject, string(e.Data), []byte(e.Hash))
}

func scanEvent(row Row) (e Event, err error) {
	err = row.Scan(&e.Stream, &e.Seq, &e.Time, &e.Type, &e.Version, &e.Actor, &e.Subject,
		(*[]byte)(&e.Data), (*[]byte)(&e.Hash))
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

// EventsAfter reads a stream forwards from the event after seq. It stops early at PageBytes,
// so only an empty result means that the stream has no more.
func EventsAfter(r Reader, stream string, seq int64, limit int) ([]Event, error) {
	page := logPage{order: "seq", limit: limit}
	page.where.And("stream = ? AND seq > ?", stream, seq)
	events, _, err := page.read(r)
	return events, err
}

// OutlinesAfter is EventsAfter for a reader that needs only each event's Seq, Type and Subject.
func OutlinesAfter(r Reader, stream string, seq int64, limit int) ([]Event, error) {
	scan := func(row Row) (e Event, err error) {
		e.Stream = stream
		err = row.Scan(&e.Seq, &e.Type, &e.Subject)
		return e, err
	}
	const query = "SELECT seq, type, subject FROM events WHERE stream = ? AND seq > ? ORDER BY seq LIMIT ?"
	events, err := All(r, scan, query, stream, seq, limit)
	if err != nil {
		return nil, err
	}
	return events, conceal(r, events)
}

// History returns the latest events about a subject, oldest first: at most limit, and as many as fit in PageBytes.
func History(r Reader, stream, subject string, limit int) ([]Event, error) {
	page := logPage{order: "seq DESC", limit: limit, ofSubject: true}
	page.where.And("stream = ? AND subject = ?", stream, subject)
	events, _, err := page.read(r)
	slices.Reverse(events)
	return events, err
}

// SubjectEvents reads a page of the events of one type about a subject, oldest first. It ends early at PageBytes.
func SubjectEvents(r Reader, stream, subject, eventType string, paging Paging) (Page[Event], error) {
	after, err := paging.CursorNumber()
	if err != nil {
		return Page[Event]{}, err
	}
	page := logPage{order: "seq", limit: paging.Size() + 1, ofSubject: true}
	page.where.And("stream = ? AND subject = ? AND type = ? AND seq > ?", stream, subject, eventType, after)
	events, cut, err := page.read(r)
	if err != nil {
		return Page[Event]{}, err
	}
	cursor := func(e Event) string { return NumberCursor(e.Seq) }
	if cut && len(events) <= paging.Size() {
		return Page[Event]{Items: events, Next: cursor(events[len(events)-1])}, nil
	}
	return PageOf(events, paging, cursor), nil
}
