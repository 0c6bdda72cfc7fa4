package store

import (
	"context"
	"sync"
	"time"

	"github.com/sluice-console/sluice/internal/duration"
)

// ClockTolerance is how far a clock may be behind a stream's last event and still count as agreeing with it.
//
// Within the tolerance, as between healthy replicas, a command takes the time of that event, so that time does not
// run backwards. Past it, waiting for the clock would stop every deadline. The stream's time steps back instead:
// see ClockSteppedBack.
const ClockTolerance = 30 * time.Second

// ClockSubject is the subject of events about the clock.
const ClockSubject = "system:clock"

const (
	// These counters exist while a stream has a Skew.
	skewUntilCounter = "clock.until"
	skewStepCounter  = "clock.step"

	// minQuietTime is the least time with no further step after which a skew can end.
	minQuietTime = 10 * time.Minute
)

// ClockSteppedBack records that a stream's time went back, from From to the event's own time. It is the only event
// that is earlier than the one before it, and it commits before any command runs at the earlier time.
//
// Nobody can tell whether the clock was fast before or is slow now. So a slice that keeps a time must react in a way
// that is safe in both cases: nothing may last longer than it was given for, and nothing that had ended may come back.
type ClockSteppedBack struct {
	From time.Time `json:"from"`
}

// EventType implements Payload.
func (ClockSteppedBack) EventType() string { return "clock.stepped_back" }

// Describe implements Payload.
func (c ClockSteppedBack) Describe() string {
	return "found the clock behind the log, which had reached " + c.From.Format(time.RFC3339) + ", and went back to it"
}

// ClockCaughtUp records the end of a Skew.
type ClockCaughtUp struct{}

// EventType implements Payload.
func (ClockCaughtUp) EventType() string { return "clock.caught_up" }

// Describe implements Payload.
func (ClockCaughtUp) Describe() string { return "found that the clock has caught up with the log" }

// AllowClockSteps lets a stream's time step back. Call it together with the slices' reactions to ClockSteppedBack.
// Without it, time stands still until the clock has caught up.
func (s *Schema) AllowClockSteps() {
	s.allowsClockSteps = true
	Project(s, func(w Writer, e Event, step ClockSteppedBack) error {
		skew, err := ReadSkew(w, e.Stream)
		if err != nil {
			return err
		}
		if err := Count(w, e.Stream, skewStepCounter, e.Seq-skew.lastStep); err != nil {
			return err
		}
		return Count(w, e.Stream, skewUntilCounter, max(0, Micros(step.From)-Micros(skew.Until)))
	})
	Project(s, func(w Writer, e Event, _ ClockCaughtUp) error {
		skew, err := ReadSkew(w, e.Stream)
		if err != nil {
			return err
		}
		if err := Count(w, e.Stream, skewStepCounter, -skew.lastStep); err != nil {
			return err
		}
		return Count(w, e.Stream, skewUntilCounter, -Micros(skew.Until))
	})
}

// Skew is the state of a stream that has stepped back, and so holds times that the clock has not reached.
// The zero value means that there is none.
type Skew struct {
	// Until is the latest time in the stream.
	Until    time.Time
	lastStep int64
}

// Active reports whether there is a skew.
func (s Skew) Active() bool { return s.lastStep > 0 }

// ReadSkew reads a stream's skew.
func ReadSkew(r Reader, stream string) (Skew, error) {
	lastStep, err := Counter(r, stream, skewStepCounter)
	if err != nil {
		return Skew{}, err
	}
	if lastStep == 0 {
		return Skew{}, nil
	}
	until, err := Counter(r, stream, skewUntilCounter)
	if err != nil {
		return Skew{}, err
	}
	return Skew{Until: time.UnixMicro(until).UTC(), lastStep: lastStep}, nil
}

func (s *Store) mustStepBack(last head, now time.Time) bool {
	return s.schema.allowsClockSteps && last.at.Sub(now) > ClockTolerance
}

// stepBack is the job that a batch runs before a command whose clock is far behind the stream.
func stepBack(stream string, from time.Time) *job {
	run := func(tx *Tx) error { return tx.Append(ClockSubject, ClockSteppedBack{From: from}) }
	return &job{Command: Command{Stream: stream, Actor: SystemActor, Run: run}}
}

func (s *Store) logClockEvents(committed []decoded) {
	for _, d := range committed {
		switch payload := d.payload.(type) {
		case ClockSteppedBack:
			s.log.Warn("the clock is behind the log, whose time has stepped back; check the clock of every host",
				"log", d.event.Stream, "from", payload.From, "to", d.event.Time,
				"skew", duration.Rough(payload.From.Sub(d.event.Time)))
		case ClockCaughtUp:
			s.log.Info("the clock has caught up with the log", "log", d.event.Stream)
		}
	}
}

// SweepClock steps a stream back if it is ahead of the clock, without waiting for a command to find that out,
// and ends a skew that is over.
func (s *Store) SweepClock(ctx context.Context, stream string) error {
	r := s.Read(ctx)
	last, _, err := One(r, scanHead, selectHead, stream)
	if err != nil {
		return err
	}
	if s.mustStepBack(last, s.Now()) {
		// Any command will do, since the batch steps back before it.
		if err := s.Do(ctx, Command{Stream: stream, Actor: SystemActor, Run: func(*Tx) error { return nil }}); err != nil {
			return err
		}
	}
	skew, err := ReadSkew(r, stream)
	if err != nil {
		return err
	}
	now := s.Now()
	quietSince := s.skews.observe(stream, skew, now)
	if !skew.Active() || now.Before(skew.Until) {
		return nil
	}
	steppedTo, err := Value[time.Time](r, selectEventTime, stream, skew.lastStep)
	if err != nil {
		return err
	}
	// A replica whose clock is still fast is past Until at once. If it ended the skew, the others would start
	// a new one at their next write. So a process also waits out the size of the step, by its own clock.
	if now.Sub(quietSince) < max(skew.Until.Sub(steppedTo)-ClockTolerance, minQuietTime) {
		return nil
	}
	return s.Do(ctx, Command{Stream: stream, Actor: SystemActor, Run: func(tx *Tx) error { return endSkew(tx, skew) }})
}

func endSkew(tx *Tx, seen Skew) error {
	current, err := ReadSkew(tx, tx.Stream())
	if err != nil {
		return err
	}
	if current.lastStep != seen.lastStep { // another process has ended it, or has stepped back again
		return nil
	}
	return tx.Append(ClockSubject, ClockCaughtUp{})
}

// skewWatch remembers, by this process's clock, since when each stream has had no new step.
type skewWatch struct {
	mu      sync.Mutex
	streams map[string]skewSighting
}

type skewSighting struct {
	lastStep   int64
	quietSince time.Time
	sweptAt    time.Time
}

// observe returns since when the skew's last step has been known. That is the zero time for one that
// was there before this process first looked.
func (w *skewWatch) observe(stream string, skew Skew, now time.Time) (quietSince time.Time) {
	w.mu.Lock()
	defer w.mu.Unlock()
	seen := w.streams[stream]
	if seen.lastStep != skew.lastStep {
		seen.lastStep = skew.lastStep
		seen.quietSince = seen.sweptAt
	}
	if seen.quietSince.After(now) {
		seen.quietSince = now
	}
	seen.sweptAt = now
	w.streams[stream] = seen
	return seen.quietSince
}
