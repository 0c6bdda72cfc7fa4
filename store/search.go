package store

import (
	"iter"
	"time"
)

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
	if s.Subject == "" {
		from = max(first, before-searchSpan)
	}
	query, args := s.query(stream, from, before)
	events, err = All(r, scanEvent, query+" ORDER BY seq DESC LIMIT ?", append(args, s.Limit+1)...)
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

// scanSpan is how many events one query of a scan covers, which bounds its memory and its time.
const scanSpan = 500

// ScanLog yields every event that matches, oldest first, up to where the log ended when it began.
// It ignores the search's Limit, and holds no query open while its caller works.
func ScanLog(r Reader, stream string, s Search) iter.Seq2[Event, error] {
	return func(yield func(Event, error) bool) {
		first, before, err := s.bounds(r, stream)
		for ; first < before && err == nil; first += scanSpan {
			var events []Event
			query, args := s.query(stream, first, min(first+scanSpan, before))
			if events, err = All(r, scanEvent, query+" ORDER BY seq", args...); err != nil {
				break
			}
			for _, e := range events {
				if !yield(e, nil) {
					return
				}
			}
		}
		if err != nil {
			yield(Event{}, err)
		}
	}
}

func (s Search) query(stream string, first, before int64) (query string, args []any) {
	var where Where
	where.And("stream = ? AND seq >= ? AND seq < ?", stream, first, before)
	where.If(s.Subject != "", "subject = ?", s.Subject)
	where.If(s.TypePrefix != "", "type >= ? AND type < ?", s.TypePrefix, PrefixEnd(s.TypePrefix))
	where.If(s.ActorName != "", `actor LIKE ? ESCAPE '\'`, "%:"+EscapeLike(s.ActorName))
	return "SELECT " + eventColumns + " FROM events WHERE " + where.SQL(), where.Args()
}
