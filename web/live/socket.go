package live

import (
	"context"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/gorilla/websocket"

	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/policy/account"
)

const (
	heartbeatEvery = 20 * time.Second
	writeTimeout   = 10 * time.Second
	// maxCatchUp is the most events that a reconnecting page is told of one by one.
	maxCatchUp = 10 * eventsPerUpdate
	// closeSignedOut tells the page not to reconnect.
	closeSignedOut = 4401
)

// Viewer is who a socket is for.
type Viewer struct {
	Project string
	After   int64 // the last event that the page has seen
	// Current gives the viewer as they are now, or an error if they have lost their access. It is asked whenever an
	// account changes, at each heartbeat, and before anything private is sent.
	Current func(context.Context) (policy.Actor, error)
}

type socket struct {
	Viewer
	hub   *Hub
	conn  *websocket.Conn
	actor policy.Actor // the viewer, as last checked
}

// Serve upgrades an authenticated request and pushes to it until either side ends it.
func (h *Hub) Serve(w http.ResponseWriter, r *http.Request, viewer Viewer) error {
	updates, seq, err := h.join(r.Context(), viewer.Project)
	if err != nil {
		return err
	}
	defer h.leave(viewer.Project, updates)
	upgrader := websocket.Upgrader{CheckOrigin: h.sameOrigin, ReadBufferSize: 256}
	conn, err := upgrader.Upgrade(w, r, nil)
	if err != nil {
		return nil // Upgrade has answered
	}
	ctx, hangUp := context.WithCancel(h.closing)
	gone := make(chan struct{})
	go func() {
		defer close(gone)
		defer hangUp()
		discardInput(conn)
	}()
	s := &socket{Viewer: viewer, hub: h, conn: conn}
	if problem.Is(s.push(ctx, updates, seq), problem.Unauthenticated) {
		// The connection is closed next, whether or not this message arrives.
		_ = s.write(websocket.CloseMessage, websocket.FormatCloseMessage(closeSignedOut, ""))
	}
	_ = conn.Close()
	<-gone
	return nil
}

func (h *Hub) sameOrigin(r *http.Request) bool {
	origin := r.Header.Get("Origin")
	parsed, err := url.Parse(origin)
	return origin == "" || origin == h.q.PublicURL || (err == nil && strings.EqualFold(parsed.Host, r.Host))
}

// discardInput reads only to notice that the page has gone: pages act through forms.
func discardInput(conn *websocket.Conn) {
	conn.SetReadLimit(128)
	extendDeadline := func(string) error { return conn.SetReadDeadline(time.Now().Add(3 * heartbeatEvery)) }
	conn.SetPongHandler(extendDeadline)
	if extendDeadline("") != nil {
		return
	}
	for {
		if _, _, err := conn.ReadMessage(); err != nil {
			return
		}
	}
}

// push sends updates until the page goes, falls behind or loses its access.
func (s *socket) push(ctx context.Context, updates <-chan *message, joinedAt int64) error {
	accounts := s.hub.q.Store.Watch(account.Stream, "")
	defer accounts.Close()
	heartbeat := time.NewTicker(heartbeatEvery)
	defer heartbeat.Stop()
	// Access may have ended before the watch began.
	if err := s.checkAccess(ctx); err != nil {
		return err
	}
	if err := s.catchUp(ctx, joinedAt); err != nil {
		return err
	}
	for {
		var err error
		select {
		case <-ctx.Done():
			return nil
		case message, open := <-updates:
			if !open {
				return nil
			}
			err = s.send(ctx, message)
		case <-accounts.Changed:
			err = s.tellOfAccounts(ctx)
		case <-heartbeat.C:
			err = s.beat(ctx)
		}
		if err != nil {
			return err
		}
	}
}

// tellOfAccounts checks the viewer's access, and has the page fetch itself again: their roles may have changed.
func (s *socket) tellOfAccounts(ctx context.Context) error {
	if err := s.checkAccess(ctx); err != nil {
		return err
	}
	return s.write(websocket.TextMessage, []byte(`{"accounts":true}`))
}

// beat checks the viewer's access, and shows that the connection is alive.
// A page's script cannot see a ping, so an empty message follows it.
func (s *socket) beat(ctx context.Context) error {
	if err := s.checkAccess(ctx); err != nil {
		return err
	}
	if err := s.write(websocket.PingMessage, nil); err != nil {
		return err
	}
	return s.write(websocket.TextMessage, []byte("{}"))
}

// catchUp sends what happened between the page's rendering and its joining, and at least one message.
func (s *socket) catchUp(ctx context.Context, joinedAt int64) error {
	for s.After < joinedAt && joinedAt-s.After <= maxCatchUp {
		u, err := s.hub.readUpdate(ctx, s.Project, s.After)
		if err != nil {
			return err
		}
		if u.Seq == s.After {
			return nil
		}
		if err := s.send(ctx, newMessage(u)); err != nil {
			return err
		}
		s.After = u.Seq
	}
	counts, err := s.hub.q.Counts(ctx, hubActor(s.Project))
	if err != nil {
		return err
	}
	last := update{Seq: max(s.After, joinedAt), Counts: counts, Behind: s.After < joinedAt}
	return s.write(websocket.TextMessage, last.encode())
}

func (s *socket) write(kind int, message []byte) error {
	if err := s.conn.SetWriteDeadline(time.Now().Add(writeTimeout)); err != nil {
		return err
	}
	return s.conn.WriteMessage(kind, message)
}
