package views

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/sluice-console/sluice/internal/duration"
	"github.com/sluice-console/sluice/internal/words"
	"github.com/sluice-console/sluice/queue/gate"
	"github.com/sluice-console/sluice/queue/incident"
	"github.com/sluice-console/sluice/store"
)

const timelineShown = 60

// Incident is the data of an incident's page.
type Incident struct {
	incident.Story
	Operators []string
	Upstream  *Upstream // It is nil unless the incident is about a vendor behind the gateway.

	// Deprecated: no page reads it.
	KindsShown int
}

// IncidentAlerts is a page of an incident's alerts.
type IncidentAlerts struct {
	incident.Summary
	Kind, Cursor string
	Alerts       store.Page[incident.Alert]
}

func (a IncidentAlerts) pages() (first, next string) {
	link := func(cursor string) string {
		return Link(incident.Path(a.ID)+"/alerts", "kind", a.Kind, "cursor", cursor)
	}
	return pick(a.Cursor != "", link(""), ""), pick(a.Alerts.Next != "", link(a.Alerts.Next), "")
}

// RefreshLink is the address at which the page is brought up to date.
func (i Incident) RefreshLink() string { return i.path("") }

func (i Incident) path(action string) string { return incident.Path(i.ID) + action }

func (i Incident) standing() string {
	lasted := pick(i.Unresolved(), "open for ", "was open for ") + duration.Rough(i.Lasted(i.At))
	kinds := pick(i.MoreKinds, "more than ", "") + words.Count(len(i.Kinds), "kind")
	assignee := pick(i.Assignee == "", "", "assigned to "+i.Assignee)
	return dotted(lasted, words.Count(i.Tally.Alerts, "alert")+" of "+kinds, assignee)
}

// showsTrace is false where a vendor's incident could only name one of its many traces.
func (i Incident) showsTrace() bool {
	return i.TraceID != "" && (i.Vendor == "" || len(i.Waterfall.Steps) > 0 || i.ViewerURL != "")
}

// pulseEnd keeps a resolved incident's sparklines on the minutes in which something happened.
func (i Incident) pulseEnd() time.Time { return pick(i.Unresolved(), i.At, i.Tally.HeardAt) }

// figure marks a count as a lower bound where some of the work was not counted.
func (i Incident) figure(n int) string { return strconv.Itoa(n) + pick(i.Partial() && n > 0, "+", "") }

func (i Incident) assignees() []option {
	options := []option{{"", "Nobody"}}
	for _, name := range i.Operators {
		options = append(options, option{name, name})
	}
	return options
}

var snoozeOptions = []option{{"30m", "30 minutes"}, {"1h", "1 hour"}, {"4h", "4 hours"}, {"1d", "1 day"}}

var safetyBadges = map[incident.Safety]Badge{
	incident.Contained:   {"Contained", Green},
	incident.Uncontained: {"Not contained", Amber},
	incident.Unseen:      {"Unknown", Amber},
}

var moveButtons = map[incident.Move]string{
	incident.HaltAgent:       "Halt…",
	incident.CancelReviews:   "Cancel…",
	incident.RevokeToken:     "Open tokens",
	incident.ResolveOutcomes: "Settle outcomes",
	incident.CheckAction:     "Open action",
	incident.CloseBreaker:    "See breaker",
	incident.HaltWork:        "Halt…",
	incident.TopUp:           "Top up…",
	incident.OpenRunbook:     "Open runbook",
	incident.DecideReviews:   "Review",
	incident.CheckAccess:     "Open audit",
	incident.LiftHalt:        "Lift…",
}

// steps leaves out the moves that have their buttons at the top of the page.
func (i Incident) steps() (steps []incident.NextAction) {
	for _, step := range i.Next {
		if step.Move == incident.ResolveOutcomes && strings.HasPrefix(step.Link, "/reviews/") {
			step.Link = Link(step.Link, "incident", i.ID) // The decision then leads back here.
		}
		switch {
		case moveButtons[step.Move] == "":
		case step.Move == incident.HaltWork && i.Vendor != "" && i.Work.Busy:
			// Each further call to a failing vendor can become one more unknown outcome.
			steps = slices.Insert(steps, 0, step)
		default:
			steps = append(steps, step)
		}
	}
	return steps
}

