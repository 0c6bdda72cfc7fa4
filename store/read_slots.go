package store

import (
	"container/list"
	"context"
	"sync"
	"time"

	"github.com/sluice-console/sluice/internal/problem"
)

// slotTimeout is how long a read waits for a connection.
const slotTimeout = 20 * time.Second

var errNoSlot = problem.New(problem.Unavailable, "overloaded",
	"too many reads are waiting for the database; try again").After(time.Second)

type callerKey struct{}

// WithCaller says on whose behalf the reads with this context run. Callers take turns at the connections,
// however many reads each has waiting. All reads with no caller count as one caller's.
func WithCaller(ctx context.Context, caller string) context.Context {
	return context.WithValue(ctx, callerKey{}, caller)
}

// readSlots shares the pool of readers between callers. There is one slot for each connection.
//
// The pool itself gives a free connection to a random waiter, so a caller with thousands of reads would get nearly
// all of them. Here the callers that wait are served in rotation. No caller may hold every slot, so that one caller's
// slow reads always leave a connection for the others.
type readSlots struct {
	perCaller int

	mu      sync.Mutex
	free    int
	callers map[string]*slotCaller
	// rotation has each *slotCaller that waits, with the next to be served in front.
	rotation list.List
}

// slotCaller exists while its caller holds a slot or waits for one.
type slotCaller struct {
	name string
	held int
	// waiting has a channel for each read that waits, oldest first. It is closed when the read has its slot.
	waiting list.List
	// inRotation is nil unless a read waits.
	inRotation *list.Element
}

func newReadSlots(size int) *readSlots {
	return &readSlots{perCaller: max(1, size-1), free: size, callers: map[string]*slotCaller{}}
}

// acquire waits for a slot. Unless it fails, the caller must call release.
func (s *readSlots) acquire(ctx context.Context) (release func(), err error) {
	name, _ := ctx.Value(callerKey{}).(string)
	c, place := s.takeOrQueue(name)
	release = func() { s.release(c) }
	if place == nil {
		return release, nil
	}
	timeout := time.NewTimer(slotTimeout)
	defer timeout.Stop()
	select {
	case <-place.Value.(chan struct{}):
		return release, nil
	case <-timeout.C:
		err = errNoSlot
	case <-ctx.Done():
		err = storageFault(ctx.Err())
	}
	if served := s.stopWaiting(c, place); served {
		release()
	}
	return nil, err
}

// takeOrQueue takes a slot if the caller may have one now. Otherwise it returns the read's place in the caller's queue.
func (s *readSlots) takeOrQueue(name string) (c *slotCaller, place *list.Element) {
	s.mu.Lock()
	defer s.mu.Unlock()
	c = s.callers[name]
	if c == nil {
		c = &slotCaller{name: name}
		s.callers[name] = c
	}
	if s.free > 0 && c.held < s.perCaller {
		s.free--
		c.held++
		return c, nil
	}
	if c.inRotation == nil {
		c.inRotation = s.rotation.PushBack(c)
	}
	return c, c.waiting.PushBack(make(chan struct{}))
}

// stopWaiting takes a read out of its queue, unless it has just been served.
func (s *readSlots) stopWaiting(c *slotCaller, place *list.Element) (served bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	select {
	case <-place.Value.(chan struct{}):
		return true
	default:
		c.waiting.Remove(place)
		s.tidy(c)
		return false
	}
}

// release passes a slot to the next caller that may have it.
func (s *readSlots) release(c *slotCaller) {
	s.mu.Lock()
	defer s.mu.Unlock()
	c.held--
	s.tidy(c)
	for e := s.rotation.Front(); e != nil; e = e.Next() {
		next := e.Value.(*slotCaller)
		if next.held < s.perCaller {
			next.held++
			close(next.waiting.Remove(next.waiting.Front()).(chan struct{}))
			s.rotation.MoveToBack(e)
			s.tidy(next)
			return
		}
	}
	s.free++
}

// tidy takes a caller that no longer waits out of the rotation, and forgets it if it holds nothing either.
func (s *readSlots) tidy(c *slotCaller) {
	if c.waiting.Len() > 0 {
		return
	}
	if c.inRotation != nil {
		s.rotation.Remove(c.inRotation)
		c.inRotation = nil
	}
	if c.held == 0 {
		delete(s.callers, c.name)
	}
}
