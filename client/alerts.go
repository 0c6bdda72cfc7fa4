package client

import (
	"context"
	"fmt"
	"net/http"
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

// Alert is a word on something that is wrong. Its Name, Service and Labels make it that alert.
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

// Resolved returns the word that this episode of the alert is over.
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
	return fmt.Sprintf("sluice: %d of %d alerts were rejected; alert %d: %s", len(e.Rejected), e.Accepted+len(e.Rejected), e.Rejected[0].Index, e.Rejected[0].Detail)
}

// SendAlerts sends alerts as one batch. If some have faults, the error is a *RejectedAlertsError.
// A retry after a lost reply counts their occurrences again, and changes nothing else.
func (c *Client) SendAlerts(ctx context.Context, alerts ...Alert) error {
	body := map[string][]Alert{"alerts": append([]Alert{}, alerts...)}
	receipt, err := call[RejectedAlertsError](ctx, c, request{method: http.MethodPost, path: "/alerts", body: body})
	if err == nil && len(receipt.Rejected) > 0 {
		return &receipt
	}
	return err
}
