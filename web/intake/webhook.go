package intake

import (
	"cmp"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/sluice-console/sluice/internal/check"
	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/internal/trace"
	"github.com/sluice-console/sluice/queue/incident"
)

// webhook is what a message says of all its alerts.
type webhook struct {
	status      string
	groupKey    string
	groupLabels map[string]string

	truncatedAlerts int
	reason          string // why it was sent; only a newer Alertmanager says
}

type webhookAlert struct {
	Status      string            `json:"status"`
	Labels      map[string]string `json:"labels"`
	Annotations map[string]string `json:"annotations"`
	StartsAt    string            `json:"startsAt"`
	EndsAt      string            `json:"endsAt"`
}

// ParseWebhook reads a message from Alertmanager or Grafana, and ignores the fields that it does not know.
func ParseWebhook(body []byte, now time.Time) ([]incident.Offer, error) {
	offers, _, err := ParseWebhookWithGroup(body, now)
	return offers, err
}

// ParseWebhookWithGroup is ParseWebhook, and also gives what the message says about its whole group.
func ParseWebhookWithGroup(body []byte, now time.Time) ([]incident.Offer, incident.GroupStatus, error) {
	var message webhook
	fields := map[string]any{"status": &message.status, "groupKey": &message.groupKey, "groupLabels": &message.groupLabels}
	fields["truncatedAlerts"] = &message.truncatedAlerts
	fields["notification_reason"] = &message.reason
	items, err := splitAlerts(body, func(name string, decoder *json.Decoder) error {
		var value json.RawMessage
		if err := decoder.Decode(&value); err != nil {
			return err
		}
		if fields[name] == nil {
			return nil
		}
		if err := checkSize(name, value); err != nil {
			return err
		}
		// The value is well formed. One of the wrong type, such as the oldest senders' numeric groupKey, is ignored.
		_ = json.Unmarshal(value, fields[name])
		return nil
	})
	if err != nil {
		return nil, incident.GroupStatus{}, err
	}
	offers := make([]incident.Offer, len(items))
	group := message.group()
	for i, item := range items {
		offers[i].Notice, offers[i].Fault = message.notice(item, now)
		offers[i].Group = group
	}
	return offers, message.groupStatus(items, offers), nil
}

func (w webhook) group() string {
	var pairs []string
	for _, name := range slices.Sorted(maps.Keys(w.groupLabels)) {
		pairs = append(pairs, name+"="+w.groupLabels[name])
	}
	return fitLine(cmp.Or(w.groupKey, strings.Join(pairs, ", ")))
}

func (w webhook) notice(item []byte, now time.Time) (n incident.Notice, err error) {
	if err := checkSize("the alert", item); err != nil {
		return n, err
	}
	var alert webhookAlert
	if err := json.Unmarshal(item, &alert); err != nil {
		if mistyped, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && mistyped.Field != "" {
			return n, problem.Field(mistyped.Field, "holds a value of the wrong type (%s)", mistyped.Value)
		}
		return n, problem.Field("the alert", "must be an object")
	}
	if len(alert.Labels) == 0 {
		return n, problem.Field("labels", "is required")
	}
	n.StartsAt, err = parseTime("startsAt", alert.StartsAt)
	if err != nil {
		return n, err
	}
	said := gather(alert.Labels, alert.Annotations)
	n.About = alert.about(said)
	n.Severity = severityOf(said.first("severity", "priority", "level"))
	n.Status = alert.status(w.status, now)
	return n, nil
}

func (a webhookAlert) status(ofMessage string, now time.Time) incident.Status {
	if stated := cmp.Or(a.Status, ofMessage); stated != "" {
		return incident.Status(strings.ToLower(stated))
	}
	if end, _ := parseTime("endsAt", a.EndsAt); !end.IsZero() && !end.After(now) {
		return incident.Ended
	}
	return incident.Firing
}

func parseTime(field, text string) (time.Time, error) {
	at, err := time.Parse(time.RFC3339, text)
	if err != nil && text != "" {
		return at, problem.Field(field, "must be an RFC 3339 time")
	}
	return at, nil
}

func (a webhookAlert) about(said hints) incident.About {
	about := incident.About{
		Name:    cmp.Or(fitLine(a.Labels["alertname"]), "Unnamed alert"),
		Service: fitLine(gather(a.Labels).first("service", "servicename", "app", "job")),
		Summary: fitProse(said.first("summary", "title", "description", "message"), incident.MaxSummary),
		Labels:  map[string]string{},
		Origin: trace.Origin{
			RunID:       fitLine(said.first("runid")),
			TraceID:     fitLine(cmp.Or(said.first("traceid"), trace.FromTraceparent(said.first("traceparent")))),
			RootTraceID: fitLine(said.first("roottraceid")),
		},
	}
	for name, value := range a.Labels {
		if name != "alertname" {
			about.Labels[fitLine(name)] = fit(value, incident.MaxLabelValue)
		}
	}
	if runbook := said.first("runbookurl", "runbook"); check.WebURL("runbook_url", runbook) == nil {
		about.RunbookURL = runbook
	}
	return about
}

// hints are labels and annotations by their folded names.
type hints map[string]string

// gather prefers the earlier of its sources. It leaves out what a template prints for a missing value.
func gather(sources ...map[string]string) hints {
	said := hints{}
	for _, source := range sources {
		for _, name := range slices.Sorted(maps.Keys(source)) {
			value := strings.TrimSpace(source[name])
			key := foldKey(name)
			if said[key] == "" && value != "<no value>" && value != "[no value]" {
				said[key] = value
			}
		}
	}
	return said
}

func (h hints) first(keys ...string) string {
	for _, key := range keys {
		if h[key] != "" {
			return h[key]
		}
	}
	return ""
}

// severityOf maps the words that teams use. One that it does not know is a warning.
func severityOf(word string) incident.Severity {
	switch foldKey(word) {
	case "critical", "crit", "page", "error", "fatal", "emergency", "alert", "severe", "high", "urgent", "disaster",
		"p0", "p1", "sev0", "sev1":
		return incident.Critical
	case "info", "information", "informational", "notice", "none", "debug", "low", "p4", "p5", "sev4", "sev5":
		return incident.Info
	default:
		return incident.Warning
	}
}
