package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"

	"github.com/jackc/pgx/v5"
)

func (b *bench) postgres() error {
	if b.Postgres == "" {
		mention("PostgreSQL", "not measured: give --postgres URL")
		return nil
	}
	database, err := b.scratchDatabase()
	if err != nil {
		return err
	}
	s, err := b.newSluice("--database", database)
	if err != nil {
		return err
	}
	replica, err := b.serve(s.database)
	if err != nil {
		return err
	}
	inProjects, err := b.acrossProjects(s, 8)
	if err != nil {
		return err
	}
	if err := s.fill(small, submitAs(s.agent)); err != nil {
		return err
	}
	one := []server{s.server}
	two := []server{s.server, replica}
	rates, err := b.rates(load{submitAs(s.agent), one}, load{submitAs(s.agent), two}, load{inProjects, one})
	if err != nil {
		return err
	}
	report("PostgreSQL, one project", fmt.Sprintf("%.0f submissions/s", rates[0]), "at least 1,000", rates[0] >= 1000)
	mention("PostgreSQL, two replicas", "%.0f submissions/s", rates[1])
	mention("PostgreSQL, eight projects", "%.0f submissions/s", rates[2])
	return nil
}

// scratchDatabase names a database for sluice to create, and drops it when the part ends.
func (b *bench) scratchDatabase() (string, error) {
	address, err := url.Parse(b.Postgres)
	if err != nil || (address.Hostname() != "localhost" && !net.ParseIP(address.Hostname()).IsLoopback()) {
		return "", errors.New("--postgres must be the URL of a server on loopback")
	}
	admin, err := pgx.Connect(b.ctx, b.Postgres)
	if err != nil {
		return "", err
	}
	name := fmt.Sprint("sluice_bench_", os.Getpid())
	ctx := context.WithoutCancel(b.ctx)
	b.cleanUp = append(b.cleanUp, func() {
		defer admin.Close(ctx)
		if _, err := admin.Exec(ctx, "DROP DATABASE IF EXISTS "+name); err != nil {
			mention("PostgreSQL", "could not drop %s: %v", name, err)
		}
	})
	var durable bool
	const isDurable = "SELECT current_setting('fsync') = 'on' AND current_setting('synchronous_commit') <> 'off'"
	if err := admin.QueryRow(ctx, isDurable).Scan(&durable); err != nil {
		return "", err
	}
	if !durable {
		return "", errors.New("that PostgreSQL does not sync its commits, so its figures would mean nothing")
	}
	address.Path = "/" + name
	return address.String(), nil
}

func (b *bench) acrossProjects(s sluice, count int) (work, error) {
	each := make([]work, count)
	for i := range each {
		project := fmt.Sprint("p", i)
		if _, err := b.admin(s.database, "project", "add", project); err != nil {
			return nil, err
		}
		token, err := b.admin(s.database, "token", "create", "agent", "--role", "agent", "--project", project)
		if err != nil {
			return nil, err
		}
		each[i] = submitAs(bearer(token))
	}
	return func(c conn, n int64) error { return each[n%int64(count)](c, n) }, nil
}
