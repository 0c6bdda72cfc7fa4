package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/sluice-console/sluice/internal/words"
	"github.com/sluice-console/sluice/queue"
)

type auditVerifyCommand struct {
	Export string `arg:"" help:"An unfiltered export in JSON Lines; - for standard input."`
	checkpointFlags
	IgnoreDescriptions bool `help:"Do not check the descriptions, which another version of Sluice may word differently."`
}

func (c auditVerifyCommand) Run() error {
	checkpoints, err := c.checkpoints()
	if err != nil {
		return err
	}
	file := os.Stdin
	if c.Export != "-" {
		file, err = os.Open(c.Export)
		if err != nil {
			return err
		}
		defer file.Close()
	}
	checked, err := queue.ExportCheck{Checkpoints: checkpoints, IgnoreDescriptions: c.IgnoreDescriptions}.Run(file)
	if errors.Is(err, queue.ErrDescription) {
		return fmt.Errorf("%s: %w; if another version of Sluice made the export, use that one or --ignore-descriptions",
			c.Export, err)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", c.Export, err)
	}
	c.report(checked)
	return nil
}

// report says what was proved, and what was not.
func (c auditVerifyCommand) report(checked queue.CheckedExport) {
	events := words.Count(checked.Events, "event")
	if checked.Stubs == 0 {
		printResultLine(0, "ok: the chain of %s holds over %s", checked.Project, events)
	} else {
		printResultLine(0, "ok: the chain of %s holds over %s, apart from %s", checked.Project, events,
			words.Count(checked.Stubs, "stub"))
		fmt.Println("A stub stands for a private event, and the chain cannot be followed through it.")
		fmt.Println("To check every event, ask an admin or an auditor for their export.")
	}
	signed := checked.Signed
	switch {
	case signed.Length == 0:
		fmt.Println("No checkpoint was given, so a log that was rewritten with new hashes, or cut short, would pass too.")
	case checked.Stubs > 0:
		fmt.Printf("ok: the hash of event %d matches %s\n", signed.Length, signed)
		fmt.Printf("That proves nothing of the events before a stub. The last stub is event %d.\n", checked.LastStub)
	default:
		fmt.Printf("ok: events 1 to %d match %s\n", signed.Length, signed)
	}
	if later := checked.Events - signed.Length; signed.Length > 0 && later > 0 {
		fmt.Printf("No checkpoint covers the %s after that.\n", words.Count(later, "event"))
	}
	if c.IgnoreDescriptions {
		fmt.Println("The descriptions were not checked, so go by each event's data.")
	}
}
