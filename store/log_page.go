package store

import "slices"

// logPage asks for one page of events.
type logPage struct {
	where Where
	order string // It is seq, or an expression that equals it, and may end with DESC.
	limit int
	// maxData, unless it is zero, leaves out the Data of any larger event.
	maxData int
	// ofSubject says that where names a subject. Given two conditions on seq, SQLite walks the log between them
	// instead of using the index by subject. So such a page hides all but one from it, by adding 0.
	ofSubject bool
}

// eventSize is how many bytes of data an event has.
type eventSize struct {
	seq   int64
	bytes int
}

func scanEventSize(row Row) (size eventSize, err error) {
	err = row.Scan(&size.seq, &size.bytes)
	return size, err
}

// read stops at the limit or at PageBytes of data, but always takes the first event, however large.
// cut says that PageBytes stopped it.
//
// It reads the sizes first, which neither database loads a value to find. Breaking off a single query would not do:
// PostgreSQL sends every row whether or not it is read, and memory must be reserved before it is used.
func (p logPage) read(r Reader) (events []Event, cut bool, err error) {
	const from = " FROM events WHERE "
	query := "SELECT seq, octet_length(data)" + from + p.where.SQL() + " ORDER BY " + p.order + " LIMIT ?"
	sizes, err := All(r, scanEventSize, query, slices.Concat(p.where.Args(), []any{p.limit})...)
	if err != nil {
		return nil, false, err
	}
	if len(sizes) == 0 {
		return []Event{}, false, nil
	}
	count, bytes := p.fit(sizes)
	if err := reserveFor(r, bytes); err != nil {
		return nil, false, err
	}

	columns := eventColumns
	var columnArgs []any
	if p.maxData > 0 {
		columns = "stream, seq, at, type, version, actor, subject, CASE WHEN octet_length(data) <= ? THEN data END, hash"
		columnArgs = []any{p.maxData}
	}
	first, last := sizes[0].seq, sizes[count-1].seq
	inPage := "seq BETWEEN ? AND ? AND "
	if p.ofSubject {
		inPage = "seq + 0 BETWEEN ? AND ? AND "
	}
	query = "SELECT " + columns + from + inPage + p.where.SQL() + " ORDER BY " + p.order + " LIMIT ?"
	args := slices.Concat(columnArgs, []any{min(first, last), max(first, last)}, p.where.Args(), []any{count})
	events, err = All(r, scanEvent, query, args...)
	if err != nil {
		return nil, false, err
	}
	return events, count < len(sizes), conceal(r, events)
}

// fit returns how many of the first events fit in a page, and the size of their data.
func (p logPage) fit(sizes []eventSize) (count, bytes int) {
	for i, size := range sizes {
		if p.maxData > 0 && size.bytes > p.maxData {
			continue
		}
		if i > 0 && bytes+size.bytes > PageBytes {
			return i, bytes
		}
		bytes += size.bytes
	}
	return len(sizes), bytes
}
