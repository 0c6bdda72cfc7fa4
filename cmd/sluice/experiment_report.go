package main

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/sluice-console/sluice/client"
	"github.com/sluice-console/sluice/internal/cli"
	"github.com/sluice-console/sluice/internal/exactjson"
	"github.com/sluice-console/sluice/internal/words"
	"github.com/sluice-console/sluice/queue/experiment"
	"github.com/sluice-console/sluice/queue/report"
	"github.com/sluice-console/sluice/queue/report/dsse"
	"github.com/sluice-console/sluice/queue/report/plan"
)

type reportCommand struct {
	Send   reportSendCommand   `cmd:"" help:"Send reports, Chaos Toolkit journals or Litmus results. It exits 0 if all were taken, whatever their verdicts."`
	Sign   reportSignCommand   `cmd:"" help:"Print a report as a signed file, with no server."`
	Verify reportVerifyCommand `cmd:"" help:"Check a report's signature and compute its verdicts. It exits 0 only if a trusted key signed it."`

	Withdraw reportWithdrawCommand `cmd:"" help:"Ask a second reviewer to withdraw an unsigned report."`
	AskAgain reportAskAgainCommand `cmd:"" help:"Ask again for a sign-off that was rejected."`
}

// reportLabels are flags that supply what a report's file leaves out.
type reportLabels struct {
	Release string `help:"The release that it speaks for, if it names none."`
	Plan    string `placeholder:"FILE" help:"For another tool's file: the plan that it followed."`
}

// reportPreparer labels and signs files before they leave this machine.
type reportPreparer struct {
	release string
	plan    *plan.Plan
	key     *dsse.PrivateKey
}

func (l reportLabels) preparer(keyFile string) (p reportPreparer, err error) {
	p.release = l.Release
	if l.Plan != "" {
		p.plan, err = readPlanFile(l.Plan)
		if err != nil {
			return p, err
		}
	}
	if keyFile != "" {
		key, err := readKeyFile(keyFile, dsse.ParsePrivateKey)
		if err != nil {
			return p, err
		}
		p.key = &key
	}
	return p, nil
}

// prepare returns the bytes to send. Another tool's file is reduced to the allowed fields on this machine, so that
// the secrets in a journal are never sent.
func (p reportPreparer) prepare(name string) ([]byte, error) {
	document, err := readReportFile(name)
	if err != nil {
		return nil, err
	}
	if err := p.label(&document); err != nil {
		return nil, err
	}
	switch {
	case p.key != nil:
		return document.Report.Sign(*p.key).JSON(), nil
	case document.Envelope != nil:
		return document.Envelope.JSON(), nil
	default:
		return exactjson.Marshal(document.Report)
	}
}

func (p reportPreparer) label(document *report.Document) error {
	if document.Envelope != nil && p.key != nil {
		// The old signature must hold, or a new one would vouch for a change that was made in between.
		if _, err := document.Envelope.Verify(p.key.Public()); err != nil {
			return errors.New("it has a signature that does not match this key: " +
				"it was changed after signing, or another key signed it")
		}
		document.Envelope = nil
	}
	if r := document.Report; p.plan != nil && r.Plan.Digest != p.plan.Digest() {
		if r.Plan.Digest != "" || document.Envelope != nil {
			return errors.New("--plan is only for a file that is unsigned and names no revision of a plan")
		}
		r.Bind(p.plan)
	}
	return experiment.NameRelease(*document, p.release)
}

func readReportFile(name string) (report.Document, error) {
	file, err := cli.ReadInput(name, report.MaxSize)
	if err != nil {
		return report.Document{}, err
	}
	return experiment.ReadReport(file)
}

type reportSendCommand struct {
	Files []string `arg:"" name:"file" help:"In any of the formats; - for standard input."`
	Sign  string   `placeholder:"KEY" help:"The file of a private key to sign with."`
	JSON  bool     `help:"Print JSON."`
	reportLabels
	serverFlags
}

func (c reportSendCommand) Run(ctx context.Context) error {
	sluice, err := c.client()
	if err != nil {
		return err
	}
	preparer, err := c.preparer(c.Sign)
	if err != nil {
		return err
	}
	return sendEach(c.Files, c.JSON, func(name string) (client.Report, error) {
		file, err := preparer.prepare(name)
		if err != nil {
			return client.Report{}, err
		}
		return sluice.SendReport(ctx, file, "")
	}, printSentReport)
}

func printSentReport(name string, r client.Report) {
	printResultLine(0, "%s: %s (containment %s, recovery %s, cleanup %s; activation %s): %s",
		name, r.Verdict, r.Containment, r.Recovery, r.Cleanup, r.Activation, r.URL)
	if r.PassedByJudgement > 0 {
		printResultLine(1, "%s passed by judgement.", words.Count(r.PassedByJudgement, "point"))
	}
	if r.Qualifying {
		printResultLine(1, "It qualifies.")
		return
	}
	printResultLine(1, "It does not qualify:")
	for _, reason := range r.Reasons {
		printResultLine(2, "%s", reason)
	}
}

type reportSignCommand struct {
	File string `arg:"" help:"In any of the formats; - for standard input."`
	Sign string `required:"" placeholder:"KEY" help:"The file of a private key to sign with."`
	reportLabels
}

func (c reportSignCommand) Run() error {
	preparer, err := c.preparer(c.Sign)
	if err != nil {
		return err
	}
	signed, err := preparer.prepare(c.File)
	if err != nil {
		return fmt.Errorf("%s: %w", c.File, err)
	}
	_, err = os.Stdout.Write(signed)
	return err
}
