package wire

import (
	"maps"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/sluice-console/sluice/policy"
)

// Limits bound what one caller can take of one process. Zero means no limit.
type Limits struct {
	RequestsPerSecond int // for a token, which may also use one second's worth at once
	Waits             int // long polls that a token has open
	Sockets           int // live pages that a person has open
}

// holder is whom a limit counts against. A person's tokens are one holder, since anybody can make more.
type holder struct {
	project string
	kind    policy.ActorKind
	name    string
}

func holderOf(actor policy.Actor) holder { return holder{actor.Project, actor.Kind, actor.Name} }

// Slots counts what each caller holds open.
type Slots struct {
	limit int

	mu        sync.Mutex
	byHolder  map[holder]int
	byProject map[string]int
}

// NewSlots allows each caller limit at once, or any number if that is zero.
func NewSlots(limit int) *Slots {
	return &Slots{limit: limit, byHolder: map[holder]int{}, byProject: map[string]int{}}
}

// Take reports whether the actor had a slot left. If so, it must be given back with Release.
func (s *Slots) Take(actor policy.Actor) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	h := holderOf(actor)
	if s.limit > 0 && s.byHolder[h] >= s.limit {
		return false
	}
	s.byHolder[h]++
	s.byProject[h.project]++
	return true
}

// Release gives a slot back.
func (s *Slots) Release(actor policy.Actor) {
	s.mu.Lock()
	defer s.mu.Unlock()
	h := holderOf(actor)
	s.byProject[h.project]--
	s.byHolder[h]--
	if s.byHolder[h] == 0 {
		delete(s.byHolder, h)
	}
}

// Held is how many slots a project's callers have now.
func (s *Slots) Held(project string) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.byProject[project]
}

// rateLimiter keeps a token bucket for each holder that has called lately.
type rateLimiter struct {
	perSecond int

	mu       sync.Mutex
	buckets  map[holder]*rate.Limiter
	prunedAt time.Time
}

func (l *rateLimiter) allow(actor policy.Actor, now time.Time) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if now.Sub(l.prunedAt) > time.Minute { // a full bucket is as good as a new one
		maps.DeleteFunc(l.buckets, func(_ holder, b *rate.Limiter) bool { return b.TokensAt(now) >= float64(l.perSecond) })
		l.prunedAt = now
	}
	h := holderOf(actor)
	if l.buckets[h] == nil {
		l.buckets[h] = rate.NewLimiter(rate.Limit(l.perSecond), l.perSecond)
	}
	return l.buckets[h].AllowN(now, 1)
}
