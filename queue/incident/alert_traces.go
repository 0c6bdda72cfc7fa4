package incident

import (
	"strings"
	"time"

	"github.com/sluice-console/sluice/store"
)

// One alert may fire on many traces under its incident's root, and it fires until each of them has resolved.
// Most alerts only ever name one trace, and then the alert's own row says everything. When a second is heard of, the
// alert is split. Each trace gets a row in alert_traces, which follows the rules of an alert, and the alert's row
// keeps count of those that fire.
//
// A resolve with no trace of its own ends them all, and there may be a million. So, as in generations.go, their rows
// are left as they are and the counts begin a new generation.

// traceCounts is what a split alert knows of its traces. It is stored as JSON.
type traceCounts struct {
	Generation int64    `json:"generation"` // It is zero unless the alert is split.
	Firing     [3]int64 `json:"firing"`     // by severity, mildest first
	// Began is the episode since which the alert has fired without a break. A resolve of an earlier one is stale.
	Began int64 `json:"began"`
	// Severity is the worst that was reported for the latest start time. The alert has it once no trace fires.
	Severity Severity `json:"severity"`
	// At ClearedAt, every episode up to ClearedThrough was ended, even on traces that have not been heard of.
	ClearedThrough int64     `json:"cleared_through,omitempty"`
	ClearedAt      time.Time `json:"cleared_at,omitzero"`
}

func (a Alert) isSplit() bool { return a.traces.Generation > 0 }

func (c traceCounts) firing() int64 { return Tally{unresolved: c.Firing}.Firing() }

// clear ends the alert on every trace.
func (c *traceCounts) clear(episode int64, at time.Time) {
	c.Generation++
	c.Firing = [3]int64{}
	c.ClearedThrough = episode
	c.ClearedAt = at
}

// count replaces one trace's state in the counts.
func (c *traceCounts) count(before, after Alert) {
	switch {
	case !after.beginsAfter(before):
	case before.unresolved() || c.firing() == 0:
		c.Began = after.episode
	default:
		c.Began = min(c.Began, after.episode)
	}
	if before.unresolved() {
		c.Firing[before.Severity.Rank()-1]--
	}
	if after.unresolved() {
		c.Firing[after.Severity.Rank()-1]++
	}
}

// unheard is the state of a trace that has no row.
func (c traceCounts) unheard() Alert {
	if c.ClearedAt.IsZero() {
		return Alert{}
	}
	return Alert{Status: Ended, closed: true, episode: c.ClearedThrough, dated: true}
}

// unsplit is a split alert as if all its notices had named one trace. That gives its start time and occurrences.
func (a Alert) unsplit() Alert {
	a.Severity = a.traces.Severity
	return a
}

// withTraces undoes unsplit: it gives an alert the status and the severity of its traces.
func (a Alert) withTraces(counts traceCounts, silent bool) Alert {
	counts.Severity = a.Severity
	a.traces = counts
	a.closed = false
	a.endedAt = time.Time{}
	if counts.firing() == 0 {
		a.Status = Ended
		return a
	}
	a.Severity = Tally{unresolved: counts.Firing}.Level()
	a.Status = Firing
	if silent {
		a.Status = Silent
	}
	return a
}

const (
	traceColumns = "status, severity, episode, dated, heard_at, ended_at, generation"
	selectTraces = "SELECT key, " + traceColumns + " FROM alert_traces WHERE project = ? AND "
)

var traceTable = store.NewTable("alert_traces", "project, key, "+traceColumns).Replacing(2, "status")

func traceKey(alertKey, traceID string) string { return alertKey + "/" + traceID }

// cutTraceKey undoes traceKey.
func cutTraceKey(key string) (alertKey, traceID string) {
	length := strings.IndexByte(key, '/') + 1 + alertIDLength
	return key[:length], key[length+1:]
}

func scanTrace(row store.Row) (key string, a Alert, err error) {
	err = row.Scan(&key, (*string)(&a.Status), (*string)(&a.Severity), &a.episode, &a.dated,
		&a.HeardAt, &a.endedAt, &a.generation)
	return key, a, err
}

// readTraces adds to the rows those of the traces that exist. Their alerts must have been read.
func (rows alertRows) readTraces(r store.Reader, traceKeys []string) error {
	var wanted []string
	for _, key := range traceKeys {
		if alertKey, _ := cutTraceKey(key); rows.alerts[alertKey].isSplit() {
			wanted = append(wanted, key)
		}
	}
	return eachIn(r, into(rows.traces, scanTrace), selectTraces+"key IN", rows.project, distinct(wanted))
}

// putTrace replaces a trace's state, and moves its alert's counts with it.
func (rows alertRows) putTrace(key string, counts *traceCounts, after Alert) {
	before := rows.traces[key].asOf(counts.Generation)
	after = after.withOwnEnd(counts.ClearedAt)
	after.generation = counts.Generation
	if after.Status == Silent { // Only a whole alert is silent.
		after.Status = Firing
	}
	counts.count(before, after)
	rows.traces[key] = after
}

// split returns an alert that exists as a split one, with its counts up to date. The caller must put it.
func (rows alertRows) split(key string) Alert {
	a := rows.alerts[key]
	closedAt := rows.closedAt(key)
	if a.isSplit() {
		if a.closed {
			a.traces.clear(a.episode, closedAt)
		}
		return a
	}
	counts := traceCounts{Generation: 1, Severity: a.Severity}
	if a.closed || (a.Status == Ended && a.TraceID == "") {
		counts.clear(a.episode, a.resolvedAt(closedAt))
	}
	rows.putTrace(traceKey(key, a.TraceID), &counts, a)
	a.traces = counts
	return a
}

// hearOnTrace returns a split alert as it stands after one more notice, and whether that began an episode.
func (rows alertRows) hearOnTrace(key string, h HeardOnTrace, at moment) (after Alert, began bool) {
	a := rows.split(key)
	counts := a.traces
	after = a.unsplit().hear(h.Heard, at.now)
	after.HeardAt = at.now

	before, known := rows.traces[traceKey(key, h.TraceID)]
	var onTrace Alert
	if h.endsEveryTrace(known) {
		if counts.isEndedBy(h.Heard) {
			counts.clear(after.episode, at.now)
		}
	} else {
		before = before.asOf(counts.Generation)
		if !known {
			before = counts.unheard()
		}
		at.closedAt = counts.ClearedAt
		onTrace = before.hearAt(h.Heard, at)
		rows.putTrace(traceKey(key, h.TraceID), &counts, onTrace)
	}

	fires := h.Status == Firing && onTrace.Status == Firing
	if fires {
		after.About = h.About
	} else if counts.firing() > 0 { // The words of a trace that is well do not describe the others.
		after.About = a.About
	}
	return after.withTraces(counts, a.Status == Silent && !fires), onTrace.beginsAfter(before)
}

// endsEveryTrace reports whether a notice is a resolve that names no trace of its own. A trace that only came with the
// request, or that is given as the root too, is the notice's own if the alert has been heard of on it.
func (h HeardOnTrace) endsEveryTrace(heardOnIt bool) bool {
	borrowed := h.TraceInherited || h.TraceID == h.RootTraceID
	return h.Status == Ended && (h.TraceID == "" || (borrowed && !heardOnIt))
}

// isEndedBy reports whether a resolve for every trace is news, and neither stale nor a duplicate.
func (c traceCounts) isEndedBy(h Heard) bool {
	if c.firing() == 0 {
		return c.ClearedAt.IsZero() || h.StartsAt.UnixMicro() > c.ClearedThrough
	}
	return h.StartsAt.IsZero() || h.StartsAt.UnixMicro() >= c.Began
}
