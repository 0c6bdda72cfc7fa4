package main

import (
	"bytes"
	"context"
	"database/sql"
	"io"
	"net/http"
	"os"
)

// The proxy's log starts again after 50 pages. A sync is quickest when it does not lengthen the file, and a server
// that has run for a while is in that state too.
const (
	floorProxyDatabase = "file:proxy.db?_journal_mode=WAL&_synchronous=FULL&_stmt_cache_size=16"
	floorProxyTables   = "PRAGMA wal_autocheckpoint = 50; CREATE TABLE log (seq INTEGER PRIMARY KEY, step TEXT)"
)

// floorProxy is the least that a proxy with two durable commits can do. It stores one short row before it calls the
// vendor, and one before it answers. It has no token, rule, price or index.
type floorProxy struct {
	db     *sql.DB
	vendor string
}

func (b *bench) startFloorProxy(vendor server) (server, error) {
	self, err := os.Executable()
	if err != nil {
		return server{}, err
	}
	return b.start(self, "/", func(address string) []string {
		return []string{"--proxy", address, "--vendor", vendor.address}
	})
}

func serveFloorProxy(ctx context.Context, address, vendor string) error {
	db, err := sql.Open("sqlite3", floorProxyDatabase)
	if err != nil {
		return err
	}
	defer db.Close()
	db.SetMaxOpenConns(1)
	if _, err := db.ExecContext(ctx, floorProxyTables); err != nil {
		return err
	}
	return serveUntilDone(ctx, address, floorProxy{db, vendor})
}

func (p floorProxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	answer, err := p.relay(r)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadGateway)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	_, _ = w.Write(answer) // If the caller has gone, nobody is left to tell.
}

func (p floorProxy) relay(r *http.Request) ([]byte, error) {
	ctx := context.WithoutCancel(r.Context()) // The driver spends a goroutine on each statement that can be cancelled.
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return nil, err
	}
	if _, err := p.db.ExecContext(ctx, "INSERT INTO log (step) VALUES ('granted')"); err != nil {
		return nil, err
	}
	outbound, err := http.NewRequestWithContext(ctx, http.MethodPost, "http://"+p.vendor, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	response, err := http.DefaultTransport.RoundTrip(outbound)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if err != nil {
		return nil, err
	}
	_, err = p.db.ExecContext(ctx, "INSERT INTO log (step) VALUES ('charged')")
	return answer, err
}
