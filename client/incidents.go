package client

import (
	"context"
	"iter"
	"net/url"
	"time"
)

// IncidentState is where an incident stands.
type IncidentState string

// The states, and one that a filter can use for all three.
const (
	IncidentOpen         IncidentState = "open"
	IncidentAcknowledged IncidentState = "acknowledged"
	IncidentResolved     IncidentState = "resolved"
	AnyIncidentState     IncidentState = "all"
)

// Incident is the alerts of one root trace, vendor or group, with what they mean.
type Incident struct {
	ID           string        `json:"id"`
	URL          string        `json:"url"`
	Title        string        `json:"title"`
	RootTraceID  string        `json:"root_trace_id"`
	Vendor       string        `json:"vendor"`
	Group        string        `json:"group"`
	RootTraceIDs []string      `json:"root_trace_ids"` // that a vendor's incident touches
	State        IncidentState `json:"state"`
	Severity     Severity      `json:"severity"`
	Episode      int           `json:"episode"` // the number of the latest
	AlertCount   int           `json:"alert_count"`
	FiringCount  int           `json:"firing_count"` // silent ones included
	SilentCount  int           `json:"silent_count"`
	Occurrences  int           `json:"occurrences"`
	Impact       Impact        `json:"impact"`
	SafeState    SafeState     `json:"safe_state"`
	NextActions  []NextAction  `json:"next_actions"`
	Assignee     string        `json:"assignee"`
	OpenedAt     time.Time     `json:"opened_at"`
	SnoozedUntil time.Time     `json:"snoozed_until"`
	ResolvedAt   time.Time     `json:"resolved_at"`
}

// Impact is the work that an incident affects.
type Impact struct {
	Runs            int      `json:"runs"`
	Services        int      `json:"services"`
	PendingReviews  int      `json:"pending_reviews"`
	RunningActions  int      `json:"running_actions"`
	UnknownOutcomes int      `json:"unknown_outcomes"`
	Held            Money    `json:"held"`
	Spent           Money    `json:"spent"`
	RunIDs          []string `json:"run_ids"`
	ServiceNames    []string `json:"service_names"`
	Partial         bool     `json:"partial"` // the figures are lower bounds
}

// SafeState is whether an incident can still do harm through the gate.
type SafeState struct {
	State   string   `json:"state"` // contained, uncontained or unknown
	Summary string   `json:"summary"`
	Reasons []string `json:"reasons"`
}

// NextAction is a step for a person, and the page on which to take it.
type NextAction struct {
	Type  string `json:"type"`
	Label string `json:"label"`
	URL   string `json:"url"`
}

// IncidentAlert is an alert as an incident holds it.
type IncidentAlert struct {
	Alert
	ID          string    `json:"id"`
	Occurrences int       `json:"occurrences"`
	LastHeardAt time.Time `json:"last_heard_at"`
	Own         bool      `json:"own"` // raised by Sluice itself

	FiringTraces int `json:"firing_traces"` // zero unless it has named several
}

// IncidentFilter picks incidents. The zero value is the unresolved ones.
type IncidentFilter struct {
	State       IncidentState
	RootTraceID string // or any trace under that root
	Vendor      string
	Assignee    string
	Severity    Severity

	// With any of the rest and no State, incidents in every state are listed.
	Words    string    // Each is in a title, the group, the vendor, a service or an alert.
	Service  string    // It is a service's whole name.
	From, To time.Time // They pick the incidents that were open in this period. To is not included.
}

// Incidents lists incidents: the worst first, then the unanswered, then the latest. Resolved ones come last.
func (c *Client) Incidents(ctx context.Context, f IncidentFilter) iter.Seq2[Incident, error] {
	return pages[Incident](ctx, c, "/incidents", url.Values{
		"state":         {string(f.State)},
		"root_trace_id": {f.RootTraceID},
		"vendor":        {f.Vendor},
		"assignee":      {f.Assignee},
		"severity":      {string(f.Severity)},
		"q":             {f.Words},
		"service":       {f.Service},
		"from":          {timeParameter(f.From)},
		"to":            {timeParameter(f.To)},
	})
}

// Incident reads an incident. If it has been merged, the answer is the one that took it in.
func (c *Client) Incident(ctx context.Context, id string) (Incident, error) {
	return get[Incident](ctx, c, incidentPath(id))
}

// IncidentAlerts lists an incident's alerts.
func (c *Client) IncidentAlerts(ctx context.Context, id string) iter.Seq2[IncidentAlert, error] {
	return pages[IncidentAlert](ctx, c, incidentPath(id)+"/alerts", nil)
}

// AcknowledgeIncident says that you are on it. Like the calls below, it takes an operator's personal token.
func (c *Client) AcknowledgeIncident(ctx context.Context, id, note string) (Incident, error) {
	return c.changeIncident(ctx, id, "/acknowledge", "note", note)
}

// ResolveIncident ends an incident, and the alerts that still fire in it.
func (c *Client) ResolveIncident(ctx context.Context, id, note string) (Incident, error) {
	return c.changeIncident(ctx, id, "/resolve", "note", note)
}

// ReopenIncident calls people back to a resolved incident.
func (c *Client) ReopenIncident(ctx context.Context, id, note string) (Incident, error) {
	return c.changeIncident(ctx, id, "/reopen", "note", note)
}

// AddIncidentNote adds a note to the timeline.
func (c *Client) AddIncidentNote(ctx context.Context, id, note string) (Incident, error) {
	return c.changeIncident(ctx, id, "/notes", "note", note)
}

// AssignIncident hands an incident to an operator, or with "" to nobody.
func (c *Client) AssignIncident(ctx context.Context, id, assignee string) (Incident, error) {
	return c.changeIncident(ctx, id, "/assign", "assignee", assignee)
}

// SnoozeIncident holds back its notifications for a while, unless it gets worse. Zero ends a snooze.
func (c *Client) SnoozeIncident(ctx context.Context, id string, d time.Duration) (Incident, error) {
	return c.changeIncident(ctx, id, "/snooze", "duration", d.String())
}

func (c *Client) changeIncident(ctx context.Context, id, verb, field, value string) (Incident, error) {
	return post[Incident](ctx, c, incidentPath(id)+verb, map[string]string{field: value})
}

func incidentPath(id string) string { return "/incidents/" + url.PathEscape(id) }
