package incident

import (
	"cmp"
	"maps"
	"slices"
	"strings"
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
	alertKey, _ := cutTraceKey(key)
	target := source
	if rows.alerts[alertKey].exists() {
		target = rows.split(alertKey)
	} else { // The alert's occurrences arrive with its own row.
		target.Occurrences = 0
		target.traces.Firing = [3]int64{}
	}
	counts := target.traces
	rows.putTrace(key, &counts, absorb(rows.traces[key].asOf(counts.Generation), onTrace))
	rows.put(alertKey, target.unsplit().withTraces(counts, allSilent(target, source)))
}

// absorbByTrace takes in an alert of a merged incident. Its end on one trace is not its end on another.
func (rows alertRows) absorbByTrace(key string, source Alert) {
	target := rows.alerts[key]
	sameTrace := !target.exists() || (!target.isSplit() && target.TraceID == source.TraceID)
	if source.Own || (sameTrace && !source.isSplit()) {
		rows.put(key, absorb(target, source))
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

// allSilent reports whether what is unresolved of two records of an alert is no longer heard from.
func allSilent(a, b Alert) bool { return a.Status != Firing && b.Status != Firing }
