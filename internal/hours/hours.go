// Package hours does arithmetic on working hours.
//
// An instant is open if a clock on the wall, in the schedule's zone, shows a time within one of that day's ranges.
// So an hour that daylight saving time skips is never open, and an hour that it repeats is open twice.
// A nil *Schedule is always open.
package hours

import (
	"iter"
	"time"
	_ "time/tzdata" // The zones must be known on a host that has no zone files.
)

const day = 24 * time.Hour

// horizon bounds a search for open time, so that a schedule that is hardly ever open cannot make it endless.
const horizon = 3650 * day

// Schedule is a checked Spec. It never changes, so goroutines may share it.
type Schedule struct {
	spec Spec
	zone *time.Location
	// week holds each weekday's ranges, in order. No two of them overlap or touch.
	week   [7][]dayRange
	closed map[date]bool
}

// dayRange includes from and excludes to. Both are what the clock shows, as a length since 00:00.
type dayRange struct{ from, to time.Duration }

type date struct {
	year  int
	month time.Month
	day   int
}

func dateOf(t time.Time) date {
	year, month, day := t.Date()
	return date{year, month, day}
}

// IsOpen reports whether t is within the hours.
func (s *Schedule) IsOpen(t time.Time) bool { return s.Between(t, t.Add(time.Nanosecond)) > 0 }

// NextOpening is the first open instant from t on. That is t itself if it is open.
func (s *Schedule) NextOpening(t time.Time) time.Time {
	for start := range s.spans(t, t.Add(horizon)) {
		return start
	}
	return t.Add(horizon)
}

// Between is how much open time lies between two instants. It is zero unless from is before to.
func (s *Schedule) Between(from, to time.Time) time.Duration {
	var open time.Duration
	for start, end := range s.spans(from, to) {
		open += end.Sub(start)
	}
	return open
}

// Add is the first instant at which d of open time has passed since from. It looks no more than ten years ahead.
func (s *Schedule) Add(from time.Time, d time.Duration) time.Time {
	if d <= 0 {
		return from
	}
	for start, end := range s.spans(from, from.Add(horizon)) {
		if end.Sub(start) >= d {
			return start.Add(d)
		}
		d -= end.Sub(start)
	}
	return from.Add(horizon)
}

// LastOpen is when the last open time between two instants ends: to if the hours are open up to then,
// and from if they are closed throughout.
func (s *Schedule) LastOpen(from, to time.Time) time.Time {
	last := from
	for _, end := range s.spans(from, to) {
		last = end
	}
	return last
}

// spans yields the start and the end of each stretch of open time between two instants, in order.
func (s *Schedule) spans(from, to time.Time) iter.Seq2[time.Time, time.Time] {
	return func(yield func(start, end time.Time) bool) {
		if s == nil {
			if from.Before(to) {
				yield(from, to)
			}
			return
		}
		for at := from; at.Before(to); {
			midnight, until, ranges := s.dayAt(at)
			until = earlier(until, to)
			for _, open := range ranges {
				start := later(at, midnight.Add(open.from))
				end := earlier(until, midnight.Add(open.to))
				if start.Before(end) && !yield(start, end) {
					return
				}
			}
			at = until
		}
	}
}

// dayAt describes the time from t until the date or the zone's offset next changes. Up to then the wall clock runs
// evenly, so what it shows is the time since midnight. After a change of offset, that midnight is only notional.
func (s *Schedule) dayAt(t time.Time) (midnight, until time.Time, ranges []dayRange) {
	local := t.In(s.zone)
	hour, minute, second := local.Clock()
	shown := time.Duration(hour*3600+minute*60+second)*time.Second + time.Duration(local.Nanosecond())
	midnight = t.Add(-shown)
	until = midnight.Add(day)
	if _, change := local.ZoneBounds(); change.After(t) {
		until = earlier(until, change.In(t.Location()))
	}
	if s.closed[dateOf(local)] {
		return midnight, until, nil
	}
	return midnight, until, s.week[local.Weekday()]
}

func earlier(a, b time.Time) time.Time {
	if b.Before(a) {
		return b
	}
	return a
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
