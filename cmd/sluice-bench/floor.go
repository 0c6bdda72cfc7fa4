package main

import (
	"context"
	"database/sql"
	"io"
	"net/http"

	"github.com/labstack/echo/v4"
	_ "github.com/mattn/go-sqlite3" // the driver
)

const (
	floorDatabase = "file:floor.db?_journal_mode=WAL&_synchronous=FULL&_stmt_cache_size=16&_txlock=immediate"
	floorTables   = `CREATE TABLE items (key TEXT PRIMARY KEY, body BLOB);
		CREATE TABLE log (seq INTEGER PRIMARY KEY, body BLOB)`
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
	db, err := sql.Open("sqlite3", floorDatabase)
	if err != nil {
		return err
	}
	defer db.Close()
	db.SetMaxOpenConns(1)
	if _, err := db.ExecContext(ctx, floorTables); err != nil {
		return err
	}
	writes := make(chan floorWrite, connections)
	failed := make(chan error, 1)
	e := echo.New()
	e.HideBanner, e.HidePort = true, true
	e.GET("/", func(c echo.Context) error { return c.NoContent(http.StatusOK) })
	e.POST("/:key", func(c echo.Context) error {
		body, err := io.ReadAll(c.Request().Body)
		if err != nil {
			return err
		}
		write := floorWrite{c.Param("key"), body, make(chan error, 1)}
		writes <- write
		if err := <-write.done; err != nil {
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
			batch, err := commitFloor(ctx, db, first, writes)
			for _, write := range batch {
				write.done <- err
			}
			if err != nil {
				return err
			}
		}
	}
}

// commitFloor stores first, and the writes that arrive meanwhile, in one transaction. It returns those that it took.
// The pool has one connection, so all the statements between BEGIN and COMMIT run in that transaction.
func commitFloor(ctx context.Context, db *sql.DB, first floorWrite, waiting chan floorWrite) ([]floorWrite, error) {
	ctx = context.WithoutCancel(ctx) // the driver spends a goroutine on each statement that can be cancelled
	batch := []floorWrite{first}
	if _, err := db.ExecContext(ctx, "BEGIN IMMEDIATE"); err != nil {
		return batch, err
	}
	for {
		if err := insertFloor(ctx, db, batch[len(batch)-1]); err != nil {
			return batch, err
		}
		if len(waiting) == 0 {
			break
		}
		batch = append(batch, <-waiting)
	}
	_, err := db.ExecContext(ctx, "COMMIT")
	return batch, err
}

func insertFloor(ctx context.Context, db *sql.DB, write floorWrite) error {
	var known int
	row := db.QueryRowContext(ctx, "SELECT count(*) FROM items WHERE key = ?", write.key)
	if err := row.Scan(&known); err != nil {
		return err
	}
	if _, err := db.ExecContext(ctx, "INSERT INTO items VALUES (?, ?)", write.key, write.body); err != nil {
		return err
	}
	_, err := db.ExecContext(ctx, "INSERT INTO log (body) VALUES (?)", write.body)
	return err
}
