// Package live pushes changes to open pages, over one WebSocket a tab.
package live

import (
	"context"
	"sync"
	"time"

	"github.com/sluice-console/sluice/queue"
)

const (
	// pushEvery merges a burst of commits into one update. The first of a burst goes at once.
	pushEvery = 25 * time.Millisecond
	// backlog is how many updates a socket may fall behind before it is dropped.
	backlog = 32
)

// Hub follows the log of each project that somebody is looking at, and builds each update once for all of them.
type Hub struct {
	q       *queue.Queue
	closing context.Context
	close   context.CancelFunc
	running sync.WaitGroup

	mu    sync.Mutex
	rooms map[string]*room
}

// room is the sockets of one project. Its fields are guarded by the hub's lock.
type room struct {
	seq     int64 // the last event that was sent to its members
	members map[chan *message]bool
	stop    context.CancelFunc
}

// NewHub returns a hub that works until Close.
func NewHub(q *queue.Queue) *Hub {
	h := &Hub{q: q, rooms: map[string]*room{}}
	h.closing, h.close = context.WithCancel(context.Background())
	return h
}

// Close ends every socket, and waits for the hub's own goroutines.
func (h *Hub) Close() {
	h.mu.Lock()
	h.close()
	h.mu.Unlock()
	h.running.Wait()
}

// join subscribes to a project. It returns a channel of the updates that follow the event seq.
// The channel is closed if its reader falls behind, or if the database fails. The caller must call leave.
func (h *Hub) join(ctx context.Context, project string) (updates chan *message, seq int64, err error) {
	last, err := h.q.LastSeq(ctx, hubActor(project))
	if err != nil {
		return nil, 0, err
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if err := h.closing.Err(); err != nil {
		return nil, 0, err
	}
	r := h.rooms[project]
	if r == nil {
		following, stop := context.WithCancel(h.closing)
		r = &room{seq: last, members: map[chan *message]bool{}, stop: stop}
		h.rooms[project] = r
		h.running.Go(func() { h.follow(following, project, r, last) })
	}
	updates = make(chan *message, backlog)
	r.members[updates] = true
	return updates, r.seq, nil
}

func (h *Hub) leave(project string, updates chan *message) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if r := h.rooms[project]; r != nil {
		delete(r.members, updates)
		if len(r.members) == 0 {
			r.stop()
			delete(h.rooms, project)
		}
	}
}

// follow broadcasts the project's events after seq until ctx ends.
func (h *Hub) follow(ctx context.Context, project string, r *room, seq int64) {
	watcher := h.q.Store.Watch(project, "")
	defer watcher.Close()
	for ctx.Err() == nil {
		u, err := h.readUpdate(ctx, project, seq)
		switch {
		case err != nil:
			h.broadcast(r, seq, nil) // the pages must not look live while the database is away
			pause(ctx, time.Second)
		case u.Seq > seq:
			seq = u.Seq
			h.broadcast(r, seq, newMessage(u))
			pause(ctx, pushEvery)
		default:
			select {
			case <-watcher.Changed:
			case <-ctx.Done():
			}
		}
	}
}

// broadcast sends a message to a room without waiting. It drops any member whose channel is full.
// A nil message drops every member.
func (h *Hub) broadcast(r *room, seq int64, message *message) {
	h.mu.Lock()
	defer h.mu.Unlock()
	r.seq = seq
	for updates := range r.members {
		if message != nil && len(updates) < cap(updates) {
			updates <- message
		} else {
			close(updates)
			delete(r.members, updates)
		}
	}
}

func pause(ctx context.Context, d time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
}
