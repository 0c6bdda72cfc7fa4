package views

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/sluice-console/sluice/internal/duration"
	"github.com/sluice-console/sluice/internal/words"
	"github.com/sluice-console/sluice/queue/experiment"
	"github.com/sluice-console/sluice/queue/report"
)

// A report may hold many thousands of records. Its page shows the first, and its file has them all.
const (
	mostReportRuns    = 12
	mostReportRecords = 200
)

func firstRecords[T any](records []T, most int) []T { return records[:min(len(records), most)] }

// reportAreas are the parts of a report's points, in the order that they are shown.
var reportAreas = []struct {
	area  report.Area
	title string
}{
	{report.Containment, "Containment"},
	{report.Recovery, "Recovery"},
	{report.Cleanup, "Cleanup"},
	{report.Response, "Detection and response"},
	{report.Validity, "Whether it tested anything"},
}

func pointsWhere(points []report.Point, keep func(report.Point) bool) []report.Point {
	return slices.DeleteFunc(slices.Clone(points), func(p report.Point) bool { return !keep(p) })
}

// pointsIn leaves out the points that only stand for an unanswered question, which has its own line.
func pointsIn(d experiment.Detail, area report.Area) []report.Point {
	return pointsWhere(d.Assessment.Points, func(p report.Point) bool {
		return p.Area == area && !strings.HasPrefix(p.ID, "question/")
	})
}

func everyPoint(d experiment.Detail) []report.Point {
	return slices.Concat(d.Assessment.Points, []report.Point{d.Assessment.Runtime})
}

func judgedPoints(d experiment.Detail) []report.Point {
	return pointsWhere(everyPoint(d), func(p report.Point) bool { return p.Judgement != nil })
}

// settleablePoints offers the open points before those that somebody has judged. Where there are several, none is
// chosen at first. A colleague's judgement changes their order, and must not move a half-written one to another point.
func settleablePoints(d experiment.Detail) (options []option) {
	open := pointsWhere(everyPoint(d), func(p report.Point) bool { return p.Settleable && p.Judgement == nil })
	for _, p := range slices.Concat(open, judgedPoints(d)) {
		options = append(options, option{p.ID, Visible(p.Title) + pick(p.Judgement != nil, " (judged)", "")})
	}
	if len(options) > 1 {
		return slices.Insert(options, 0, option{"", "Choose a point"})
	}
	return options
}

func proofWords(run report.Run) string {
	var words []string
	for _, proof := range firstRecords(run.Proofs, mostReportRuns) {
		words = append(words, fmt.Sprintf("%s × %d", strings.ReplaceAll(proof.Code, "_", " "), proof.Count))
	}
	return strings.Join(words, ", ")
}

func runLength(run report.Run) string {
	if run.StartedAt.IsZero() || run.EndedAt.IsZero() {
		return ""
	}
	return preciseLength(run.EndedAt.Sub(run.StartedAt))
}

func runEffects(r *report.Report, run report.Run) string {
	count := 0
	for _, effect := range r.Effects {
		if effect.Run == run.ID {
			count++
		}
	}
	return pick(count == 0 && !run.EffectsRead, "not read", strconv.Itoa(count))
}

func preciseLength(d time.Duration) string {
	return duration.Duration(d.Round(time.Millisecond)).String()
}

// sinceStart places a record in its experiment, which may have taken less than a second.
func sinceStart(r *report.Report, at time.Time) string {
	switch {
	case at.IsZero():
		return ""
	case r.StartedAt.IsZero() || at.Before(r.StartedAt):
		return utc(at)
	default:
		return "+" + preciseLength(at.Sub(r.StartedAt))
	}
}

func codeWords[T ~string](code T) string {
	return words.Capitalized(strings.ReplaceAll(string(code), "_", " "))
}

// faultSpan is one bar of a run's timeline. Every one starts with the fault.
type faultSpan struct {
	label  string
	length time.Duration
	tone   Tone
}

// faultTimeline is the faulted runs' spans, on one scale.
type faultTimeline struct {
	runs    []string
	spans   map[string][]faultSpan
	longest time.Duration
}

func timelineOfFault(r *report.Report) faultTimeline {
	t := faultTimeline{spans: map[string][]faultSpan{}, longest: time.Millisecond}
	for _, run := range firstRecords(r.RunsOf(report.Faulted), mostReportRuns) {
		t.add(r, run.ID, report.FaultEnded, faultSpan{label: "Fault active", tone: Amber}, 0)
		t.add(r, run.ID, report.FaultDetected, faultSpan{label: "Until detected"}, r.Limits.DetectionTarget.Std())
		t.add(r, run.ID, report.NotDetected, faultSpan{label: "Still not detected", tone: Red}, 0)
		t.add(r, run.ID, report.Recovered, faultSpan{label: "Until recovered"}, r.Limits.RecoveryTarget.Std())
		t.add(r, run.ID, report.NotRecovered, faultSpan{label: "Still not recovered", tone: Red}, 0)
		if len(t.spans[run.ID]) > 0 {
			t.runs = append(t.runs, run.ID)
		}
	}
	return t
}

func (t *faultTimeline) add(r *report.Report, run string, end report.EventKind, span faultSpan, target time.Duration) {
	length, happened := r.Elapsed(run, end)
	if !happened {
		return
	}
	span.length = length
	if target > 0 && span.length > target {
		span.label += ", too late"
		span.tone = Red
	}
	t.spans[run] = append(t.spans[run], span)
	t.longest = max(t.longest, span.length)
}

// width is never so small that the bar cannot be seen.
func (t faultTimeline) width(span faultSpan) string {
	return fmt.Sprintf("%.1f%%", max(0.5, 100*float64(span.length)/float64(t.longest)))
}

func pointReasons(points []report.Point) (reasons []string) {
	for _, p := range points {
		reasons = append(reasons, p.Statement()+", "+strings.Join(p.Reasons, "; "))
	}
	return reasons
}

// pointLabel never puts what should have been true, such as "No side effect happened twice", beside a failure.
// An inconclusive point keeps its title, under which a person judges it.
func pointLabel(p report.Point) string {
	return pick(p.Verdict == report.Inconclusive, p.Title, p.Statement())
}

// answerReason leaves out the question where a reason only repeats it.
func answerReason(answer report.Answer, reason string) string {
	for _, verdict := range []report.Verdict{report.Pass, report.Inconclusive} {
		opening := report.Point{Title: answer.Title, Verdict: verdict}.Statement()
		if rest, repeats := strings.CutPrefix(reason, opening+": "); repeats {
			return fullStop(words.Capitalized(rest))
		}
	}
	return fullStop(reason)
}
