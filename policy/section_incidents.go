package policy

import (
	"cmp"
	"net/url"
	"strings"
	"time"

	"github.com/sluice-console/sluice/internal/check"
	"github.com/sluice-console/sluice/internal/duration"
	"github.com/sluice-console/sluice/internal/problem"
)

// Incidents holds the timings of the on-call view.
type Incidents struct {
	RemindAfter duration.Duration `json:"remind_after" doc:"How long a critical incident may go unacknowledged before people are told again. Each further wait doubles."`
	SilentAfter duration.Duration `json:"silent_after" doc:"How long a firing alert may go unheard before it counts as silent."`
	ReopenAfter duration.Duration `json:"reopen_after" doc:"How long after a resolve a firing notice is taken for that of a lagging replica. A later one starts a new episode."`
	QuietAfter  duration.Duration `json:"quiet_after" doc:"How long work must start no action to count as quiet."`
	KeepSpans   duration.Duration `json:"keep_spans" doc:"How long a span is kept after it arrives."`
	TraceURL    string            `json:"trace_url" doc:"A trace's page in your own viewer, with {trace_id} in place of the ID."`
}

const traceIDPlaceholder = "{trace_id}"

func defaultIncidents() Incidents {
	return Incidents{
		RemindAfter: duration.Duration(15 * time.Minute),
		SilentAfter: duration.Duration(5 * time.Hour), // Alertmanager repeats a firing alert every four hours.
		ReopenAfter: duration.Duration(time.Minute),
		QuietAfter:  duration.Duration(5 * time.Minute),
		KeepSpans:   duration.Duration(3 * duration.Day),
	}
}

func (i Incidents) validate() error {
	return cmp.Or(
		positive("incidents.remind_after", i.RemindAfter),
		positive("incidents.silent_after", i.SilentAfter),
		positive("incidents.reopen_after", i.ReopenAfter),
		positive("incidents.quiet_after", i.QuietAfter),
		positive("incidents.keep_spans", i.KeepSpans),
		i.validateTraceURL(),
	)
}

func (i Incidents) validateTraceURL() error {
	const field = "incidents.trace_url"
	switch {
	case i.TraceURL == "":
		return nil
	case !strings.Contains(i.TraceURL, traceIDPlaceholder):
		return problem.Field(field, "must hold %s, as in https://jaeger.example.org/trace/%[1]s", traceIDPlaceholder)
	default:
		return check.WebURL(field, i.TraceURL) // This also refuses a placeholder in the host.
	}
}

// ViewerURL returns a trace's page in the team's own viewer, or "" if the policy names none.
func (i Incidents) ViewerURL(traceID string) string {
	if traceID == "" {
		return ""
	}
	// With %20 for a space, the escaped ID is right in a path as well as in a query.
	escaped := strings.ReplaceAll(url.QueryEscape(traceID), "+", "%20")
	return strings.ReplaceAll(i.TraceURL, traceIDPlaceholder, escaped)
}
