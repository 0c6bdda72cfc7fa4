package incident

import (
	"slices"

	"github.com/sluice-console/sluice/store"
)

// Bounds on the failures that lead a waterfall.
const (
	failuresRead  = 100 // from each end of each of the first traces, and from the other traces together
	failuresShown = 10
	longestPath   = 20
)

// Failure is a span that failed, with the way to it.
type Failure struct {
	Span
	// Path holds the spans above it, the outermost first. Of a very deep path it holds the nearest.
	Path []Span
}

// spanFinder adds failed spans and their parents to the spans that have been read already.
type spanFinder struct {
	r       store.Reader
	project string
	spans   []Span
	byKey   map[spanKey]Span
}

func newSpanFinder(r store.Reader, project string, spans []Span) *spanFinder {
	f := &spanFinder{r: r, project: project, byKey: map[spanKey]Span{}}
	for _, span := range spans {
		f.keep(span)
	}
	return f
}

func (f *spanFinder) keep(span Span) {
	if _, known := f.byKey[span.key()]; !known {
		f.byKey[span.key()] = span
		f.spans = append(f.spans, span)
	}
}

// failures returns the failures to show, and whether the traces have others.
func (f *spanFinder) failures(traces []string) (failures []Failure, more bool, err error) {
	failed, err := f.readFailed(traces)
	if err != nil {
		return nil, false, err
	}
	for _, span := range distinctFirst(failed)[:min(len(failed), failuresShown)] {
		f.keep(span)
		path, err := f.pathTo(span)
		if err != nil {
			return nil, false, err
		}
		failures = append(failures, Failure{Span: span, Path: path})
	}
	return failures, len(failed) > failuresShown, nil
}

// readFailed reads each of the first traces alone, so that one with countless failures hides no other's.
func (f *spanFinder) readFailed(traces []string) (failed []Span, err error) {
	first := min(len(traces), kindsShown+1)
	batches := slices.Collect(slices.Chunk(traces[:first], 1))
	if len(traces) > first {
		batches = append(batches, traces[first:])
	}
	for _, batch := range batches {
		found, err := f.readEnds(batch)
		if err != nil {
			return nil, err
		}
		failed = append(failed, found...)
	}
	return failed, nil
}

// readEnds reads the first and the last failed spans of some traces, each once.
// The first is often the cause, and the last is what ended the work.
func (f *spanFinder) readEnds(traces []string) ([]Span, error) {
	query := "SELECT record FROM spans WHERE project = ? AND failed = 1 AND trace_id IN (" +
		store.Placeholders(len(traces)) + ") ORDER BY "
	args := append(queryArgs(f.project, traces), failuresRead)
	first, err := store.All(f.r, store.Record[Span], query+"trace_id, failed, starts_at, span_id LIMIT ?", args...)
	if err != nil || len(first) < failuresRead {
		return first, err
	}
	const backwards = "trace_id DESC, failed DESC, starts_at DESC, span_id DESC LIMIT ?"
	last, err := store.All(f.r, store.Record[Span], query+backwards, args...)
	isRead := func(span Span) bool {
		return slices.ContainsFunc(first, func(other Span) bool { return other.key() == span.key() })
	}
	return append(first, slices.DeleteFunc(last, isRead)...), err
}

// distinctFirst orders failures by time, but puts the first of each name, service and cause before all the repeats.
func distinctFirst(failed []Span) []Span {
	slices.SortStableFunc(failed, func(a, b Span) int { return a.StartsAt.Compare(b.StartsAt) })
	var firsts, repeats []Span
	seen := map[[3]string]bool{}
	for _, span := range failed {
		key := [3]string{span.Name, span.Service, span.Cause}
		if seen[key] {
			repeats = append(repeats, span)
		} else {
			firsts = append(firsts, span)
		}
		seen[key] = true
	}
	return append(firsts, repeats...)
}

// pathTo follows a span's parents until one is missing, or they make a loop.
func (f *spanFinder) pathTo(span Span) (path []Span, err error) {
	visited := map[spanKey]bool{span.key(): true}
	for len(path) < longestPath && span.ParentID != "" && !visited[span.parent()] {
		parent, found, err := f.find(span.parent())
		if err != nil {
			return nil, err
		}
		if !found {
			break
		}
		visited[parent.key()] = true
		path = append(path, parent)
		span = parent
	}
	slices.Reverse(path)
	return path, nil
}

func (f *spanFinder) find(key spanKey) (Span, bool, error) {
	if span, known := f.byKey[key]; known {
		return span, true, nil
	}
	const query = "SELECT record FROM spans WHERE project = ? AND trace_id = ? AND span_id = ? LIMIT 1"
	span, found, err := store.One(f.r, store.Record[Span], query, f.project, key.trace, key.span)
	if found {
		f.keep(span)
	}
	return span, found, err
}
