package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/sluice-console/sluice/queue"
	"github.com/sluice-console/sluice/store"
)

type backupCommand struct {
	databaseFlags
	listing
	File       string `arg:"" help:"The file to write. It may replace an earlier backup, and nothing else."`
	SkipVerify bool   `help:"Do not replay the backup to check it. This is faster, and can save data that does not verify."`
}

func (c backupCommand) Run(ctx context.Context) error {
	return c.withQueue(ctx, "", func(q *queue.Queue) error {
		events, err := store.CountEvents(q.Store.Read(ctx))
		if err != nil {
			return err
		}
		// A mistyped --data opens a new database, and its backup must not push out a real one.
		if events == 0 && hasContent(c.File) {
			return fmt.Errorf("the database is empty, so %s was left alone; check --data or --database", c.File)
		}
		warnIfEmpty(events)
		made, err := q.Store.Backup(ctx, c.File, !c.SkipVerify)
		switch {
		case errors.Is(err, store.ErrDamaged):
			return fmt.Errorf("%w; no backup was written, and --skip-verify writes one all the same", err)
		case err != nil:
			return err
		case c.JSON:
			return printJSON(made)
		}
		fmt.Printf("ok: %s holds %d events, as of %s\n", c.File, made.Events, made.MadeAt.Format(time.RFC3339))
		return nil
	})
}

func hasContent(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular() && info.Size() > 0
}

type restoreCommand struct {
	databaseFlags
	listing
	File             string `arg:"" help:"A file that sluice backup wrote, from either kind of database."`
	KeepReplaced     string `xor:"replaced" placeholder:"FILE" help:"Where to back up the data that is replaced. By default a new file in the data folder, or with PostgreSQL beside the backup."`
	DiscardReplaced  bool   `xor:"replaced" help:"Keep no backup of the data that is replaced."`
	AcceptLostEvents bool   `help:"Restore a backup whose log has lost its end, forgetting what the lost events did."`
}

func (c restoreCommand) Run(ctx context.Context) error {
	target, err := c.options()
	if err != nil {
		return err
	}
	keep, err := c.keepAt()
	if err != nil {
		return err
	}
	restore := queue.Restore{File: c.File, Target: target, KeepReplaced: keep, AcceptLostEvents: c.AcceptLostEvents}
	done, err := restore.Run(ctx)
	if done.Replaced != "" {
		say("The data that was there before is kept in %s", done.Replaced)
	}
	switch {
	case err != nil:
		return fmt.Errorf("nothing was restored: %w", err)
	case c.JSON:
		return printJSON(done)
	}
	explainRestore(done)
	fmt.Printf("ok: restored %d events, as of %s\n", done.Backup.Events, done.Backup.MadeAt.Format(time.RFC3339))
	return nil
}

// keepAt returns the file in which to back up the data that is replaced, or "" to keep none.
func (c restoreCommand) keepAt() (string, error) {
	switch {
	case c.KeepReplaced != "" && hasContent(c.KeepReplaced):
		return "", fmt.Errorf("%s exists; give --keep-replaced a new name", c.KeepReplaced)
	case c.KeepReplaced != "" || c.DiscardReplaced:
		return c.KeepReplaced, nil
	}
	folder := c.Data
	if c.Database != "" {
		folder = filepath.Dir(c.File)
	}
	return filepath.Join(folder, "replaced-"+time.Now().UTC().Format("20060102T150405.000Z")+".backup"), nil
}

func explainRestore(done queue.Restoration) {
	const mostShown = 20
	for _, p := range done.Projects {
		say("Project %s is halted. Approvals lapsed: %d. Running actions now unknown: %d.",
			p.Project, p.ApprovalsLapsed, p.UnknownOutcomes)
		if len(p.Forgotten) > 0 {
			say("  Actions that went ahead after the backup, and could be repeated once the halt is lifted: %d",
				len(p.Forgotten))
		}
		for _, a := range p.Forgotten[:min(len(p.Forgotten), mostShown)] {
			say("    %s (%s, %s)", a.Key, a.Name, a.State)
		}
	}
	for _, repeated := range done.Repeated {
		say("Done again, as after the backup: %s", repeated)
	}
	for _, id := range done.StillToErase {
		say("Review %s was erased after the backup, but in it is not yet settled. Settle it, then erase it again.", id)
	}
	say("Everyone is signed out. Check tokens, people and what agents did since the backup, then lift each halt.")
}

type copyCommand struct {
	Data string `default:"./sluice-data" placeholder:"DIR" help:"The folder of the SQLite database to copy."`
	To   string `required:"" placeholder:"postgres://…" help:"The empty database to copy into, created if it is new."`
}

func (c copyCommand) Run(ctx context.Context) error {
	destination, err := databaseFlags{Database: c.To}.options()
	if err != nil || c.To == "" {
		return errors.New("--to must be a postgres:// URL")
	}
	if _, err := os.Stat(c.Data); err != nil {
		return fmt.Errorf("%w; give --data the folder to copy", err)
	}
	return databaseFlags{Data: c.Data}.withQueue(ctx, "", func(q *queue.Queue) error {
		events, err := q.CopyTo(ctx, destination)
		if err != nil {
			return err
		}
		say("Serve with --database from now on. Never serve %s again: it will not know what the copy has let through.",
			c.Data)
		fmt.Printf("ok: copied %d events; every row reads back the same, and the copy verifies\n", events)
		return nil
	})
}
