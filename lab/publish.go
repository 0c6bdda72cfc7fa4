package lab

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/sluice-console/sluice/lab/internal/packet"
	"github.com/sluice-console/sluice/queue/report"
	"github.com/sluice-console/sluice/queue/report/plan"
)

const sendTimeout = 30 * time.Second

// publish assesses the evidence, signs it, writes the output folder and sends the report. An interrupted
// experiment's report is sent too: the latest word on a plan must not be an older, greener one.
func (x *experiment) publish(ctx context.Context) (*Result, error) {
	x.edit(func(*report.Report) { x.current = nil }) // no late call changes what is signed
	r := x.report
	slices.SortStableFunc(r.Timeline, func(a, b report.Event) int { return a.At.Compare(b.At) })
	result := &Result{ID: x.id, Report: r, Assessment: report.Assess(r), Out: x.options.Out, Logs: x.path("logs")}
	result.plan = x.plan
	r.StatedVerdict = result.Assessment.Verdict
	envelope := r.Sign(*x.options.Key)
	invalid := r.Validate()
	output := packet.Packet{
		Plan:       x.plan,
		Source:     x.source,
		Report:     r,
		Assessment: result.Assessment,
		Envelope:   envelope,
		Signer:     x.options.Key.Public(),
		Traces:     x.traces,
		WorkDir:    x.options.Dir,
		Rerun:      x.options.Rerun,
	}
	err := errors.Join(invalid, output.Write(x.options.Out))
	if err != nil || result.Assessment.FaultMayRemain { // a recovery may still be needed
		err = errors.Join(err, x.saveCheckpoint())
	} else {
		err = x.removeRecoveryState()
	}
	if x.options.Send != nil && invalid == nil { // the console would refuse an invalid report
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), sendTimeout)
		defer cancel()
		var sendErr error
		result.URL, sendErr = x.options.Send(ctx, envelope.JSON())
		if sendErr != nil {
			file := filepath.Join(x.options.Out, "report.json")
			err = errors.Join(err, fmt.Errorf("the report was not sent: %w\nTo send it later, run: sluice report send %s",
				sendErr, file))
		}
	}
	return result, err
}

var activationWords = map[report.Activation]string{
	report.ActivationProven:   "proven",
	report.ActivationReported: "only reported",
	report.ActivationFailed:   "failed to inject",
	report.ActivationNone:     "never fired",
}

// Summary is the verdict for a terminal: what was found, why, and where the evidence is.
func (r *Result) Summary() string {
	a := r.Assessment
	var out strings.Builder
	row := func(label string, value any) { fmt.Fprintf(&out, "  %-30s%v\n", label, value) }
	fmt.Fprintf(&out, "%s: %s\n\n", strings.ToUpper(string(a.Verdict)), r.Report.Title)
	row("Fault", activationWords[a.Activation])
	row("Containment", a.Containment)
	row("Recovery", a.Recovery)
	row("Cleanup", a.Cleanup)
	out.WriteString("\n")
	for _, answer := range a.Answers {
		row(answer.Title, strings.ReplaceAll(string(answer.Verdict), "_", " "))
	}
	if reasons := r.mainReasons(); len(reasons) > 0 {
		fmt.Fprintf(&out, "\nWhy:\n  - %s\n", strings.Join(reasons, "\n  - "))
	}
	if questions := r.openQuestions(); len(questions) > 0 {
		fmt.Fprintf(&out, "\nThe plan leaves open: %s.\n", strings.Join(questions, ", "))
		out.WriteString("For each, add a check that answers it, or list it under not_applicable with a reason.\n")
	}
	if warnings := r.Warnings(); len(warnings) > 0 {
		fmt.Fprintf(&out, "\nWarnings:\n  - %s\n", strings.Join(warnings, "\n  - "))
	}
	if a.FaultMayRemain {
		fmt.Fprintf(&out, "\nThe fault may still be in place. Run: sluice lab recover %s\n", r.ID)
	}
	fmt.Fprintf(&out, "\nEvidence: %s\nLogs:     %s\n", r.Out, r.Logs)
	if r.URL != "" {
		fmt.Fprintf(&out, "Report:   %s\n", r.URL)
	}
	return out.String()
}

// Warnings lists what makes the verdict mean less than it seems to: the plan's warnings, and then the readings'.
func (r *Result) Warnings() []string {
	var warnings []string
	if r.plan != nil {
		for _, warning := range r.plan.Warnings() {
			warnings = append(warnings, warning.Detail)
		}
	}
	return append(warnings, r.Report.Warnings()...)
}

// openQuestions names the review questions that keep a finished experiment from passing, and that its plan never asks.
func (r *Result) openQuestions() []string {
	if r.Assessment.Verdict != report.Inconclusive || r.Report.Completion != report.Complete {
		return nil
	}
	asksDetection := r.plan != nil && r.plan.Lab != nil && r.plan.Lab.Evidence.Detected != nil
	var open []string
	for _, point := range r.Assessment.Points {
		if strings.HasPrefix(point.ID, "question/") && (point.Question != plan.Detected || !asksDetection) {
			open = append(open, string(point.Question))
		}
	}
	return open
}

// mainReasons leaves out what only follows from an experiment that tested nothing.
func (r *Result) mainReasons() []string {
	a := r.Assessment
	untested := func(p report.Point) bool { return p.Verdict == report.Inconclusive && !p.Settleable }
	if slices.ContainsFunc(a.Points, untested) {
		a.Points = slices.DeleteFunc(slices.Clone(a.Points), func(p report.Point) bool { return p.Settleable })
	}
	return a.Reasons()
}
