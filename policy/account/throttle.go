package account

import (
	"maps"
	"sync"
	"time"

	"github.com/sluice-console/sluice/internal/duration"
	"github.com/sluice-console/sluice/internal/problem"
)

// Failed sign-ins allowed in one window. The limit for a name alone is the loosest,
// so that a stranger cannot cheaply lock somebody out.
const (
	throttleWindow    = 15 * time.Minute
	perNameAndAddress = 5
	perAddress        = 50
	perName           = 100
	maxTracked        = 100_000
)

type attemptKey struct{ name, address string }

type attempts struct {
	count int
	since time.Time
}

// throttle limits password guesses in this process.
type throttle struct {
	mu       sync.Mutex
	attempts map[attemptKey]attempts
}

func newThrottle() *throttle { return &throttle{attempts: map[attemptKey]attempts{}} }

func limits(name, address string) map[attemptKey]int {
	return map[attemptKey]int{{name, address}: perNameAndAddress, {address: address}: perAddress, {name: name}: perName}
}

// begin counts an attempt before its password is checked, so parallel guesses gain nothing.
func (t *throttle) begin(name, address string, now time.Time) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	for key, limit := range limits(name, address) {
		a := t.attempts[key]
		if wait := a.since.Add(throttleWindow).Sub(now); wait <= 0 {
			delete(t.attempts, key)
		} else if a.count >= limit {
			return tooManyAttempts(wait)
		}
	}
	if len(t.attempts) >= maxTracked {
		t.makeRoom(now)
	}
	for key := range limits(name, address) {
		a, known := t.attempts[key]
		if !known {
			a.since = now
		}
		t.attempts[key] = attempts{a.count + 1, a.since}
	}
	return nil
}

// makeRoom forgets what has expired, and then the keys with the fewest failures, until a tenth of the table is free.
// To have a count forgotten, a guesser must first fail as often under each of the other keys.
func (t *throttle) makeRoom(now time.Time) {
	const keep = maxTracked * 9 / 10
	maps.DeleteFunc(t.attempts, func(_ attemptKey, a attempts) bool { return now.Sub(a.since) >= throttleWindow })
	for fewest := 0; len(t.attempts) > keep; fewest++ {
		maps.DeleteFunc(t.attempts, func(_ attemptKey, a attempts) bool {
			return a.count <= fewest && len(t.attempts) > keep
		})
	}
}

// succeed takes back the attempt that begin counted, and forgets that person's earlier failures from that address.
func (t *throttle) succeed(name, address string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for key := range limits(name, address) {
		if a, known := t.attempts[key]; known {
			t.attempts[key] = attempts{a.count - 1, a.since}
		}
	}
	delete(t.attempts, attemptKey{name, address})
}

func tooManyAttempts(wait time.Duration) error {
	return problem.New(problem.Throttled, "too_many_attempts",
		"too many failed sign-ins; try again in %s", duration.Rough(wait)).After(wait)
}
