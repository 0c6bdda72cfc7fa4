package store

import "iter"

// scanSpan is how many events one query of a scan covers, which bounds its memory and its time.
const scanSpan = 500

// ScanLog yields every event that matches, oldest first, up to where the log ended when it began.
// It ignores the search's Limit, and holds no query open while its caller works.
func ScanLog(r Reader, stream string, s Search) iter.Seq2[Event, error] {
	return func(yield func(Event, error) bool) {
		first, before, err := s.bounds(r, stream)
		for ; first < before && err == nil; first += scanSpan {
			var events []Event
			if events, err = s.between(r, stream, first, min(first+scanSpan, before)); err != nil {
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

func (s Search) between(r Reader, stream string, first, before int64) ([]Event, error) {
	var where Where
	where.And("stream = ? AND seq >= ? AND seq < ?", stream, first, before)
	where.If(s.Subject != "", "subject = ?", s.Subject)
	where.If(s.TypePrefix != "", "type >= ? AND type < ?", s.TypePrefix, PrefixEnd(s.TypePrefix))
	where.If(s.ActorName != "", `actor LIKE ? ESCAPE '\'`, "%:"+EscapeLike(s.ActorName))
	return All(r, scanEvent, "SELECT "+eventColumns+" FROM events WHERE "+where.SQL()+" ORDER BY seq", where.Args()...)
}
