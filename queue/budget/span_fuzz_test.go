package budget

import (
	"testing"
	"time"

	"github.com/sluice-console/sluice/internal/problem"
)

// A date is the whole of its day and a time is one moment, at either end of a span.
func FuzzParseSpan(f *testing.F) {
	for _, seed := range []string{"", "2027-01-31", "2027-02-30", "2027-01-31T17:00:00.5+05:30", "31/01/2027"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		span, err := ParseSpan(text, text)
		if err != nil {
			if cause, explained := problem.As(err); !explained || cause.Field != "from" {
				t.Fatalf("the error does not name the first field at fault: %v", err)
			}
			return
		}
		var length time.Duration
		if len(text) == len(time.DateOnly) {
			length = 24 * time.Hour
		}
		again, err := ParseSpan(span.From.Format(time.RFC3339Nano), "")
		if span.To.Sub(span.From) != length || err != nil || !again.From.Equal(span.From) || !again.To.IsZero() {
			t.Fatalf("the span is %+v, and its start reads back as %+v (%v)", span, again, err)
		}
	})
}
