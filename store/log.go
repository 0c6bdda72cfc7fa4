package store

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

// EventsAfter reads a stream forwards from the event after seq.
func EventsAfter(r Reader, stream string, seq int64, limit int) ([]Event, error) {
	return All(r, scanEvent, selectEvents+" AND seq > ? ORDER BY seq LIMIT ?", stream, seq, limit)
}

// History returns the latest events about a subject, oldest first.
func History(r Reader, stream, subject string, limit int) ([]Event, error) {
	const latest = selectEvents + " AND subject = ? ORDER BY seq DESC LIMIT ?"
	return All(r, scanEvent, "SELECT * FROM ("+latest+") latest ORDER BY seq", stream, subject, limit)
}
