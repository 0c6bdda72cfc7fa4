package lab

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/sluice-console/sluice/internal/ids"
	"github.com/sluice-console/sluice/lab/internal/httpfault"
	"github.com/sluice-console/sluice/lab/internal/journal"
	"github.com/sluice-console/sluice/lab/internal/packet"
	"github.com/sluice-console/sluice/lab/internal/probe"
	"github.com/sluice-console/sluice/queue/report"
	"github.com/sluice-console/sluice/queue/report/plan"
)

// experiment is one execution of a plan, or the recovery of one.
type experiment struct {
	id      string
	options Options
	plan    *plan.Plan
	source  []byte
	began   time.Time

	variables  *probe.Variables
	references []string // the variables that the plan uses
	salt       string   // keeps a redacted value from being guessed
	digests    digester
	journal    *journal.Journal
	closers    []io.Closer
	ports      []io.Closer // listeners that keep ${port.NAME} free

	http  map[string]*httpfault.Proxy
	tcp   map[string]*tcpProxy
	stale httpfault.Memory

	// servicesUp is set once the environment can be asked its name.
	servicesUp bool

	mu      sync.Mutex // guards what follows, and the progress writer
	report  *report.Report
	traces  map[string]*packet.Trace
	endings map[string]ending // by run
	current *trial
	calls   int
	// inProcess has the means of undoing those changes that only this process can undo.
	inProcess map[string]func(context.Context) error
	halt      context.CancelCauseFunc
}

func newExperiment(id string, options Options) *experiment {
	return &experiment{
		id: id, options: options, began: time.Now(), salt: rand.Text(),
		http: map[string]*httpfault.Proxy{}, tcp: map[string]*tcpProxy{}, endings: map[string]ending{},
		traces: map[string]*packet.Trace{}, inProcess: map[string]func(context.Context) error{}, halt: func(error) {},
	}
}

func (x *experiment) adopt(p *plan.Plan, source []byte) {
	x.plan = p
	x.source = source
	x.references = references(p.Lab, p.Fault.Body, p.Fault.Inject, p.Fault.Restore)
}

func (x *experiment) close() {
	for i := len(x.closers) - 1; i >= 0; i-- {
		_ = x.closers[i].Close() // listeners and locks; nothing is lost with them
	}
}

// path names a file in the experiment's own folder under the state folder.
func (x *experiment) path(parts ...string) string {
	return filepath.Join(append([]string{x.options.State, "experiments", x.id}, parts...)...)
}

// caller makes calls with one run's variables. Outside a run, the name is that of the stage.
func (x *experiment) caller(run string) probe.Caller {
	return probe.Caller{
		Dir: x.options.Dir, Hosts: x.hosts(), Variables: x.variables,
		Own:    map[string]string{"run": x.id + "-" + run, "trace": x.traceID(run)},
		Worker: func() any { return x.workerReadings(run) },
	}
}

func (x *experiment) round(run string) *probe.Round { return x.caller(run).Round(x.plan.Lab.Probes) }

func (x *experiment) hosts() probe.Hosts { return probe.Hosts(x.plan.BlastRadius.Hosts) }

func (x *experiment) traceID(run string) string { return hexDigest(x.id, run)[:32] }

func hexDigest(parts ...string) string {
	return strings.TrimPrefix(ids.Digest([]byte(strings.Join(parts, "\n"))), "sha256:")
}

// edit changes the report, or anything else that the lock guards.
func (x *experiment) edit(change func(r *report.Report)) {
	x.mu.Lock()
	defer x.mu.Unlock()
	change(x.report)
}

func (x *experiment) mark(at time.Time, kind report.EventKind, run, code string) {
	x.edit(func(r *report.Report) {
		r.Timeline = append(r.Timeline, report.Event{At: at.UTC(), Kind: kind, Run: run, Code: code})
	})
}

// say writes a line of progress, which may end up in a CI log.
func (x *experiment) say(format string, args ...any) {
	line := fmt.Sprintf(format, args...)
	for _, secret := range x.secrets() {
		line = strings.ReplaceAll(line, secret, "[redacted]")
	}
	x.mu.Lock()
	defer x.mu.Unlock()
	_, _ = fmt.Fprintf(x.options.Progress, "%6.1fs  %s\n", time.Since(x.began).Seconds(), line)
}

// runnerLost is the stop reason that a report starts with. It stays only if the runner dies before it concludes.
const runnerLost = "runner_lost"

// stopError is a reason to end an experiment early. Its code is evidence; its cause is for the terminal.
type stopError struct {
	code  string
	cause error
}

func (s stopError) Error() string { return s.cause.Error() }
func (s stopError) Unwrap() error { return s.cause }

func stopf(code, format string, args ...any) error {
	return stopError{code, fmt.Errorf(format, args...)}
}

// withStopCode gives an error a code, unless it is nil or has one.
func withStopCode(code string, err error) error {
	if _, has := errors.AsType[stopError](err); has || err == nil {
		return err
	}
	return stopError{code, err}
}

// pause waits, and returns the reason if ctx ends first.
func pause(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
	return context.Cause(ctx)
}
