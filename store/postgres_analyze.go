package store

import (
	"context"
	"io/fs"
	"regexp"
	"time"

	"github.com/sluice-console/sluice/migrations"
)

const (
	analyzeEvery = time.Second

	// selectGrownTables finds the tables that are over twice the size that their statistics say. A table of
	// 10,000 pages is left to autovacuum, since the plans that suit it go on suiting it.
	selectGrownTables = `SELECT relname FROM unnest(CAST(? AS text[])) name JOIN pg_class ON oid = to_regclass(name)
		WHERE relpages < 10000 AND pg_relation_size(oid) / current_setting('block_size')::int > 2 * relpages + 4`
)

// analyzeAfterCommits keeps PostgreSQL's statistics up with tables that are small and growing.
//
// A connection keeps the plan that it made for a table that was nearly empty, and such a plan may read every row.
// ANALYZE makes all connections plan again. Autovacuum would run it too, but only once a minute, and in that
// time a busy project writes enough rows to make every command slow.
func (s *Store) analyzeAfterCommits(ctx context.Context) {
	tables, err := migratedTables()
	if err != nil {
		s.log.Warn("could not list the tables to analyze", "error", err)
		return
	}
	ctx = WithCaller(ctx, "analyze")
	for {
		select {
		case <-ctx.Done():
			return
		case <-s.committed:
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(analyzeEvery):
		}
		if err := s.analyzeGrown(ctx, tables); err != nil {
			s.log.Debug("could not analyze", "error", err)
		}
	}
}

func (s *Store) analyzeGrown(ctx context.Context, tables []string) error {
	r := s.Read(ctx)
	grown, err := All(r, Column[string], selectGrownTables, tables)
	if err != nil {
		return err
	}
	for _, table := range grown {
		// It runs as a query with no rows, so that it takes a reader's connection and deadline, and delays no write.
		if err := r.Each(nil, "ANALYZE (SKIP_LOCKED) "+table); err != nil {
			return err
		}
	}
	return nil
}

var createTable = regexp.MustCompile(`(?m)^CREATE TABLE (\w+)`)

// migratedTables names Sluice's own tables. Their schema may hold other programs' too.
func migratedTables() (tables []string, err error) {
	files, err := fs.Glob(migrations.Files, "postgres/*.sql")
	if err != nil {
		return nil, err
	}
	for _, file := range files {
		text, err := fs.ReadFile(migrations.Files, file)
		if err != nil {
			return nil, err
		}
		for _, match := range createTable.FindAllSubmatch(text, -1) {
			tables = append(tables, string(match[1]))
		}
	}
	return tables, nil
}
