package incident

import (
	"cmp"
	"context"
	"time"

	"github.com/sluice-console/sluice/internal/trace"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/store"
)

// Span is the part of a trace's span that Sluice keeps.
type Span struct {
	TraceID    string            `json:"trace_id"`
	SpanID     string            `json:"span_id"`
	ParentID   string            `json:"parent_id,omitempty"`
	Name       string            `json:"name"`
	Service    string            `json:"service,omitempty"`
	StartsAt   time.Time         `json:"starts_at"`
	EndsAt     time.Time         `json:"ends_at"`
	Failed     bool              `json:"failed,omitempty"`
	Cause      string            `json:"cause,omitempty"` // a failure's type or code, never its message
	RunID      string            `json:"run_id,omitempty"`
	Attributes map[string]string `json:"attributes,omitempty"`

	// StartedBy is the other trace that started this one's work, if the span tells.
	StartedBy string `json:"-"`
}

// ReceiveSpans stores spans, learns the links between their traces, and raises an alert for each
// that failed. A span that is already stored raises nothing, so an exporter may retry freely.
func (s *Service) ReceiveSpans(ctx context.Context, actor policy.Actor, spans []Span) error {
	if err := CheckBatch("spans", len(spans)); err != nil {
		return err
	}
	return takeIn(ctx, s, actor, spans, s.recordSpans)
}

// recordSpans records the first of the spans, whose links are known, and returns their number.
func (s *Service) recordSpans(tx *store.Tx, spans []Span) (taken int, err error) {
	spans = withFewFailedTraces(spans)
	fresh, err := storeSpans(tx, spans)
	if err != nil {
		return 0, err
	}
	var failures []arrival
	for _, span := range spans {
		if key := span.key(); span.Failed && fresh[key] {
			failures = append(failures, newArrival(span.notice(), false))
			fresh[key] = false // A span that is twice in the request raises one alert.
		}
	}
	return len(spans), s.recordAlerts(tx, failures)
}

// withFewFailedTraces returns the first spans, whose failures can open no more incidents than a piece allows.
func withFewFailedTraces(spans []Span) []Span {
	failed := map[string]bool{}
	for i, span := range spans {
		if span.Failed {
			failed[span.TraceID] = true
		}
		if len(failed) > pieceIncidents {
			return spans[:i]
		}
	}
	return spans
}

func (s Span) links() []Link {
	return linkOf(trace.Origin{TraceID: s.TraceID, RootTraceID: s.StartedBy})
}

func (s Span) size() int {
	size := len(s.Name) + len(s.Service) + len(s.Cause) + len(s.RunID)
	for name, value := range s.Attributes {
		size += len(name) + len(value)
	}
	return size
}

type spanKey struct{ trace, span string }

func (s Span) key() spanKey    { return spanKey{s.TraceID, s.SpanID} }
func (s Span) parent() spanKey { return spanKey{s.TraceID, s.ParentID} }

// storeSpans reports which of the spans were new.
func storeSpans(tx *store.Tx, spans []Span) (fresh map[spanKey]bool, err error) {
	rows := make([][]any, len(spans))
	for i, span := range spans {
		rows[i] = []any{tx.Stream(), span.TraceID, span.StartsAt, span.SpanID, tx.Now(), store.JSON(span), span.Failed}
	}
	fresh = make(map[spanKey]bool, len(spans))
	markFresh := func(row store.Row) error {
		var key spanKey
		if err := row.Scan(&key.trace, &key.span); err != nil {
			return err
		}
		fresh[key] = true
		return nil
	}
	for piece := range store.Pieces(rows) {
		query, args := store.Insertion("spans", piece)
		query += " ON CONFLICT DO NOTHING RETURNING trace_id, span_id"
		if err := tx.Each(markFresh, query, args...); err != nil {
			return nil, err
		}
	}
	return fresh, nil
}

func (s Span) notice() Notice {
	name := cmp.Or(s.Name, "span")
	about := About{
		Name:    name,
		Service: s.Service,
		Summary: name + " failed",
		Origin:  trace.Origin{RunID: s.RunID, TraceID: s.TraceID},
	}
	if s.Cause != "" {
		about.Labels = map[string]string{"error": s.Cause}
		about.Summary += ": " + s.Cause
	}
	return Notice{About: about, StartsAt: s.StartsAt}
}
