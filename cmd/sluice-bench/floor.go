package main

import (
	"context"
	"database/sql"
	"errors"
	"io"
	"net/http"

	"github.com/labstack/echo/v4"
	_ "github.com/mattn/go-sqlite3" // the driver
)

// floorWrite is one request, waiting for its commit.
type floorWrite struct {
	key  string
	body []byte
	done chan error
}

// serveFloor is the least that a durable service can do: a bare Echo handler, one lookup
// and two inserts, on SQLite with synchronous=FULL and group commit.
func serveFloor(ctx context.Context, address string) error {
	db, err := sql.Open("sqlite3", "file:floor.db?_journal_mode=WAL&_synchronous=FULL&_stmt_cache_size=16&_txlock=immediate")
	if err != nil {
		return err
	}
	defer db.Close()
	db.SetMaxOpenConns(1)
	if _, err := db.ExecContext(ctx, "CREATE TABLE items (key TEXT PRIMARY KEY, body BLOB); CREATE TABLE log (seq INTEGER PRIMARY KEY, body BLOB)"); err != nil {
		return err
	}
	writes, failed := make(chan floorWrite, connections), make(chan error, 1)
	e := echo.New()
	e.HideBanner, e.HidePort = true, true
	e.GET("/", func(c echo.Context) error { return c.NoContent(http.StatusOK) })
	e.POST("/:key", func(c echo.Context) error {
		body, err := io.ReadAll(c.Request().Body)
		write := floorWrite{c.Param("key"), body, make(chan error, 1)}
		writes <- write
		if err := errors.Join(err, <-write.done); err != nil {
			return err
		}
		return c.JSON(http.StatusCreated, map[string]string{"id": write.key})
	})
	go func() { failed <- e.Start(address) }() // it ends with the process
	for {
		select {
		case <-ctx.Done():
			return nil
		case err := <-failed:
			return err
		case first := <-writes:
			commitFloor(db, first, writes)
		}
	}
}

func commitFloor(db *sql.DB, first floorWrite, waiting chan floorWrite) {
	ctx, batch := context.Background(), []floorWrite{first}
	exec := func(query string, args ...any) error {
		_, err := db.ExecContext(ctx, query, args...) // the pool has one connection, so this is one transaction
		return err
	}
	err := exec("BEGIN IMMEDIATE")
	for i := 0; i < len(batch); i++ {
		var known int
		err = errors.Join(err, db.QueryRowContext(ctx, "SELECT count(*) FROM items WHERE key = ?", batch[i].key).Scan(&known),
			exec("INSERT INTO items VALUES (?, ?)", batch[i].key, batch[i].body), exec("INSERT INTO log (body) VALUES (?)", batch[i].body))
		if len(waiting) > 0 {
			batch = append(batch, <-waiting)
		}
	}
	err = errors.Join(err, exec("COMMIT"))
	for _, write := range batch {
		write.done <- err
	}
}
