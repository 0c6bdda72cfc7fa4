package store

import (
	"math"
	"time"
)

// Window is the stretch of time just before now, for a rule such as "at most three in 24 hours".
// A stored time is in it if it is later than After and no later than Until. Both are in microseconds.
type Window struct{ After, Until int64 }

// ReadWindow gives a stream's window of a length.
//
// After a step back, the stream holds times that are ahead of the clock. They were stored before the step, so they
// count as recent until the step itself has left the window. Otherwise a clock that was a year fast would use up a
// limit for a year. They count again when the clock reaches them, because it may be the same fast clock once more.
func ReadWindow(r Reader, stream string, now time.Time, length time.Duration) (Window, error) {
	window := Window{After: Micros(now.Add(-length)), Until: math.MaxInt64}
	skew, err := ReadSkew(r, stream)
	if err != nil {
		return Window{}, err
	}
	if !skew.Active() {
		return window, nil
	}
	steppedTo, err := Value[time.Time](r, selectEventTime, stream, skew.lastStep)
	if err != nil {
		return Window{}, err
	}
	if now.Sub(steppedTo) >= length {
		window.Until = Micros(now.Add(ClockTolerance))
	}
	return window, nil
}
