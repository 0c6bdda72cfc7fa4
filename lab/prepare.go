package lab

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	mathrand "math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/sluice-console/sluice/internal/build"
	"github.com/sluice-console/sluice/lab/internal/packet"
	"github.com/sluice-console/sluice/lab/internal/proc"
	"github.com/sluice-console/sluice/queue/report"
	"github.com/sluice-console/sluice/queue/report/plan"
)

// prepare makes every check that needs no running process, and then claims the experiment's lease and folders.
func prepare(ctx context.Context, options Options) (*experiment, error) {
	if proc.Supported != nil {
		return nil, proc.Supported
	}
	source, p, err := options.readPlan()
	if err != nil {
		return nil, err
	}
	stamp := time.Now().UTC().Format("20060102-150405")
	id := fmt.Sprintf("%.40s-%s-%s", p.ID, stamp, strings.ToLower(rand.Text()[:6]))
	if err := options.fillIn(id); err != nil {
		return nil, err
	}
	x := newExperiment(id, options)
	x.adopt(p, source)
	err = inOrder(
		func() error { return x.bindVariables(ctx) },
		x.checkPlan,
		x.beginReport,
		func() error { return x.checkIdentities(ctx) },
		x.takeLease,
		x.loadKey,
		func() error { return packet.Claim(options.Out, source) },
		x.createState,
	)
	if err != nil {
		x.close()
		return nil, err
	}
	x.say("experiment %s, plan %s, seed %d", id, p.Digest(), x.report.Seed)
	return x, nil
}

// inOrder takes steps until one fails.
func inOrder(steps ...func() error) error {
	for _, step := range steps {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

func (o *Options) readPlan() (source []byte, p *plan.Plan, err error) {
	source = o.Plan
	if o.PlanFile != "" {
		source, err = readAtMost(o.PlanFile, plan.MaxSize+1)
		if err != nil {
			return nil, nil, err
		}
	}
	p, err = plan.Parse(source)
	if err != nil {
		return nil, nil, invalidPlan(cmp.Or(o.PlanFile, "the plan"), source, err)
	}
	if p.Lab == nil {
		return nil, nil, errors.New("the plan has no lab section, so nothing says how to run it")
	}
	return source, p, nil
}

// invalidPlanError words every problem with a plan's file, and wraps the one that Parse gave.
type invalidPlanError struct {
	message string
	first   error
}

func (e invalidPlanError) Error() string { return e.message }
func (e invalidPlanError) Unwrap() error { return e.first }

func invalidPlan(name string, source []byte, first error) error {
	var lines []string
	for _, problem := range plan.Problems(source) {
		lines = append(lines, name+": "+problem.Detail)
	}
	return invalidPlanError{strings.Join(lines, "\n"), first}
}

func readAtMost(path string, limit int64) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, limit))
}

// fillIn sets the defaults, and makes the folders absolute, since a recovery may start elsewhere.
func (o *Options) fillIn(id string) (err error) {
	o.Dir = cmp.Or(o.Dir, filepath.Dir(o.PlanFile))
	o.Out = cmp.Or(o.Out, filepath.Join("lab-out", id))
	o.Progress = cmp.Or(o.Progress, io.Discard)
	o.Seed = cmp.Or(o.Seed, new(mathrand.Int64N(1<<31)))
	if o.State == "" {
		o.State, err = DefaultState()
		if err != nil {
			return err
		}
	}
	for _, folder := range []*string{&o.Dir, &o.Out, &o.State} {
		*folder, err = filepath.Abs(*folder)
		if err != nil {
			return err
		}
	}
	return nil
}

func (x *experiment) beginReport() (err error) {
	o, lab := x.options, x.plan.Lab
	r := &report.Report{
		ID:              x.id,
		Basis:           cmp.Or(o.Basis, report.Runtime),
		Release:         o.Release,
		Author:          o.Author,
		Seed:            *o.Seed,
		Injector:        report.Injector{Name: "sluice-lab", Version: cmp.Or(o.Version, buildVersion())},
		FixtureRevision: lab.FixtureRevision,
		StartedAt:       x.began.UTC(),
		Completion:      report.Partial,
		StopReason:      runnerLost,
	}
	r.Bind(x.plan)
	x.report = r
	r.WorkerDigest, err = x.digestOf(lab.Worker.Process)
	if err != nil {
		return fmt.Errorf("lab.worker: %w", err)
	}
	var services []plan.Process
	for _, service := range lab.Services {
		services = append(services, service.Process)
	}
	fixture, err := x.digestOf(services...)
	if err != nil {
		return fmt.Errorf("lab.services: %w", err)
	}
	if len(services) > 0 {
		r.FixtureRevision = cmp.Or(r.FixtureRevision, fixture)
	}
	return r.Validate()
}

func buildVersion() string {
	if version := build.Read().Version; plan.IsCode(version) {
		return version
	}
	return "devel"
}
