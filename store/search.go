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
	Seq         int64     // one event
	Limit       int
	// OtherSubjects also match, if there is a Subject.
	OtherSubjects []string
	// ExceptPrefix leaves out the types that start with it.
	ExceptPrefix string
	// MaxData, unless it is zero, makes SearchLog leave out the Data of events that have more bytes than this.
	MaxData int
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
	page := logPage{where: s.where(stream), order: "seq DESC", limit: s.Limit + 1, maxData: s.MaxData}
	page.ofSubject = s.Subject != ""
	from := first
	if page.ofSubject {
		page.where.And("seq + 0 >= ? AND seq < ?", from, before) // Adding 0 hides the far end from the planner.
	} else {
		from = max(first, before-searchSpan)
		page.where.And("seq >= ? AND seq < ?", from, before)
	}
	if len(s.OtherSubjects) > 0 {
		// Adding 0 hides the order from the planner, which would read the whole log to avoid a sort.
		page.order = "seq + 0 DESC"
	}
	events, cut, err := page.read(r)
	switch {
	case err != nil:
		return nil, 0, err
	case len(events) > s.Limit:
		return events[:s.Limit], events[s.Limit-1].Seq, nil
	case cut:
		return events, events[len(events)-1].Seq, nil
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
	if s.Seq > 0 {
		first = max(first, s.Seq)
		before = min(before, s.Seq+1)
	}
	return first, before, nil
}

// scanSpan is how many events one query of a scan covers, which bounds its time.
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
		for {
			first, err = s.nextCandidate(r, stream, first, before)
			if err != nil {
				yield(Event{}, err)
				return
			}
			if first >= before {
				return
			}
			end := min(first+scanSpan, before)
			page := logPage{where: s.where(stream), order: "seq", limit: scanSpan}
			page.where.And("seq >= ? AND seq < ?", first, end)
			events, cut, err := page.read(r)
			if err != nil {
				yield(Event{}, err)
				return
			}
			for _, e := range events {
				if !yield(e, nil) {
					return
				}
			}
			first = end
			if cut {
				first = events[len(events)-1].Seq + 1
			}
		}
	}
}

// nextCandidate returns the first seq from first on that could match, or before if there is no earlier one.
// It lets a scan for a subject skip the stretches of the log that have only the events of others.
func (s Search) nextCandidate(r Reader, stream string, first, before int64) (int64, error) {
	if s.Subject == "" {
		return first, nil
	}
	const query = "SELECT seq FROM events WHERE stream = ? AND subject = ? AND seq >= ? ORDER BY seq LIMIT 1"
	next := before
	for _, subject := range append([]string{s.Subject}, s.OtherSubjects...) {
		seq, found, err := One(r, Column[int64], query, stream, subject, first)
		if err != nil {
			return 0, err
		}
		if found {
			next = min(next, seq)
		}
	}
	return next, nil
}

func (s Search) where(stream string) Where {
	var where Where
	where.And("stream = ?", stream)
	where.If(!s.From.IsZero(), "at >= ?", s.From)
	where.If(!s.Until.IsZero(), "at < ?", s.Until)
	if s.Subject != "" {
		subjects := []any{s.Subject}
		for _, other := range s.OtherSubjects {
			subjects = append(subjects, other)
		}
		where.And("subject IN ("+Placeholders(len(subjects))+")", subjects...)
	}
	where.If(s.ExceptPrefix != "", "(type < ? OR type >= ?)", s.ExceptPrefix, PrefixEnd(s.ExceptPrefix))
	where.If(s.TypePrefix != "", "type >= ? AND type < ?", s.TypePrefix, PrefixEnd(s.TypePrefix))
	where.If(s.ActorName != "", `actor LIKE ? ESCAPE '\'`, "%:"+EscapeLike(s.ActorName))
	return where
}
