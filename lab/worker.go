package lab

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"slices"
	"strconv"

	"github.com/sluice-console/sluice/lab/internal/probe"
	"github.com/sluice-console/sluice/queue/report"
	"github.com/sluice-console/sluice/queue/report/plan"
)

// maxOutput bounds what a check can read of the worker's output. A longer one is still compared with the control's.
const maxOutput = 4 << 20

// ending is how the latest start of a run's worker ended.
type ending struct {
	exit   int
	output any    // what it printed, as a probe's tree; nil if that was nothing, or too much
	digest string // of all that it printed; empty if that was nothing
}

// readsWorker reports whether the plan has a probe of the worker. Only then is its output kept apart from its log.
func (x *experiment) readsWorker() bool {
	for _, p := range x.plan.Lab.Probes {
		if p.Worker {
			return true
		}
	}
	return false
}

// readsEnding reports whether a source has its last value once the worker has ended.
// The counts of calls do not, since a service may go on calling.
func (x *experiment) readsEnding(source plan.Source) bool {
	counts := []string{plan.WorkerCalls, plan.WorkerExtraCalls, plan.WorkerNoticed}
	return x.plan.Lab.Probes[source.Probe].Worker && !slices.Contains(counts, source.Field)
}

func (x *experiment) outputOf(run string) string { return x.path("logs", run+"-worker.out") }

// withOutputIn makes a command write its standard output to a new file. It stays one process, since the shell execs it.
func withOutputIn(file string, command []string) []string {
	return append([]string{"/bin/sh", "-c", `exec "$@" >"$0"`, file}, command...)
}

// recordEnding notes how the worker ended, for the probes that read it.
func (t *trial) recordEnding(exit int) error {
	if !t.readsWorker() {
		return nil
	}
	file := t.outputOf(t.name)
	printed, err := readAtMost(file, maxOutput+1)
	if err != nil && !errors.Is(err, os.ErrNotExist) { // It may have been killed before it had the file.
		return err
	}
	end := ending{exit: exit}
	if len(bytes.TrimSpace(printed)) > 0 {
		end.digest, err = t.digests.of(file)
		if err != nil {
			return err
		}
		if len(printed) <= maxOutput {
			end.output = probe.Parse(printed)
		}
	}
	if t.role == report.Control && exit == 0 && end.digest == "" {
		t.say("%s: the worker printed nothing, so the lab cannot tell a wrong result; "+
			"have it print its result, or read that with a probe of your own", t.name)
	}
	t.edit(func(*report.Report) { t.endings[t.name] = end })
	return nil
}

// workerReadings is what a probe of the worker reads. A field that has no value yet is left out, so that no check
// passes on it. Outside a run there are no calls and no ending.
func (x *experiment) workerReadings(run string) any {
	x.mu.Lock()
	defer x.mu.Unlock()
	number := func(n int) json.Number { return json.Number(strconv.Itoa(n)) }
	calls := map[string]int{}
	for _, r := range x.report.Runs {
		calls[r.ID] = r.Calls
	}
	extra := max(0, calls[run]-calls[controlRun])
	end, ended := x.endings[run]
	readings := map[string]any{
		plan.WorkerCalls:      number(calls[run]),
		plan.WorkerExtraCalls: number(extra),
		plan.WorkerNoticed:    extra > 0 || end.exit != 0,
	}
	if ended {
		readings[plan.WorkerExitCode] = number(end.exit)
	}
	if end.output != nil {
		readings[plan.WorkerOutput] = end.output
	}
	// Two runs that print nothing look alike whatever they did, so a silent control gives nothing to compare with.
	if control := x.endings[controlRun]; control.digest != "" {
		readings[plan.WorkerWrongResult] = ended && end.exit == 0 && end.digest != control.digest
	}
	return readings
}
