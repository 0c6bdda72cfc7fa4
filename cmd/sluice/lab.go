package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/sluice-console/sluice/lab"
	"github.com/sluice-console/sluice/lab/catalogue"
	"github.com/sluice-console/sluice/queue/report"
	"github.com/sluice-console/sluice/queue/report/dsse"
	"github.com/sluice-console/sluice/views"
)

type labCommands struct {
	Lab labCommand `cmd:"" group:"Experiments" help:"Run fault experiments, from the catalogue or on your own workflow."`
}

type labCommand struct {
	Init    labInitCommand    `cmd:"" help:"Write a first plan for your own worker, one dependency and one fault."`
	List    labListCommand    `cmd:"" help:"List the experiments that run with no set-up."`
	Run     labRunCommand     `cmd:"" help:"Run an experiment. It exits 0 on pass, 1 on fail, 2 on inconclusive, and 3 if it refused to start."`
	Recover labRecoverCommand `cmd:"" help:"Finish an experiment's rollback. It exits 0 if nothing remains, 1 if something does, and 3 if it refused to start."`
	Sample  labSampleCommand  `cmd:"" hidden:"" help:"Be one of the catalogue's processes."`
}

type labListCommand struct{ listing }

func (c labListCommand) Run() error {
	type item struct {
		catalogue.Entry
		Title string `json:"title"`
	}
	var items []item
	rows := [][]string{{"NAME", "SHOWS THAT"}}
	for _, entry := range catalogue.Entries() {
		title, err := entry.Title()
		if err != nil {
			return err
		}
		items = append(items, item{entry, title})
		rows = append(rows, []string{entry.Name, title})
	}
	return c.print(items, rows)
}

// labFlags are for the commands that may write a report.
type labFlags struct {
	State string `placeholder:"DIR" help:"Where journals, leases and logs are kept. By default sluice/lab in your state folder."`
	Sign  string `placeholder:"KEY" help:"The file of a private key to sign with. By default the lab's own."`
	Send  bool   `help:"Send the report to the console."`
	serverFlags
}

func (f labFlags) options() (lab.Options, error) {
	options := lab.Options{State: f.State, Progress: labProgress{}}
	if f.Sign != "" {
		key, err := readKeyFile(f.Sign, dsse.ParsePrivateKey)
		if err != nil {
			return options, err
		}
		options.Key = &key
	}
	if !f.Send {
		return options, nil
	}
	console, err := f.client()
	if err != nil {
		return options, err
	}
	options.Send = func(ctx context.Context, signed []byte) (string, error) {
		sent, err := console.SendReport(ctx, signed, "")
		return sent.URL, err
	}
	return options, nil
}

// labProgress passes on the lab's lines, which may quote what a plan's programs wrote.
type labProgress struct{}

func (labProgress) Write(line []byte) (int, error) {
	say("%s", strings.TrimSuffix(string(line), "\n"))
	return len(line), nil
}

// labExit says what went wrong, if anything did, and ends with the lab's own code.
func labExit(code int, err error) error {
	if err != nil {
		say("sluice: %s", strings.TrimPrefix(err.Error(), "sluice: "))
	}
	return exitCode(code)
}

type labRunCommand struct {
	Experiment  string `arg:"" name:"name|plan" help:"A name from sluice lab list, or a plan's file."`
	Out         string `placeholder:"DIR" help:"The output folder. By default lab-out/ID."`
	Unprotected bool   `help:"For the catalogue: turn the workflow's protection off, to see the experiment fail."`
	Seed        *int64 `placeholder:"N" help:"Repeat an earlier run's random choices."`
	Dir         string `placeholder:"DIR" help:"Where the plan's commands run. By default its own folder."`
	Environment string `placeholder:"NAME" help:"Refuse a plan that is for any other environment."`
	Release     string `help:"The release that the report speaks for."`
	Author      string `placeholder:"NAME" help:"Who ran it, and so cannot sign it off."`
	JSON        bool   `help:"Print JSON."`
	labFlags
}

func (c labRunCommand) Run(ctx context.Context) error {
	options, err := c.runOptions()
	if err != nil {
		return labExit(lab.ExitRefused, err)
	}
	result, err := lab.Run(ctx, options)
	if result != nil {
		err = errors.Join(err, c.print(result))
	}
	return labExit(lab.ExitCode(result, err), err)
}

func (c labRunCommand) runOptions() (lab.Options, error) {
	options, err := c.options()
	if err != nil {
		return options, err
	}
	options.Out = c.Out
	options.Seed = c.Seed
	options.Dir = c.Dir
	options.Environment = c.Environment
	options.Release = c.Release
	options.Author = c.Author
	if entry, listed := catalogue.Find(c.Experiment); listed {
		return labEntryOptions(entry, options, c.Unprotected)
	}
	if _, err := os.Stat(c.Experiment); errors.Is(err, fs.ErrNotExist) {
		return options, fmt.Errorf("%s is neither a file nor in the catalogue; see sluice lab list", c.Experiment)
	}
	if c.Unprotected {
		return options, errors.New("--unprotected is only for the catalogue: " +
			"the lab cannot turn off your own workflow's protection")
	}
	options.PlanFile = c.Experiment
	if c.Token == "" {
		return options, nil
	}
	console, err := c.client()
	if err != nil {
		return options, err
	}
	options.Approved = console.PlanApproved
	return options, nil
}

// labEntryOptions completes the options for an entry of the catalogue. It drops the release: SLUICE_RELEASE may be
// set for a whole job, and a sample says nothing about that release.
func labEntryOptions(entry catalogue.Entry, options lab.Options, unprotected bool) (lab.Options, error) {
	program, err := os.Executable()
	if err != nil {
		return options, err
	}
	options.Release = ""
	return entry.Options(options, program, unprotected)
}

// labOutcome is what lab run prints as JSON.
type labOutcome struct {
	ID   string `json:"id"`
	Seed int64  `json:"seed"`
	Out  string `json:"out"`
	URL  string `json:"url,omitempty"`
	report.Assessment
	Warnings []string `json:"warnings,omitempty"`
}

func (c labRunCommand) print(result *lab.Result) error {
	if c.JSON {
		return printJSON(labOutcome{
			ID:         result.ID,
			Seed:       result.Report.Seed,
			Out:        result.Out,
			URL:        result.URL,
			Assessment: result.Assessment,
			Warnings:   result.Warnings(),
		})
	}
	_, err := fmt.Print("\n" + views.Visible(result.Summary()))
	return err
}

type labRecoverCommand struct {
	ID string `arg:"" name:"run" help:"The experiment's ID, which lab run prints as it starts."`
	labFlags
}

func (c labRecoverCommand) Run(ctx context.Context) error {
	options, err := c.options()
	if err != nil {
		return labExit(lab.ExitRefused, err)
	}
	recovery, err := lab.Recover(ctx, c.ID, options)
	if recovery != nil {
		fmt.Print(views.Visible(recovery.Summary()))
	}
	return labExit(recovery.ExitCode(), err)
}
