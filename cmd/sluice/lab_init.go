package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/sluice-console/sluice/internal/cli"
	"github.com/sluice-console/sluice/lab"
	"github.com/sluice-console/sluice/queue/report/plan"
)

// Its flags have no variables, since SLUICE_OUT and the like are set for other commands.
type labInitCommand struct {
	Dependency string   `required:"" env:"-" placeholder:"URL" help:"What the worker calls, such as http://127.0.0.1:8000/v1."`
	Fault      string   `required:"" env:"-" placeholder:"NAME" help:"throttle, unavailable, slow, drop_reply, malformed, cut_stream, redeliver, latency, bandwidth, reset, timeout, kill or memory_pressure."`
	Boundary   string   `env:"-" placeholder:"NAME" help:"A name for that call, such as model. By default dependency."`
	Env        string   `env:"-" placeholder:"NAME" help:"The environment variable from which the worker takes the URL. By default the boundary's name, as in MODEL_URL."`
	ID         string   `env:"-" placeholder:"NAME" help:"The plan's ID. By default made from the boundary and the fault."`
	Out        string   `env:"-" default:"plan.yaml" placeholder:"FILE" help:"The plan's file, which must be new; - for standard output. By default plan.yaml."`
	Worker     []string `arg:"" help:"After --, the command that does one job, prints its result and exits."`
}

func (c labInitCommand) Run() error {
	if _, err := exec.LookPath(c.Worker[0]); err != nil && strings.Contains(c.Worker[0], " ") {
		return fmt.Errorf("there is no program %q; write the worker's command after --, with no quotes around it",
			c.Worker[0])
	}
	first, err := lab.Starter{
		Worker:     c.Worker,
		Dependency: c.Dependency,
		Fault:      plan.Response(c.Fault),
		Boundary:   c.Boundary,
		Variable:   c.Env,
		ID:         c.ID,
	}.Write()
	if err != nil {
		return err
	}
	if err := c.save(first.Source); err != nil {
		return err
	}
	for _, note := range first.Notes {
		say("%s", note)
	}
	if c.Out == "-" {
		return nil
	}
	next := []string{"sluice", "lab", "run", c.Out}
	if filepath.Dir(c.Out) != "." { // The worker's command was written for this folder, and not for the plan's.
		next = append(next, "--dir", ".")
	}
	say("Wrote %s. Read it, start the dependency, and run: %s", c.Out, cli.ShellQuote(next))
	return nil
}

func (c labInitCommand) save(source []byte) error {
	if c.Out == "-" {
		_, err := os.Stdout.Write(source)
		return err
	}
	file, err := os.OpenFile(c.Out, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s exists, and is never replaced; name another file with --out", c.Out)
	}
	if err != nil {
		return err
	}
	_, err = file.Write(source)
	return errors.Join(err, file.Close())
}
