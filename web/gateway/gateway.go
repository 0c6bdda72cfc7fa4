// Package gateway makes an agent's calls for it, with credentials that the agent never sees.
// It has no rules of its own: it asks the same commands as the API does.
//
// A request is authenticated here, and then served by the handler of its upstream's kind. A handler reaches its
// vendor through a link, which adds the credentials and takes them out of what comes back.
package gateway

import (
	"context"
	"maps"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/queue"
	"github.com/sluice-console/sluice/web/gateway/upstream"
	"github.com/sluice-console/sluice/web/wire"
)

// handler serves the requests to one upstream.
type handler interface {
	// serve answers a request. An error that it returns before it has written anything is sent as a refusal.
	// After that, an error cuts the connection.
	serve(r *request) error
	// close frees what the handler holds. It is called once the upstream is out of use and its requests have ended.
	close()
}

// newHandler returns the handler of an upstream's kind. It must not wait for the vendor.
func (g *Gateway) newHandler(l *link) handler {
	switch l.Kind {
	case upstream.HTTP:
		return httpHandler{g}
	case upstream.MCP:
		return newMCPHandler(g, l)
	default:
		return modelHandler{g, newPriceList(l.Prices)}
	}
}

// Gateway serves everything under Prefix. It has no upstreams until Use is called.
type Gateway struct {
	q      *queue.Queue
	tokens *wire.Tokens

	mu    sync.RWMutex
	links map[string]*link

	// lifetime ends when Close cuts off the calls that are still with their vendors.
	lifetime context.Context
	cutOff   context.CancelFunc
	retiring sync.WaitGroup
	closed   atomic.Bool
}

// New returns the gateway of a queue. Close it before the store is closed.
func New(q *queue.Queue, tokens *wire.Tokens) *Gateway {
	g := &Gateway{q: q, tokens: tokens}
	g.lifetime, g.cutOff = context.WithCancel(context.Background())
	return g
}

// Use puts a list of upstreams in force. One that has not changed keeps its connections and its health.
// A request that has begun ends with the settings that it began with.
func (g *Gateway) Use(upstreams []*upstream.Upstream) {
	g.mu.Lock()
	defer g.mu.Unlock()
	old := g.links
	g.links = map[string]*link{}
	for _, u := range upstreams {
		if kept := old[u.Name]; kept != nil && reflect.DeepEqual(kept.Upstream, u) {
			g.links[u.Name] = kept
			delete(old, u.Name)
			continue
		}
		l := newLink(u, g.q.Store.Now)
		l.address = g.q.PublicURL + Prefix + u.Name
		l.handler = g.newHandler(l)
		g.links[u.Name] = l
	}
	for _, l := range old {
		g.retiring.Go(l.retire)
	}
}

// Close cuts off the calls that are still with their vendors, and returns once their outcomes are recorded.
// Call it after the server has stopped.
func (g *Gateway) Close() {
	g.closed.Store(true)
	g.cutOff()
	g.Use(nil)
	g.retiring.Wait()
}

// acquire finds an upstream of a project, and keeps it open. The caller must call l.requests.Done.
func (g *Gateway) acquire(project, name string) (l *link, err error) {
	g.mu.RLock()
	defer g.mu.RUnlock()
	if g.closed.Load() {
		return nil, problem.New(problem.Unavailable, "stopping", "this server is stopping; try again")
	}
	l = g.links[name]
	if l == nil || l.Project != project {
		return nil, problem.Missing("upstream", name)
	}
	l.requests.Add(1)
	return l, nil
}

// linksOf lists a project's upstreams by name.
func (g *Gateway) linksOf(project string) []*link {
	g.mu.RLock()
	defer g.mu.RUnlock()
	var links []*link
	for _, name := range slices.Sorted(maps.Keys(g.links)) {
		if l := g.links[name]; l.Project == project {
			links = append(links, l)
		}
	}
	return links
}

// detach returns a context for work that must go on when its caller leaves. Only cancel and Close end it.
func (g *Gateway) detach(ctx context.Context) (detached context.Context, cancel context.CancelFunc) {
	detached, end := context.WithCancel(context.WithoutCancel(ctx))
	stopWatching := context.AfterFunc(g.lifetime, end)
	return detached, func() {
		stopWatching()
		end()
	}
}
