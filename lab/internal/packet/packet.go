// Package packet writes an experiment's output folder.
package packet

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/sluice-console/sluice/queue/report"
	"github.com/sluice-console/sluice/queue/report/dsse"
	"github.com/sluice-console/sluice/queue/report/plan"
)

// ReportFile is the signed report's name in the folder.
const ReportFile = "report.json"

const planFile = "chaos_plan.yaml"

// Packet is all that goes into the folder. Everything in it but the plan is already redacted.
type Packet struct {
	Plan       *plan.Plan
	Source     []byte // the plan as it was written
	Report     *report.Report
	Assessment report.Assessment
	Envelope   *dsse.Envelope
	Signer     dsse.PublicKey
	Traces     map[string]*Trace // by run
	WorkDir    string            // where the plan's commands run
	Rerun      []string          // the arguments of lab run that name the plan, if not its copy here
}

// Trace is what was seen of one run, beyond its report.
type Trace struct {
	Calls     []Call              `json:"calls,omitempty"`
	Spans     []map[string]string `json:"spans,omitempty"`
	Incidents []map[string]string `json:"-"`
}

// Call is one HTTP call through a proxy. Its status is 0 where the caller got no reply.
type Call struct {
	At           time.Time `json:"at"`
	Boundary     string    `json:"boundary"`
	Method       string    `json:"method"`
	Status       int       `json:"status"`
	Milliseconds int64     `json:"milliseconds"`
}

// Claim takes a folder for one experiment by writing its plan there. It refuses a folder that holds
// another's output, so that no evidence is overwritten and no old report is taken for a new one.
func Claim(dir string, source []byte) error {
	if err := os.MkdirAll(dir, 0o750); err != nil {
		return err
	}
	taken := fmt.Errorf("%s already holds an experiment's output; choose another folder", dir)
	if Written(dir) {
		return taken
	}
	file, err := os.OpenFile(filepath.Join(dir, planFile), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if errors.Is(err, os.ErrExist) {
		return taken
	}
	if err != nil {
		return err
	}
	_, err = file.Write(source)
	return errors.Join(err, file.Close())
}

// Abandon gives up a claimed folder that got no report.
func Abandon(dir string) error { return os.Remove(filepath.Join(dir, planFile)) }

// Written reports whether a folder has its report.
func Written(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, ReportFile))
	return err == nil
}

// Write fills a claimed folder.
func (p Packet) Write(dir string) error {
	files := map[string][]byte{
		ReportFile:                   p.Envelope.JSON(),
		"signer.pub":                 p.Signer.PEM(),
		"invariants.json":            p.invariants(),
		"junit.xml":                  p.junit(),
		"recovery_runbook.md":        p.runbook(),
		"regression_tests/plan.yaml": p.Source,
		"regression_tests/run.sh":    p.rerunScript(filepath.Join(dir, "regression_tests")),
	}
	for _, run := range p.Report.Runs {
		files["trace_exports/"+run.ID+".json"] = p.traceExport(run)
		if run.Role == report.Faulted {
			files["incident_reports/"+run.ID+".md"] = p.incidentReport(run)
		}
	}
	var failures []error // one file that cannot be written must not cost the rest of the evidence
	for _, folder := range []string{"regression_tests", "trace_exports", "incident_reports"} {
		failures = append(failures, os.MkdirAll(filepath.Join(dir, folder), 0o750))
	}
	for name, content := range files {
		mode := os.FileMode(0o644)
		if strings.HasSuffix(name, ".sh") {
			mode = 0o755
		}
		failures = append(failures, os.WriteFile(filepath.Join(dir, name), content, mode))
	}
	return errors.Join(failures...)
}

func asJSON(v any) []byte {
	data, _ := json.MarshalIndent(v, "", "  ") // only plain data is passed
	return append(data, '\n')
}

// invariants lists what must never break, the plan's own and those that hold for every experiment.
func (p Packet) invariants() []byte {
	return asJSON(slices.DeleteFunc(slices.Clone(p.Assessment.Points), func(point report.Point) bool {
		return point.Area != report.Containment
	}))
}

func (p Packet) events(run report.Run) []report.Event {
	return slices.DeleteFunc(slices.Clone(p.Report.Timeline), func(event report.Event) bool { return event.Run != run.ID })
}

func (p Packet) traceExport(run report.Run) []byte {
	return asJSON(struct {
		Run     string         `json:"run"`
		TraceID string         `json:"trace_id"`
		Events  []report.Event `json:"events,omitempty"`
		*Trace
	}{run.ID, run.TraceID, p.events(run), p.Traces[run.ID]})
}

func (p Packet) rerunScript(dir string) []byte {
	quote := func(word string) string { return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'" }
	var words []string
	for _, word := range p.Rerun {
		words = append(words, quote(word))
	}
	if len(words) == 0 {
		work, _ := filepath.Rel(dir, p.WorkDir) // both are absolute
		words = []string{`"$here/plan.yaml"`, `--dir "$here"/` + quote(work)}
	}
	const script = `#!/bin/sh
# Runs %s again with the same seed.
here=$(dirname "$0")
exec sluice lab run %s --seed %d "$@"
`
	return fmt.Appendf(nil, script, p.Plan.ID, strings.Join(words, " "), p.Report.Seed)
}
