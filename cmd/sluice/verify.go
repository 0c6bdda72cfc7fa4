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

func (f databaseFlags) replay(ctx context.Context, run func(*store.Store, context.Context, store.Progress) (int64, error), success string) error {
	return f.withQueue(ctx, "", func(q *queue.Queue) error {
		progress, done := progressBar()
		events, err := run(q.Store, ctx, progress)
		if done(); err == nil {
			fmt.Printf(success, events)
		}
		return err
	})
}

// progressBar draws on a terminal, and nowhere else.
func progressBar() (progress store.Progress, erase func()) {
	const width = 30
	if !term.IsTerminal(int(os.Stderr.Fd())) {
		return nil, func() {}
	}
	return func(done, total int64) {
		filled := int(min(width, width*done/max(total, 1)))
		fmt.Fprintf(os.Stderr, "\r[%s%s] %d of %d events", strings.Repeat("#", filled), strings.Repeat(" ", width-filled), done, total)
	}, func() { fmt.Fprint(os.Stderr, "\r\x1b[K") }
}
