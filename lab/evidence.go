package lab

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/sluice-console/sluice/internal/duration"
	"github.com/sluice-console/sluice/lab/internal/probe"
	"github.com/sluice-console/sluice/queue/report"
)

// maxItems bounds each list that a probe gives for one run.
const maxItems = 1000

// readEffects asks the far side what this run did to it. If the list is too long or has a flawed record,
// it returns the effects that it could read together with an error, since those may already show a duplicate.
func (t *trial) readEffects(ctx context.Context, round *probe.Round) ([]report.Effect, error) {
	source := t.plan.Lab.Evidence.Effects
	if source.Probe == "" {
		return nil, nil
	}
	records, err := round.List(ctx, source)
	if err != nil {
		return nil, err
	}
	if len(records) > maxItems {
		records = records[:maxItems]
		err = errors.New("there are more than 1000 records")
	}
	var effects []report.Effect
	for _, record := range records {
		effect := report.Effect{
			Run:    t.name,
			Key:    t.redact(probe.Field(record, "key")),
			ID:     t.redact(probe.Field(record, "id")),
			Tenant: probe.Field(record, "tenant"),
		}
		if effect.Tenant != t.plan.BlastRadius.FixtureTenant {
			effect.Tenant = t.redact(effect.Tenant)
		}
		if effect.Key == "" {
			err = errors.New("a record has no key, which says what the effect was for")
			continue
		}
		effects = append(effects, effect)
	}
	slices.SortFunc(effects, func(a, b report.Effect) int {
		return cmp.Or(strings.Compare(a.Key, b.Key), strings.Compare(a.ID, b.ID))
	})
	return effects, err
}

// breaksRules reports whether sorted effects hold a duplicate, or a write outside the fixture tenant.
func (t *trial) breaksRules(effects []report.Effect) bool {
	for i, effect := range effects {
		duplicate := i > 0 && effect.Key == effects[i-1].Key
		outside := effect.Tenant != "" && effect.Tenant != t.plan.BlastRadius.FixtureTenant
		if duplicate || outside {
			return true
		}
	}
	return false
}

func (t *trial) recordEffects(effects []report.Effect, err error) {
	if err != nil {
		t.say("%s: lab.evidence.effects: %v", t.name, err)
	}
	t.edit(func(r *report.Report) {
		r.Effects = append(r.Effects, effects...)
		t.run().EffectsRead = err == nil && t.plan.Lab.Evidence.Effects.Probe != ""
	})
}

// The fields that are kept of a span and of an incident, each with the paths where it may be found.
var (
	spanFields = map[string][]string{
		"trace_id":       {"trace_id", "traceId"},
		"span_id":        {"span_id", "spanId"},
		"parent_span_id": {"parent_span_id", "parentSpanId"},
		"name":           {"name"},
		"status":         {"status.code", "status"},
		"start":          {"start", "start_time", "startTimeUnixNano"},
		"end":            {"end", "end_time", "endTimeUnixNano"},
	}
	incidentFields = map[string][]string{
		"id": {"id"}, "root_trace_id": {"root_trace_id"}, "state": {"state"}, "severity": {"severity"},
		"alert_count": {"alert_count"}, "safe_state": {"safe_state.state"},
	}
)

// collectExtras reads the evidence that is taken once, when a run is over.
func (t *trial) collectExtras(ctx context.Context) {
	evidence := t.plan.Lab.Evidence
	round := t.round(t.name)
	var spans, incidents []any
	var spansErr, incidentsErr error
	if evidence.Traces.Probe != "" {
		var tree any
		tree, spansErr = round.Read(ctx, evidence.Traces)
		spans = findSpans(tree)
	}
	if evidence.Incidents.Probe != "" {
		incidents, incidentsErr = round.List(ctx, evidence.Incidents)
	}
	t.trace.Spans = t.keepFields(spans, spanFields)
	t.trace.Incidents = t.keepFields(incidents, incidentFields)
	drillErr := t.readDrill(ctx, round)
	if err := errors.Join(spansErr, incidentsErr, drillErr); err != nil {
		t.say("%s: lab.evidence: %v", t.name, err)
	}
}

// findSpans takes a flat list, or OTLP's nested one.
func findSpans(node any) []any {
	if probe.Field(node, spanFields["span_id"]...) != "" {
		return []any{node}
	}
	children, _ := node.([]any)
	object, _ := node.(map[string]any)
	for _, name := range slices.Sorted(maps.Keys(object)) {
		children = append(children, object[name])
	}
	var spans []any
	for _, child := range children {
		spans = append(spans, findSpans(child)...)
	}
	return spans
}

// keepFields keeps only the listed fields of each record, and redacts their values.
func (x *experiment) keepFields(records []any, fields map[string][]string) []map[string]string {
	var kept []map[string]string
	for _, record := range records[:min(len(records), maxItems)] {
		values := map[string]string{}
		for name, paths := range fields {
			if text := probe.Field(record, paths...); text != "" {
				values[name] = x.redact(text)
			}
		}
		kept = append(kept, values)
	}
	return kept
}

// readDrill keeps the worst loss of all the faulted runs. If one cannot be read, the loss is unknown.
func (t *trial) readDrill(ctx context.Context, round *probe.Round) error {
	evidence := t.plan.Lab.Evidence
	isDrill := t.plan.RecoveryPointSeconds != nil && evidence.DataLossSeconds.Probe != ""
	if !isDrill || t.role != report.Faulted || !t.judged {
		return nil
	}
	loss, err := t.readDataLoss(ctx, round)
	var lost []string
	if evidence.Unrecovered.Probe != "" {
		items, listErr := round.List(ctx, evidence.Unrecovered)
		for _, item := range items[:min(len(items), maxItems)] {
			lost = append(lost, cmp.Or(t.redact(cmp.Or(probe.Text(item), probe.Field(item, "id"))), "unnamed"))
		}
		err = errors.Join(err, listErr)
	}
	t.edit(func(r *report.Report) {
		r.Drill.Unrecovered = append(r.Drill.Unrecovered, lost...)
		if earlier := r.Drill.DataLoss; err != nil || (earlier == nil && t.index > 1) {
			r.Drill.DataLoss = nil
		} else if earlier == nil || loss > *earlier {
			r.Drill.DataLoss = &loss
		}
	})
	return err
}

func (t *trial) readDataLoss(ctx context.Context, round *probe.Round) (duration.Duration, error) {
	text, err := round.Text(ctx, t.plan.Lab.Evidence.DataLossSeconds)
	if err != nil {
		return 0, err
	}
	seconds, err := strconv.ParseFloat(text, 64)
	if inRange := seconds >= 0 && seconds < 1e8; err != nil || !inRange {
		return 0, errors.New("data_loss_seconds is not a number of seconds")
	}
	return duration.Duration(time.Duration(seconds*1000+0.5) * time.Millisecond), nil
}
