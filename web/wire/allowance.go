package wire

import (
	"container/list"
	"context"
	"sync"
	"time"

	"github.com/sluice-console/sluice/internal/problem"
)

var errNoMemory = problem.New(problem.Unavailable, "overloaded",
	"too much data is in flight; send fewer or smaller requests at once, and try again").After(time.Second)

// allowance is a number of bytes that requests reserve and give back. No holder has more than its share at once.
//
// A request that does not fit waits. One holder's requests are served in order. Between holders, the one that holds
// least goes next, and the others wait until its request fits. So a flood delays mostly its own sender,
// and a stream of small requests cannot starve a large one.
type allowance struct {
	size, share int64
	// maxWait is how long a request may wait before it is refused. With zero, it is never refused.
	maxWait time.Duration

	mu       sync.Mutex
	used     int64
	held     map[holder]int64
	waiting  map[holder]*list.List // of *reservation, oldest first. An empty list is removed.
	arrivals uint64
}

func newAllowance(size, share int64, maxWait time.Duration) *allowance {
	return &allowance{
		size:    size,
		share:   share,
		maxWait: maxWait,
		held:    map[holder]int64{},
		waiting: map[holder]*list.List{},
	}
}

// reservation is one request's part of an allowance.
type reservation struct {
	from    *allowance
	holder  holder
	size    int64
	arrival uint64
	granted chan struct{}
}

// reserve waits until size bytes are free. A size above the share takes the whole share, so that it runs alone.
// The caller must release the reservation.
func (a *allowance) reserve(ctx context.Context, h holder, size int64) (*reservation, error) {
	r := &reservation{from: a, holder: h, size: min(size, a.share), granted: make(chan struct{})}
	place := a.enqueue(r)
	if r.isGranted() {
		return r, nil
	}

	var timeout <-chan time.Time
	if a.maxWait > 0 {
		timeout = time.After(a.maxWait)
	}
	var err error
	select {
	case <-r.granted:
		return r, nil
	case <-timeout:
		err = errNoMemory
	case <-ctx.Done():
		err = ctx.Err()
	}

	a.mu.Lock()
	defer a.mu.Unlock()
	if r.isGranted() {
		return r, nil
	}
	a.dequeue(h, place)
	a.grantWaiting() // This request may have kept others waiting.
	return nil, err
}

func (a *allowance) enqueue(r *reservation) *list.Element {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.arrivals++
	r.arrival = a.arrivals
	if a.waiting[r.holder] == nil {
		a.waiting[r.holder] = list.New()
	}
	place := a.waiting[r.holder].PushBack(r)
	a.grantWaiting()
	return place
}

// dequeue ends a wait. The caller holds the mutex.
func (a *allowance) dequeue(h holder, place *list.Element) {
	a.waiting[h].Remove(place)
	if a.waiting[h].Len() == 0 {
		delete(a.waiting, h)
	}
}

// grantWaiting serves waiting requests for as long as the next one fits. The caller holds the mutex.
func (a *allowance) grantWaiting() {
	for {
		r := a.next()
		if r == nil || a.used+r.size > a.size {
			return
		}
		a.dequeue(r.holder, a.waiting[r.holder].Front())
		a.used += r.size
		a.held[r.holder] += r.size
		close(r.granted)
	}
}

// next picks the request to serve next among those that fit their holder's share, or returns nil.
// The caller holds the mutex.
func (a *allowance) next() *reservation {
	var best *reservation
	var least int64
	for h, queue := range a.waiting {
		r := queue.Front().Value.(*reservation)
		held := a.held[h]
		if held+r.size > a.share {
			continue
		}
		if best == nil || held < least || (held == least && r.arrival < best.arrival) {
			best = r
			least = held
		}
	}
	return best
}

func (r *reservation) isGranted() bool {
	select {
	case <-r.granted:
		return true
	default:
		return false
	}
}

// isWanted reports whether some request is waiting for the bytes that r holds. It is false of nil.
func (r *reservation) isWanted() bool {
	if r == nil {
		return false
	}
	a := r.from
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.waiting[r.holder] != nil || a.next() != nil
}

// shrink gives back all but size bytes. It does nothing on a nil reservation.
func (r *reservation) shrink(size int64) {
	if r == nil {
		return
	}
	a := r.from
	a.mu.Lock()
	defer a.mu.Unlock()
	if size >= r.size {
		return
	}
	a.used -= r.size - size
	a.held[r.holder] -= r.size - size
	if a.held[r.holder] == 0 {
		delete(a.held, r.holder)
	}
	r.size = size
	a.grantWaiting()
}

// release gives everything back. It may be called more than once, and on a nil reservation.
func (r *reservation) release() { r.shrink(0) }
