package store

import "time"

// Times fall along a stream only at a ClockSteppedBack. So the functions here first find the
// step that matters, if there is one, and then bisect beside it. They need no index on time.

// FirstSeqAt finds the number from which on every event is at or after a time.
// That may be the number that the next event will have.
func FirstSeqAt(r Reader, stream string, at time.Time) (int64, error) {
	last, err := LastSeq(r, stream)
	if err != nil {
		return 0, err
	}
	const lastStepBelow = `SELECT seq FROM events WHERE stream = ? AND subject = ? AND type = ? AND at < ?
		ORDER BY seq DESC LIMIT 1`
	step, err := Value[int64](r, lastStepBelow, stream, ClockSubject, ClockSteppedBack{}.EventType(), at)
	if err != nil {
		return 0, err
	}
	return bisect(r, stream, at, step+1, last+1)
}

// SeqRange finds the numbers first ≤ seq < before that hold every event with from ≤ time < until. A zero time
// sets no limit. Where the clock has stepped back the range holds other events too, so filter by time as well.
func SeqRange(r Reader, stream string, from, until time.Time) (first, before int64, err error) {
	last, err := LastSeq(r, stream)
	if err != nil {
		return 0, 0, err
	}
	first, before = 1, last+1
	if !from.IsZero() {
		first, err = earliestSeqAt(r, stream, from, last)
		if err != nil {
			return 0, 0, err
		}
	}
	if !until.IsZero() {
		before, err = FirstSeqAt(r, stream, until)
		if err != nil {
			return 0, 0, err
		}
	}
	return first, before, nil
}

// earliestSeqAt finds the very first event at or after a time, or last+1.
func earliestSeqAt(r Reader, stream string, at time.Time, last int64) (int64, error) {
	const firstStepFromAbove = `SELECT seq FROM events step WHERE stream = ? AND subject = ? AND type = ?
		AND (SELECT at FROM events WHERE stream = step.stream AND seq = step.seq - 1) >= ? ORDER BY seq LIMIT 1`
	step, found, err := One(r, Column[int64], firstStepFromAbove, stream, ClockSubject, ClockSteppedBack{}.EventType(), at)
	if err != nil {
		return 0, err
	}
	if found {
		return bisect(r, stream, at, 1, step)
	}
	return bisect(r, stream, at, 1, last+1)
}

// bisect finds the first event with low ≤ seq < high that is at or after a time, or returns high.
// In that range, all the events before the time must come first.
func bisect(r Reader, stream string, at time.Time, low, high int64) (int64, error) {
	for low < high {
		middle := (low + high) / 2
		then, err := Value[time.Time](r, selectEventTime, stream, middle)
		if err != nil {
			return 0, err
		}
		if then.Before(at) {
			low = middle + 1
		} else {
			high = middle
		}
	}
	return low, nil
}
