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
	case err != nil:
		return nil, 0, err
	case len(events) > s.Limit:
		return events[:s.Limit], events[s.Limit-1].Seq, nil
	case from > first:
		return events, from, nil
	default:
		return events, 0, nil
	}
}

func (s Search) bounds(r Reader, stream string) (first, before int64, err error) {
	first, before, err = SeqRange(r, stream, s.From, s.Until)
	if err != nil {
		return 0, 0, err
	}
	if s.Before > 0 {
		before = min(before, s.Before)
	}
	return first, before, nil
}

// scanSpan is how many events one query of a scan covers, which bounds its memory and its time.
const scanSpan = 500

// ScanLog yields every event that matches, oldest first, up to where the log ended when it began.
// It ignores the search's Limit, and holds no query open while its caller works.
func ScanLog(r Reader, stream string, s Search) iter.Seq2[Event, error] {
	return func(yield func(Event, error) bool) {
		first, before, err := s.bounds(r, stream)
		if err != nil {
			yield(Event{}, err)
			return
		}
		for ; first < before; first += scanSpan {
			query, args := s.query(stream, first, min(first+scanSpan, before))
			events, err := All(r, scanEvent, query+" ORDER BY seq", args...)
			if err != nil {
				yield(Event{}, err)
				return
			}
			for _, e := range events {
				if !yield(e, nil) {
					return
				}
			}
		}
	}
}

func (s Search) query(stream string, first, before int64) (query string, args []any) {
	var where Where
	where.And("stream = ? AND seq >= ? AND seq < ?", stream, first, before)
	where.If(!s.From.IsZero(), "at >= ?", s.From)
	where.If(!s.Until.IsZero(), "at < ?", s.Until)
	where.If(s.Subject != "", "subject = ?", s.Subject)
	where.If(s.TypePrefix != "", "type >= ? AND type < ?", s.TypePrefix, PrefixEnd(s.TypePrefix))
	where.If(s.ActorName != "", `actor LIKE ? ESCAPE '\'`, "%:"+EscapeLike(s.ActorName))
	return "SELECT " + eventColumns + " FROM events WHERE " + where.SQL(), where.Args()
}
