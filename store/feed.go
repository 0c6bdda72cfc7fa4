package store

import (
	"context"
	"math"
	"sync"
	"time"
)

// maxCatchUp is the most events whose subjects are looked up; past it, every watcher of the stream wakes.
const maxCatchUp = 5000

type topic struct{ stream, subject string }

// feed wakes watchers: at once for this process's commits, and from the heads table for the rest.
type feed struct {
	released chan struct{}
	release  func()

	mu       sync.Mutex
	watchers map[topic]map[*Watcher]bool
	// followers are, for each stream, the watchers that wait for the log to pass an event.
	followers map[string]*followers
	// seen is, for each stream, the number up to which every event has been announced.
	seen map[string]int64
}

// followers are the watchers of one stream that WatchAfter made.
type followers struct {
	watchers map[*Watcher]bool
	// lowest is at most the after of every watcher, so an event that does not pass it concerns none of them.
	lowest int64
}

func newFeed(r Reader) (*feed, error) {
	seen, err := lastSeqs(r)
	if err != nil {
		return nil, err
	}
	f := &feed{
		released:  make(chan struct{}),
		watchers:  map[topic]map[*Watcher]bool{},
		followers: map[string]*followers{},
		seen:      seen,
	}
	f.release = sync.OnceFunc(func() { close(f.released) })
	return f, nil
}

func (f *feed) add(w *Watcher) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.watchers[w.topic] == nil {
		f.watchers[w.topic] = map[*Watcher]bool{}
	}
	f.watchers[w.topic][w] = true
}

func (f *feed) remove(w *Watcher) {
	f.mu.Lock()
	defer f.mu.Unlock()
	delete(f.watchers[w.topic], w)
	if len(f.watchers[w.topic]) == 0 {
		delete(f.watchers, w.topic)
	}
}

func (f *feed) addFollower(w *Watcher) {
	f.mu.Lock()
	defer f.mu.Unlock()
	group := f.followers[w.topic.stream]
	if group == nil {
		group = &followers{watchers: map[*Watcher]bool{}, lowest: w.after}
		f.followers[w.topic.stream] = group
	}
	group.watchers[w] = true
	group.lowest = min(group.lowest, w.after)
}

func (f *feed) removeFollower(w *Watcher) {
	f.mu.Lock()
	defer f.mu.Unlock()
	group := f.followers[w.topic.stream]
	if group == nil {
		return
	}
	delete(group.watchers, w)
	if len(group.watchers) == 0 {
		delete(f.followers, w.topic.stream)
	}
}

// wakeFollowers wakes the followers of a stream that has reached the event last, if they wait for no later one.
func (f *feed) wakeFollowers(stream string, last int64) {
	group := f.followers[stream]
	if group == nil || last <= group.lowest {
		return
	}
	group.lowest = math.MaxInt64
	for w := range group.watchers {
		group.lowest = min(group.lowest, w.after)
		if last > w.after {
			signal(w.Changed)
		}
	}
}

func (f *feed) publish(committed []decoded) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for i, d := range committed {
		e := d.event
		f.wake(topic{e.Stream, e.Subject})
		f.wake(topic{stream: e.Stream})
		if i == len(committed)-1 || committed[i+1].event.Stream != e.Stream {
			f.wakeFollowers(e.Stream, e.Seq)
		}
		if f.seen[e.Stream] == e.Seq-1 {
			f.seen[e.Stream] = e.Seq
		}
	}
}

func (f *feed) wake(t topic) {
	for w := range f.watchers[t] {
		signal(w.Changed)
	}
}

// catchUp announces the events that other processes have committed.
func (f *feed) catchUp(r Reader) error {
	lasts, err := lastSeqs(r)
	if err != nil {
		return err
	}
	for stream, last := range lasts {
		if err := f.catchUpStream(r, stream, last); err != nil {
			return err
		}
	}
	return nil
}

func (f *feed) catchUpStream(r Reader, stream string, last int64) error {
	f.mu.Lock()
	seen := f.seen[stream]
	f.mu.Unlock()
	if last <= seen {
		return nil
	}
	const query = "SELECT subject FROM events WHERE stream = ? AND seq > ? AND seq <= ? LIMIT ?"
	subjects, err := All(r, Column[string], query, stream, seen, last, maxCatchUp)
	if err != nil {
		return err
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.seen[stream] = max(f.seen[stream], last)
	f.wakeFollowers(stream, last)
	for _, subject := range append(subjects, "") {
		f.wake(topic{stream, subject})
	}
	if len(subjects) == maxCatchUp {
		for t := range f.watchers {
			if t.stream == stream {
				f.wake(t)
			}
		}
	}
	return nil
}

// followOtherProcesses polls the heads table, sooner when PostgreSQL announces a commit.
func (s *Store) followOtherProcesses(ctx context.Context) {
	ctx = WithCaller(ctx, "change feed")
	announced := make(chan struct{}, 1)
	if s.db.listenForWake != nil {
		s.background.Go(func() { s.keepListening(ctx, func() { signal(announced) }) })
	}
	poll := time.NewTicker(s.db.pollEvery)
	defer poll.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-poll.C:
		case <-announced:
		}
		if err := s.feed.catchUp(s.Read(ctx)); err != nil && ctx.Err() == nil {
			s.log.Warn("could not follow the log", "error", err)
		}
	}
}

func (s *Store) keepListening(ctx context.Context, wake func()) {
	for {
		err := s.db.listenForWake(ctx, wake)
		select {
		case <-ctx.Done():
			return
		case <-time.After(s.db.pollEvery):
			s.log.Warn("lost the database's change notifications; polling until they are back", "error", err)
		}
	}
}
