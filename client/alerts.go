package client

import (
	"context"
	"fmt"
	"time"
)

// Severity is how bad an alert, or an incident, is.
type Severity string

// The severities. Sluice assumes SeverityWarning.
const (
	SeverityInfo     Severity = "info"
	SeverityWarning  Severity = "warning"
	SeverityCritical Severity = "critical"
)

// AlertStatus is where an alert stands.
type AlertStatus string

// The statuses. Sluice assumes AlertFiring, and only Sluice says AlertSilent.
const (
	AlertFiring   AlertStatus = "firing"
	AlertResolved AlertStatus = "resolved"
	AlertSilent   AlertStatus = "silent"
)

// Alert reports that something is wrong. Its Name, Service and Labels together identify it.
type Alert struct {
	Name     string            `json:"name"`
	Status   AlertStatus       `json:"status,omitempty"`
	Severity Severity          `json:"severity,omitempty"`
	Summary  string            `json:"summary,omitempty"`
	Service  string            `json:"service,omitempty"`
	Labels   map[string]string `json:"labels,omitempty"`
	// StartsAt names the episode. With it, duplicates and any order of arrival are harmless.
	StartsAt    time.Time `json:"starts_at,omitzero"`
	RunbookURL  string    `json:"runbook_url,omitempty"`
	RunID       string    `json:"run_id,omitempty"`
	TraceID     string    `json:"trace_id,omitempty"`
	RootTraceID string    `json:"root_trace_id,omitempty"`
	Group       string    `json:"group,omitempty"` // gathers alerts that have no trace
}

// Resolved returns a copy of the alert that, when sent, ends this episode.
func (a Alert) Resolved() Alert {
	a.Status = AlertResolved
	return a
}

// AlertRejection names an alert that Sluice could not take, by its place among those sent.
type AlertRejection struct {
	Index  int    `json:"index"`
	Detail string `json:"detail"`
}

// RejectedAlertsError lists the alerts of a batch that were left out. The others were taken.
type RejectedAlertsError struct {
	Accepted int              `json:"accepted"`
	Rejected []AlertRejection `json:"rejected"`
}

func (e *RejectedAlertsError) Error() string {
	first := e.Rejected[0]
	return fmt.Sprintf("sluice: %d of %d alerts were rejected; alert %d: %s",
		len(e.Rejected), e.Accepted+len(e.Rejected), first.Index, first.Detail)
}

// SendAlerts sends alerts as one batch. If some have faults, the error is a *RejectedAlertsError.
// A retry after a lost reply counts their occurrences again, and changes nothing else.
func (c *Client) SendAlerts(ctx context.Context, alerts ...Alert) error {
	body := map[string][]Alert{"alerts": append([]Alert{}, alerts...)}
	receipt, err := post[RejectedAlertsError](ctx, c, "/alerts", body)
	if err != nil {
		return err
	}
	if len(receipt.Rejected) > 0 {
		return &receipt
	}
	return nil
}
