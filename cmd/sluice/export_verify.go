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
	printResultLine(0, "ok: the chain of %s holds over %s", checked.Project, words.Count(checked.Events, "event"))
	signed := checked.Signed
	if signed.Length == 0 {
		fmt.Println("No checkpoint was given, so a log that was rewritten and rehashed, or cut short, would pass too.")
	} else {
		fmt.Printf("ok: events 1 to %d match %s\n", signed.Length, signed)
	}
	if later := checked.Events - signed.Length; signed.Length > 0 && later > 0 {
		fmt.Printf("No checkpoint covers the %s after that.\n", words.Count(later, "event"))
	}
	if c.IgnoreDescriptions {
		fmt.Println("The descriptions were not checked, so go by each event's data.")
	}
}
