package api

import (
	"strings"
	"time"

	"github.com/sluice-console/sluice/internal/money"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/incident"
)

type incidentDocument struct {
	ID             string               `json:"id"`
	URL            string               `json:"url"`
	Title          string               `json:"title"`
	RootTraceID    string               `json:"root_trace_id" doc:"Empty if the incident is a vendor's or a group's."`
	Vendor         string               `json:"vendor,omitempty"`
	Group          string               `json:"group,omitempty"`
	RootTraceIDs   []string             `json:"root_trace_ids,omitempty" doc:"The roots that a vendor's incident touches, up to 1,000."`
	State          incident.State       `json:"state" enum:"open,acknowledged,resolved"`
	Severity       incident.Severity    `json:"severity" enum:"info,warning,critical" doc:"The worst that is firing; once resolved, the worst of its latest episode."`
	Episode        int64                `json:"episode" doc:"The number of its latest episode."`
	AlertCount     int64                `json:"alert_count" doc:"Distinct alerts."`
	FiringCount    int64                `json:"firing_count" doc:"Those that have not resolved, silent ones included."`
	SilentCount    int64                `json:"silent_count"`
	Occurrences    int64                `json:"occurrences" doc:"How often its alerts were reported as firing."`
	Impact         incidentImpact       `json:"impact"`
	SafeState      incidentSafeState    `json:"safe_state" doc:"Once the incident has resolved, as it was then."`
	NextActions    []incidentNextAction `json:"next_actions"`
	Assignee       string               `json:"assignee,omitempty"`
	OpenedAt       time.Time            `json:"opened_at"`
	LastAlertAt    time.Time            `json:"last_alert_at"`
	AcknowledgedBy string               `json:"acknowledged_by,omitempty"`
	AcknowledgedAt time.Time            `json:"acknowledged_at,omitzero"`
	SnoozedUntil   time.Time            `json:"snoozed_until,omitzero"`
	ResolvedBy     string               `json:"resolved_by,omitempty" doc:"sluice if it resolved by itself."`
	ResolvedAt     time.Time            `json:"resolved_at,omitzero"`
}

type incidentImpact struct {
	Runs            int          `json:"runs"`
	Services        int          `json:"services"`
	PendingReviews  int          `json:"pending_reviews"`
	RunningActions  int          `json:"running_actions"`
	UnknownOutcomes int          `json:"unknown_outcomes"`
	Held            money.Amount `json:"held"`
	Spent           money.Amount `json:"spent"`
	RunIDs          []string     `json:"run_ids"`
	ServiceNames    []string     `json:"service_names"`
	Partial         bool         `json:"partial,omitempty" doc:"There is more than was counted, so the figures are lower bounds."`
}

type incidentSafeState struct {
	State   incident.Safety `json:"state" enum:"contained,uncontained,unknown"`
	Summary string          `json:"summary"`
	Reasons []string        `json:"reasons"`
}

type incidentNextAction struct {
	Type  incident.Move `json:"type" doc:"halt_agent, cancel_reviews, revoke_token, resolve_outcomes, check_action, halt, top_up, runbook, decide_reviews, check_access, lift_halt, close_breaker, acknowledge or resolve."`
	Label string        `json:"label"`
	URL   string        `json:"url" doc:"The page on which to do it."`
}

func (a *API) incidentDocument(d incident.Detail) incidentDocument {
	doc := incidentDocument{
		ID:             d.ID,
		URL:            a.q.PublicURL + incident.Path(d.ID),
		Title:          d.Title,
		RootTraceID:    d.RootTraceID,
		Vendor:         d.Vendor,
		Group:          d.Group,
		RootTraceIDs:   d.Roots,
		State:          d.State,
		Severity:       d.Severity,
		AlertCount:     d.Tally.Alerts,
		FiringCount:    d.Tally.Firing(),
		SilentCount:    d.Tally.Silent,
		Occurrences:    d.Tally.Occurrences,
		Impact:         incidentImpactOf(d),
		SafeState:      incidentSafeStateOf(d.SafeState),
		Episode:        d.Episode.Number,
		NextActions:    []incidentNextAction{},
		Assignee:       d.Assignee,
		OpenedAt:       d.OpenedAt,
		LastAlertAt:    d.Tally.HeardAt,
		AcknowledgedBy: policy.NameOf(d.Acknowledged.By),
		AcknowledgedAt: d.Acknowledged.At,
		ResolvedBy:     policy.NameOf(d.Resolved.By),
		ResolvedAt:     d.Resolved.At,
	}
	if d.IsSnoozed(a.q.Store.Now()) {
		doc.SnoozedUntil = d.Snooze.Until
	}
	for _, next := range d.Next {
		doc.NextActions = append(doc.NextActions, incidentNextAction{
			Type:  next.Move,
			Label: next.Label,
			URL:   a.nextActionURL(next, d.Project),
		})
	}
	return doc
}

func incidentSafeStateOf(s incident.SafeState) incidentSafeState {
	doc := incidentSafeState{State: s.State, Summary: s.Summary}
	for _, reason := range s.Reasons {
		doc.Reasons = append(doc.Reasons, reason.Text)
	}
	return doc
}

func incidentImpactOf(d incident.Detail) incidentImpact {
	return incidentImpact{
		Runs:            len(d.Runs),
		Services:        len(d.Services),
		RunIDs:          append([]string{}, d.Runs...),
		ServiceNames:    append([]string{}, d.Services...),
		PendingReviews:  d.Work.PendingReviews,
		RunningActions:  d.Work.Running,
		UnknownOutcomes: d.Work.Unknown,
		Held:            d.Work.Held,
		Spent:           d.Work.Spent,
		Partial:         d.Partial(),
	}
}

// nextActionURL names the project, except in a link to one review or incident, whose ID is enough to find it.
func (a *API) nextActionURL(next incident.NextAction, project string) string {
	if strings.HasPrefix(next.Link, "/reviews/") || strings.HasPrefix(next.Link, "/incidents/") {
		return next.URL(a.q.PublicURL)
	}
	return next.URLInProject(a.q.PublicURL, project)
}
