package main

import (
	"context"
	"os"
	"time"

	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue"
	"github.com/sluice-console/sluice/store"
)

type auditCommand struct {
	Export     auditExportCommand     `cmd:"" help:"Write a project's log to stdout, oldest first."`
	Verify     auditVerifyCommand     `cmd:"" help:"Check an export's chain, and that it matches checkpoints. It needs no database."`
	Checkpoint auditCheckpointCommand `cmd:"" help:"Print signed checkpoints of a project's log and of the accounts log."`
	Keygen     auditKeygenCommand     `cmd:"" help:"Make a key for checkpoints in FILE, and its public half in FILE.pub."`
}

type auditExportCommand struct {
	projectFlags
	Format  queue.ExportFormat `default:"jsonl" enum:"jsonl,csv" help:"jsonl or csv."`
	Log     string             `default:"project" enum:"project,accounts" help:"project, or accounts for the people, tokens and sign-ins of every project."`
	Type    string             `placeholder:"PREFIX" help:"Only types that start with this, such as action."`
	Actor   string             `placeholder:"NAME" help:"Only what this person or token did."`
	Subject string             `placeholder:"ID" help:"Only events about this ID, or about the review or action with this key."`
	From    time.Time          `format:"2006-01-02" placeholder:"DATE" help:"The first day, in UTC, such as 2027-01-05."`
	To      time.Time          `format:"2006-01-02" placeholder:"DATE" help:"The last day, which is included."`
}

func (c auditExportCommand) Run(ctx context.Context) error {
	search := store.Search{TypePrefix: c.Type, ActorName: c.Actor, Subject: c.Subject, From: c.From}
	if !c.To.IsZero() {
		search.Until = c.To.AddDate(0, 0, 1)
	}
	return c.administer(ctx, func(q *queue.Queue, admin policy.Actor) error {
		write, err := q.ExportLog(ctx, admin, queue.Export{Search: search, Accounts: c.Log == "accounts", Format: c.Format})
		if err != nil {
			return err
		}
		return write(os.Stdout)
	})
}
