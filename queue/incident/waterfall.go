package incident

import (
	"cmp"
	"slices"
	"time"

	"github.com/sluice-console/sluice/store"
)

// Bounds on what one waterfall reads and shows.
const (
	tracesDrawn = 20
	spansRead   = 1000
	spansShown  = 60
)

// Waterfall is a family of traces, each span under its parent.
type Waterfall struct {
	Steps    []Step
	From, To time.Time
	More     bool // some spans are left out

	// Failures are found however large the traces are. One of each sort comes before any repeat.
	Failures     []Failure
	MoreFailures bool
}

// Step is a span and how deep it is nested.
type Step struct {
	Span
	Depth int
}

// readWaterfall looks for failures in all the traces, and fills the room around them from the first few.
func readWaterfall(r store.Reader, project string, traces []string) (Waterfall, error) {
	var spans []Span
	const query = "SELECT record FROM spans WHERE project = ? AND trace_id = ? ORDER BY starts_at, span_id LIMIT ?"
	for _, id := range traces[:min(len(traces), tracesDrawn)] {
		found, err := store.All(r, store.Record[Span], query, project, id, spansRead-len(spans))
		if err != nil {
			return Waterfall{}, err
		}
		spans = append(spans, found...)
	}
	finder := newSpanFinder(r, project, spans)
	failures, moreFailures, err := finder.failures(traces)
	if err != nil {
		return Waterfall{}, err
	}
	w := waterfallOf(finder.spans)
	w.More = w.More || (len(w.Steps) > 0 && len(traces) > tracesDrawn)
	w.Failures = failures
	w.MoreFailures = moreFailures
	return w, nil
}

func waterfallOf(spans []Span) Waterfall {
	w := Waterfall{Steps: shorten(nest(spans)), More: len(spans) > spansShown}
	for i, step := range w.Steps {
		if i == 0 || step.StartsAt.Before(w.From) {
			w.From = step.StartsAt
		}
		w.To = later(w.To, step.EndsAt)
	}
	return w
}

// nest orders spans depth first. One whose parent is missing, or whose parents make a loop, stands at the top.
func nest(spans []Span) (steps []Step) {
	slices.SortStableFunc(spans, func(a, b Span) int {
		return cmp.Or(a.StartsAt.Compare(b.StartsAt), b.EndsAt.Compare(a.EndsAt))
	})
	children := map[spanKey][]Span{}
	waiting := map[spanKey]bool{} // holds every span, and is true until the span has been visited
	for _, span := range spans {
		children[span.parent()] = append(children[span.parent()], span)
		waiting[span.key()] = true
	}
	var visit func(Span, int)
	visit = func(span Span, depth int) {
		if !waiting[span.key()] {
			return
		}
		waiting[span.key()] = false
		steps = append(steps, Step{span, depth})
		for _, child := range children[span.key()] {
			visit(child, depth+1)
		}
	}
	for _, span := range spans {
		if _, hasParent := waiting[span.parent()]; !hasParent {
			visit(span, 0)
		}
	}
	for _, span := range spans {
		visit(span, 0)
	}
	return steps
}

// shorten keeps at most spansShown steps. Failures and their ancestors are kept before any others.
func shorten(steps []Step) (kept []Step) {
	matters := make([]bool, len(steps))
	room := spansShown
	// Walking backwards, the parent of a step that matters is the next step that is less deep.
	lastDepth := 0
	for i, step := range slices.Backward(steps) {
		if step.Failed || step.Depth < lastDepth {
			matters[i] = true
			lastDepth = step.Depth
			room--
		}
	}
	for i, step := range steps {
		if !matters[i] {
			room--
		}
		if (matters[i] || room >= 0) && len(kept) < spansShown {
			kept = append(kept, step)
		}
	}
	return kept
}
