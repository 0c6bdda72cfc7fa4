// Package lab runs a plan's fault experiment on real processes, puts everything back,
// and writes signed evidence. Run does that; Recover finishes a rollback that a runner could not.
package lab

import (
	"context"
	"errors"
	"io"

	"github.com/sluice-console/sluice/queue/report"
	"github.com/sluice-console/sluice/queue/report/dsse"
	"github.com/sluice-console/sluice/queue/report/plan"
)

// The exit codes of the lab's commands.
const (
	ExitPass         = 0
	ExitFail         = 1
	ExitInconclusive = 2
	ExitRefused      = 3
)

// Options say what to run and where its results go. Only PlanFile, or else Plan, is required.
type Options struct {
	PlanFile  string            // read again before each change, which is refused if its digest has moved
	Plan      []byte            // a plan's text, in place of a file
	Dir       string            // where commands run; the plan's folder if empty
	Variables map[string]string // values for ${var.NAME}
	Seed      *int64            // drawn at random if nil
	// OwnFixture says that the plan's services are all there is of its fixture, so no lease is needed.
	OwnFixture bool

	Environment string       // if set, a plan for any other environment is refused
	Basis       report.Basis // what the worker is; report.Runtime if empty
	Release     string       // the release that the evidence speaks for
	Author      string
	Version     string // Sluice's own; read from the build if empty

	Out      string           // the output folder; lab-out/ID if empty
	State    string           // where journals, leases and logs are kept; DefaultState if empty
	Key      *dsse.PrivateKey // signs the report; if nil, a key that is made once and kept in State
	Rerun    []string         // the arguments of lab run that repeat a built-in plan, for regression_tests/run.sh
	Progress io.Writer        // gets a line for each step

	// Approved, if set, is asked before each change whether this revision of the plan is approved.
	Approved func(ctx context.Context, planID, digest string) (bool, error)
	// Send, if set, is given the signed report, and returns the address of its page.
	Send func(ctx context.Context, signedReport []byte) (url string, err error)
}

// Result is an experiment that started, whatever came of it.
type Result struct {
	ID         string // what Recover takes
	Report     *report.Report
	Assessment report.Assessment
	Out        string // the output folder
	Logs       string // the folder with the processes' own output, which is not redacted
	URL        string // the report's page, if it was sent

	plan *plan.Plan
}

// Run carries out a plan. Cancelling ctx stops the experiment, but never its rollback.
// With no result, the error says why it refused to start. With a result, an error
// says that the output could not be written or sent.
func Run(ctx context.Context, options Options) (*Result, error) {
	x, err := prepare(ctx, options)
	if err != nil {
		return nil, err
	}
	defer x.close()
	if err := x.open(ctx); err != nil {
		return nil, errors.Join(err, x.abandon(ctx))
	}
	x.conclude(x.execute(ctx))
	x.rollBack(ctx)
	return x.publish(ctx)
}

// ExitCode maps what Run returned to an exit code. A pass whose evidence went nowhere is inconclusive.
func ExitCode(result *Result, err error) int {
	switch {
	case result == nil:
		return ExitRefused
	case result.Assessment.Verdict == report.Fail:
		return ExitFail
	case result.Assessment.Verdict == report.Pass && err == nil:
		return ExitPass
	default:
		return ExitInconclusive
	}
}
