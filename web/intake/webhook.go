package intake

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/sluice-console/sluice/internal/check"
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

// ParseWebhook reads a message from Alertmanager or Grafana, and ignores the fields that it does not know.
// Every alert that it returns is valid: see webhook_alert.go.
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
		offers[i].Notice = message.notice(item, now)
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

func (w webhook) notice(item []byte, now time.Time) incident.Notice {
	alert := readAlert(item)
	said := gather(alert.Labels, alert.Annotations)
	status := alert.status(w.status, now)
	n := incident.Notice{
		About:    alert.about(said, status),
		Status:   status,
		Severity: severityOf(said.first("severity", "priority", "level")),
		StartsAt: alert.start(),
	}
	alert.remarkOnUnmeasuredEnd(status)
	if len(alert.remarks) > 0 {
		n.About = n.WithRemark(strings.Join(alert.remarks, " "))
	}
	return n
}

func (a *webhookAlert) about(said hints, status incident.Status) incident.About {
	summary := cmp.Or(a.unmeasuredSummary(status), said.first("summary", "title", "description", "message"))
	about := incident.About{
		Name:    cmp.Or(fitLine(a.Labels["alertname"]), "Unnamed alert"),
		Service: fitLine(gather(a.Labels).first("service", "servicename", "app", "job")),
		Summary: fitProse(summary, incident.MaxSummary),
		Labels:  a.fittedLabels(),
		Origin: trace.Origin{
			RunID:       fitLine(said.first("runid")),
			TraceID:     fitLine(cmp.Or(said.first("traceid"), trace.FromTraceparent(said.first("traceparent")))),
			RootTraceID: fitLine(said.first("roottraceid")),
		},
	}
	if name := strings.TrimSpace(a.Labels["alertname"]); name != "" && name != about.Name {
		a.remark("Its name was trimmed to fit.")
	}
	if about.Summary != summary {
		a.remark("Its summary was trimmed to fit.")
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