// fromIncident is the ID of the incident whose outcomes the person is working through, if the page's address names one.
func fromIncident(ctx context.Context) string {
	_, query, _ := strings.Cut(frameOf(ctx).Page, "?")
	values, _ := url.ParseQuery(query) // Whatever can be read is kept.
	return values.Get("incident")
}

// shownTimeline gives the latest entries and every earlier note or other response, and counts the rest.
func (i Incident) shownTimeline() (shown []incident.Entry, left int) {
	for n, entry := range i.Timeline {
		if n < timelineShown || entry.IsResponse() {
			shown = append(shown, entry)
		}
	}
	return shown, len(i.Timeline) - len(shown)
}

// ResolveCheck is the data of the page that asks before it resolves an incident.
type ResolveCheck struct {
	incident.Detail
	Rehearsed incident.Change
}

// ended counts the alerts that the rehearsal ended.
func (c ResolveCheck) ended() int64 {
	return c.Rehearsed.Before.Tally.Firing() - c.Rehearsed.After.Tally.Firing()
}

// HaltCheck is the data of the page that asks before it halts an incident's work, or lifts a halt on it.
type HaltCheck struct {
	incident.Detail
	Lifting *gate.Halt          // It is nil if the page offers to halt.
	After   *incident.SafeState // It is what the rehearsal left, or nil if there was none.
	Gone    bool                // The halt that the page was asked for is not in force on this work.
}

// spanPath names the spans from the outermost down to a failure.
func spanPath(f incident.Failure) string {
	var names []string
	if len(f.Path) > 0 && f.Path[0].ParentID != "" {
		names = append(names, "…")
	}
	for _, span := range f.Path {
		names = append(names, span.Name)
	}
	return strings.Join(append(names, f.Name), " › ")
}

// spanFacts names a span's trace only where it starts, since the spans under it share that.
func spanFacts(step incident.Step) string {
	return dotted(step.Service, pick(step.Depth == 0, "trace "+step.TraceID, ""), labelLine(step.Attributes))
}

// ownAlertLabels puts the names of Sluice's own alerts into words.
var ownAlertLabels = map[string]string{
	"OutcomeUnknown":      "Unknown outcome",
	"OutcomeContradicted": "Reports of an outcome disagree",
	"BreakerOpen":         "Breaker open",
	"ClockSkew":           "The clock is wrong",
	"AccessDenied":        "Access denied",
	"ReviewStranded":      "Too few people to decide a review",
	"TokenFlood":          "A token sends too many requests",
	"CostOverrun":         "A cost was higher than its hold",
}

// alertLabel keeps the name that another sender gave its alert.
func alertLabel(alert incident.Alert) string {
	return cmp.Or(pick(alert.Own, ownAlertLabels[alert.Name], ""), alert.Name)
}

func alertBadge(status incident.Status) Badge {
	tones := map[incident.Status]Tone{incident.Firing: Red, incident.Silent: Amber, incident.Ended: Green}
	return Badge{words.Capitalized(status), tones[status]}
}

func labelLine(labels map[string]string) string {
	var pairs []string
	for _, name := range slices.Sorted(maps.Keys(labels)) {
		pairs = append(pairs, name+"="+labels[name])
	}
	return strings.Join(pairs, ", ")
}

// The sparkline's drawing area.
const pulseStep, pulseHeight = 10, 20

// pulseBar is the height of one minute. A minute with nothing in it keeps a hairline.
func pulseBar(count int64, all []int64) int64 {
	if count == 0 {
		return 1
	}
	return max(3, count*pulseHeight/slices.Max(all))
}

// spanOffset is how far across the waterfall a time falls.
func spanOffset(w incident.Waterfall, at time.Time) float64 {
	return 99.5 * at.Sub(w.From).Seconds() / cmp.Or(w.To.Sub(w.From).Seconds(), 1)
}

func spanPercent(share float64) string { return fmt.Sprintf("%.2f%%", share) }

func spanLength(d time.Duration) string {
	switch {
	case d < time.Second:
		return fmt.Sprintf("%d ms", d.Milliseconds())
	case d < time.Minute:
		return fmt.Sprintf("%.1f s", d.Seconds())
	default:
		return duration.Rough(d)
	}
}
