package main

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"strings"

	"github.com/sluice-console/sluice/client"
	"github.com/sluice-console/sluice/internal/cli"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/policy/account"
	"github.com/sluice-console/sluice/queue"
	"github.com/sluice-console/sluice/store"
)

// databaseFlags are for commands that open the database themselves, with or without a server running.
type databaseFlags struct {
	Data     string `default:"./sluice-data" placeholder:"DIR" help:"The folder of the SQLite database, created if it is new."`
	Database string `placeholder:"postgres://…" help:"Use PostgreSQL instead."`

	// connections is set by serve. Other commands use few, and leave it at the default.
	connections int
}

func (f databaseFlags) options() (store.Options, error) {
	isPostgres := strings.HasPrefix(f.Database, "postgres://") || strings.HasPrefix(f.Database, "postgresql://")
	if f.Database != "" && !isPostgres {
		return store.Options{}, errors.New("--database must be a postgres:// URL; for SQLite, give a folder to --data")
	}
	return store.Options{Dir: f.Data, PostgresURL: f.Database, Connections: f.connections, Logger: slog.Default()}, nil
}

// withQueue opens the database for as long as use runs.
func (f databaseFlags) withQueue(ctx context.Context, publicURL string, use func(*queue.Queue) error) error {
	options, err := f.options()
	if err != nil {
		return err
	}
	st, err := store.Open(ctx, options)
	if err != nil {
		return err
	}
	err = use(queue.New(st, publicURL))
	return errors.Join(err, st.Close())
}

// projectFlags are for commands that administer one project.
type projectFlags struct {
	databaseFlags
	Project string `default:"default" help:"The project."`
}

// administer opens the database for as long as use runs, and gives it the project's local administrator.
func (f projectFlags) administer(ctx context.Context, use func(*queue.Queue, policy.Actor) error) error {
	if _, err := os.Stat(f.Data); f.Database == "" && errors.Is(err, os.ErrNotExist) {
		say("Creating a new database in %s. If you meant one that exists, name its folder with --data.", f.Data)
	}
	return f.withQueue(ctx, "", func(q *queue.Queue) error {
		actor, err := account.Refresh(q.Store.Read(ctx), policy.LocalActor(f.Project), q.Store.Now())
		if err != nil {
			return err
		}
		return use(q, actor)
	})
}

// serverFlags are for commands that talk to a running server.
type serverFlags struct {
	URL   string `default:"http://127.0.0.1:8080" help:"Where Sluice is served."`
	Token string `help:"An API token. Prefer the variable: other users can see flags."`
}

func (f serverFlags) client(options ...client.Option) (*client.Client, error) {
	if f.Token == "" {
		return nil, errors.New("set SLUICE_TOKEN to a token from the console's settings, or from sluice token create")
	}
	options = append([]client.Option{client.WithPatience(cli.Patience)}, options...)
	return client.New(f.URL, f.Token, options...), nil
}
