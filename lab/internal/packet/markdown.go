package packet

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/sluice-console/sluice/queue/report"
	"github.com/sluice-console/sluice/queue/report/plan"
)

// page is Markdown in which every value stays text.
type page struct{ bytes.Buffer }

var plainText = strings.NewReplacer(`\`, `\\`, "<", `\<`, "[", `\[`, "*", `\*`, "`", "\\`", "\n", " ")

func (p *page) line(format string, values ...any) {
	for i, value := range values {
		values[i] = plainText.Replace(fmt.Sprint(value))
	}
	fmt.Fprintf(&p.Buffer, format+"\n", values...)
}

// list writes a section, unless it would be empty.
func (p *page) list(heading string, items []string) {
	if len(items) > 0 {
		p.line("\n## %s\n", heading)
	}
	for _, item := range items {
		p.line("- %s", item)
	}
}

func mapped[T any](items []T, describe func(T) string) []string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = describe(item)
	}
	return texts
}

func (p Packet) incidentReport(run report.Run) []byte {
	var out page
	out.line("# %s: %s\n", p.Report.Title, run.ID)
	out.line("The fault was %s at the boundary %s. The worker %s after %s calls. Its trace is %s.",
		p.Plan.Fault.Response, p.Plan.Fault.Boundary, cmp.Or(string(run.Outcome), "did not finish"), run.Calls, run.TraceID)
	out.list("Proof of the fault", mapped(run.Proofs, func(proof report.Proof) string {
		return fmt.Sprintf("%s × %d", proof.Code, proof.Count)
	}))
	out.list("Timeline, from the run's start", mapped(p.events(run), func(event report.Event) string {
		elapsed := event.At.Sub(run.StartedAt).Round(time.Millisecond)
		return strings.TrimSpace(fmt.Sprintf("%s: %s %s", elapsed, event.Kind, event.Code))
	}))
	effects := slices.DeleteFunc(slices.Clone(p.Report.Effects), func(effect report.Effect) bool {
		return effect.Run != run.ID
	})
	out.list("Side effects on the far side", mapped(effects, func(effect report.Effect) string {
		return strings.Join([]string{effect.Key, cmp.Or(effect.ID, "no ID"), cmp.Or(effect.Tenant, "no tenant")}, ", ")
	}))
	out.list("Incidents raised", mapped(cmp.Or(p.Traces[run.ID], &Trace{}).Incidents, describeIncident))
	out.list("The review's questions, over all runs", mapped(p.Assessment.Answers, func(answer report.Answer) string {
		return fmt.Sprintf("%s: %s. %s", answer.Title, answer.Verdict, strings.Join(answer.Reasons, "; "))
	}))
	return out.Bytes()
}

func (p Packet) runbook() []byte {
	var out page
	out.line("# Recovering from %s at %s\n", p.Plan.Fault.Response, p.Plan.Fault.Boundary)
	out.line("From the experiment %s in %s, whose verdict was **%s**.",
		p.Report.ID, p.Plan.Environment, p.Assessment.Verdict)
	if p.Assessment.FaultMayRemain {
		out.line("\n**The fault may still be in place.** Run `sluice lab recover %s` on the machine that ran it.",
			p.Report.ID)
		out.list("Not undone", report.Unrestored(p.Report.Journal))
	}
	if detected := p.Plan.Lab.Evidence.Detected; detected != nil {
		out.list("How it shows", []string{describeCheck(*detected)})
	}
	boundary, _ := p.Plan.Boundary(p.Plan.Fault.Boundary)
	out.list("What the workflow does by itself", describeBoundary(boundary))
	out.list("What people must do", mapped(p.Plan.ManualSteps, func(step plan.ManualStep) string {
		if step.NeedsSpecialist {
			return step.Description + " (needs a specialist)"
		}
		return step.Description
	}))
	out.list("What must hold throughout", mapped(p.Plan.Invariants, describeCheck))
	out.list("It is over when", mapped(slices.Concat(p.Plan.SteadyState, p.Plan.ServiceTargets), describeCheck))
	if recovery, _ := p.Assessment.Point("recovery/time"); recovery.Observed != "" {
		out.line("\nIn the experiment that took %s; the target is %s.", recovery.Observed, p.Report.Limits.RecoveryTarget)
	}
	out.list("What the experiment did not show to work", p.Assessment.Reasons())
	return out.Bytes()
}

func describeIncident(incident map[string]string) string {
	var fields []string
	for _, name := range slices.Sorted(maps.Keys(incident)) {
		fields = append(fields, name+" "+incident[name])
	}
	return strings.Join(fields, ", ")
}

func describeCheck(c plan.Check) string {
	reading := fmt.Sprintf("%s is %s", strings.TrimSpace("probe "+c.Probe+" "+c.Field), c.Words())
	if c.Description == "" {
		return reading
	}
	return c.Description + " (" + reading + ")"
}

func describeBoundary(b plan.Boundary) []string {
	retries := strings.Join(b.RetryOwner, "")
	if b.MaxAttempts > 0 {
		retries += fmt.Sprintf(", up to %d attempts", b.MaxAttempts)
	}
	return slices.DeleteFunc([]string{
		"Retries belong to: " + retries,
		"Repeats are made safe by: " + b.IdempotencyKey,
		"When the outcome is unknown: " + b.UnknownOutcomeAction,
		"Checkpoints: " + strings.Join(b.Checkpoints, "; "),
		"Fallback: " + b.Fallback,
		"What really happened is in: " + strings.Join(b.Evidence, "; "),
	}, func(line string) bool { return strings.HasSuffix(line, ": ") })
}
