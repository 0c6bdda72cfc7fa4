package main

import (
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"golang.org/x/term"

	"github.com/sluice-console/sluice/queue"
	"github.com/sluice-console/sluice/queue/checkpoint"
	"github.com/sluice-console/sluice/store"
)

type verifyCommand struct {
	databaseFlags
	checkpointFlags
}

func (c verifyCommand) Run(ctx context.Context) error {
	checkpoints, err := c.checkpoints()
	if err != nil {
		return err
	}
	return c.withQueue(ctx, "", func(q *queue.Queue) error {
		// This is quick, and a replay could stumble over a rewritten log without naming the cause.
		if err := q.MatchCheckpoints(ctx, checkpoints); err != nil {
			return err
		}
		events, err := withProgress(ctx, q.Store.Verify)
		if err != nil {
			return err
		}
		fmt.Printf("ok: the chain holds over %d events, and a replay equals the tables\n", events)
		printCovered(checkpoints)
		warnIfEmpty(events)
		return nil
	})
}

// warnIfEmpty keeps a success from misleading: a mistyped --data opens a new database, which has nothing wrong with it.
func warnIfEmpty(events int64) {
	if events == 0 {
		say("This database is empty. If you meant another, name it with --data or --database.")
	}
}

// printCovered says how far the checkpoints reach in each log.
func printCovered(checkpoints []checkpoint.Checkpoint) {
	furthest := map[string]checkpoint.Checkpoint{}
	for _, c := range checkpoints {
		if c.Length > furthest[c.Project].Length {
			furthest[c.Project] = c
		}
	}
	for _, project := range slices.Sorted(maps.Keys(furthest)) {
		fmt.Printf("ok: events 1 to %d of %s match %s\n", furthest[project].Length, project, furthest[project])
	}
	if len(checkpoints) > 0 {
		fmt.Println("No checkpoint covers later events, or other logs.")
	}
}

type rebuildCommand struct{ databaseFlags }

func (c rebuildCommand) Run(ctx context.Context) error {
	return c.withQueue(ctx, "", func(q *queue.Queue) error {
		events, err := withProgress(ctx, q.Store.Rebuild)
		if err != nil {
			return err
		}
		fmt.Printf("ok: rebuilt the tables from %d events\n", events)
		warnIfEmpty(events)
		return nil
	})
}

// withProgress runs Store.Verify or Store.Rebuild, and returns the number of events that it replayed.
func withProgress(ctx context.Context, replay func(context.Context, store.Progress) (int64, error)) (int64, error) {
	progress, erase := progressBar()
	defer erase()
	return replay(ctx, progress)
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
