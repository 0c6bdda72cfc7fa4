package web_test

import (
	"bytes"
	"log/slog"
	"net/http/httptest"
	"sync"
	"testing"

	"github.com/sluice-console/sluice/queue/queuetest"
	"github.com/sluice-console/sluice/store/storetest"
	"github.com/sluice-console/sluice/web"
	"github.com/sluice-console/sluice/web/webtest"
)

// serveWith is webtest.New for a server with options.
func serveWith(t testing.TB, db storetest.Database, options ...web.Option) *webtest.Site {
	listener := httptest.NewUnstartedServer(nil)
	s := &webtest.Site{URL: "http://" + listener.Listener.Addr().String()}
	s.World = queuetest.NewAt(t, db, s.URL)
	s.Server = web.New(s.Queue, options...)
	listener.Config.Handler = s.Server
	listener.Start()
	t.Cleanup(func() {
		s.Store.ReleaseWaiters()
		s.Server.Close()
		listener.Close()
	})
	return s
}

// logBuffer is what a server has logged so far.
type logBuffer struct {
	mu    sync.Mutex
	lines bytes.Buffer
}

func captureLog(db *storetest.Database, level slog.Level) *logBuffer {
	log := &logBuffer{}
	db.Options.Logger = slog.New(slog.NewTextHandler(log, &slog.HandlerOptions{Level: level}))
	return log
}

func (l *logBuffer) Write(line []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.lines.Write(line)
}

func (l *logBuffer) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.lines.String()
}
