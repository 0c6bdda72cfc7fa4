package incident

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"
)

// traces moves the rows of split alerts' traces. They go before the alerts, whose counts they are read by.
func (m move) traces() (int, error) {
	moved, err := take(m, "alert_traces", selectTraces, scanTrace)
	if err != nil || len(moved) == 0 {
		return 0, err
	}
	keys := slices.Sorted(maps.Keys(moved))
	var targetKeys, sourceKeys []string
	for _, key := range keys {
		alertKey, _ := cutTraceKey(key)
		targetKeys = append(targetKeys, alertKey)
		sourceKeys = append(sourceKeys, keyOf(m.from, strings.TrimPrefix(alertKey, wholeKey(alertKey))))
	}
	sources, err := readAlertRows(m.w, m.project, sourceKeys)
	if err != nil {
		return 0, err
	}
	rows, err := readAlertRows(m.w, m.project, targetKeys)
	if err != nil {
		return 0, err
	}
	if err := rows.readTraces(m.w, keys); err != nil {
		return 0, err
	}
	for i, key := range keys {
		source := sources.split(sourceKeys[i])
		rows.absorbTrace(key, source, moved[key].asOf(source.traces.Generation).withOwnEnd(source.traces.ClearedAt))
	}
	return len(moved), rows.save(m.w)
}

// absorbTrace takes in the state of one trace of source, which is an alert of a merged incident.
func (rows alertRows) absorbTrace(key string, source, onTrace Alert) {
	alertKey, traceID := cutTraceKey(key)
	target := source
	if rows.alerts[alertKey].exists() {
		target = rows.split(alertKey)
	} else { // The alert's occurrences arrive with its own row.
		target.Occurrences = 0
		target.traces.Firing = [3]int64{}
	}
	counts := target.traces
	before := rows.traces[key].asOf(counts.Generation)
	rows.putTrace(key, &counts, absorbOnTrace(before, onTrace, counts.ClearedAt, traceID != ""))
	rows.put(alertKey, target.unsplit().withTraces(counts, allSilent(target, source)))
}

// absorbByTrace takes in an alert of a merged incident. Its end on one trace is not its end on another.
func (rows alertRows) absorbByTrace(key string, source Alert) {
	target := rows.alerts[key]
	sameTrace := !target.exists() || (!target.isSplit() && target.TraceID == source.TraceID)
	if source.Own {
		rows.put(key, absorb(target, source))
		return
	}
	if sameTrace && !source.isSplit() {
		sameWork := source.TraceID != "" || source.RootTraceID == target.RootTraceID
		rows.put(key, absorbOnTrace(target, source, rows.closedAt(key), sameWork))
		return
	}
	if source.isSplit() { // Its traces have arrived, so the target is split as well.
		source = source.unsplit()
	} else {
		rows.absorbTrace(traceKey(key, source.TraceID), source, source)
	}
	silent := allSilent(target, source)
	target = rows.split(key)
	joined := absorb(target.unsplit(), source)
	joined.group = cmp.Or(target.group, source.group)
	rows.put(key, joined.withTraces(target.traces, silent))
}

// absorbOnTrace is absorb for two records of an alert on one trace, or on none. A resolve in one ends the other only
// if both are about the same work, and it came after the other was last heard. Records with no trace may be about
// different work, since their roots were not known to be one.
func absorbOnTrace(target, source Alert, closedAt time.Time, sameWork bool) Alert {
	fires, ended := target, source
	if source.unresolved() {
		fires, ended = source, target
	}
	if !fires.unresolved() || ended.Status != Ended {
		return absorb(target, source)
	}
	if sameWork && !fires.HeardAt.After(ended.resolvedAt(closedAt)) {
		return absorb(target, source)
	}
	fires.Occurrences += ended.Occurrences
	return fires
}

// allSilent reports whether what is unresolved of two records of an alert is no longer heard from.
func allSilent(a, b Alert) bool { return a.Status != Firing && b.Status != Firing }
