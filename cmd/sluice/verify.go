package main

import (
	"context"
	"fmt"
	"os"
	"strings"

	"golang.org/x/term"

	"github.com/sluice-console/sluice/queue"
	"github.com/sluice-console/sluice/store"
)

type verifyCommand struct{ databaseFlags }

func (c verifyCommand) Run(ctx context.Context) error {
	return c.replay(ctx, (*store.Store).Verify, "ok: the chain holds over %d events, and a replay equals the tables\n")
}

type rebuildCommand struct{ databaseFlags }

func (c rebuildCommand) Run(ctx context.Context) error {
	return c.replay(ctx, (*store.Store).Rebuild, "ok: rebuilt the tables from %d events\n")
}

// replayFunc is Store.Verify or Store.Rebuild. It returns the number of events that it replayed.
type replayFunc func(*store.Store, context.Context, store.Progress) (int64, error)

func (f databaseFlags) replay(ctx context.Context, run replayFunc, success string) error {
	return f.withQueue(ctx, "", func(q *queue.Queue) error {
		progress, erase := progressBar()
		events, err := run(q.Store, ctx, progress)
		erase()
		if err != nil {
			return err
		}
		fmt.Printf(success, events)
		return nil
	})
}

// progressBar draws on a terminal, and nowhere else.
func progressBar() (progress store.Progress, erase func()) {
	const width = 30
	if !term.IsTerminal(int(os.Stderr.Fd())) {
		return nil, func() {}
	}
	progress = func(done, total int64) {
		filled := int(min(width, width*done/max(total, 1)))
		bar := strings.Repeat("#", filled) + strings.Repeat(" ", width-filled)
		fmt.Fprintf(os.Stderr, "\r[%s] %d of %d events", bar, done, total)
	}
	erase = func() { fmt.Fprint(os.Stderr, "\r\x1b[K") }
	return progress, erase
}
