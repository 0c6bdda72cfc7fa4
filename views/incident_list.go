package views

import (
	"strconv"
	"time"

	"github.com/sluice-console/sluice/internal/words"
	"github.com/sluice-console/sluice/queue/incident"
)

// IncidentList is the data of /incidents.
type IncidentList struct {
	Tab, Trace   string
	Cursor, Next string
	Rows         []IncidentRow

	// Deprecated: no page reads it.
	Arrivals []incident.Summary
	// Deprecated: no page reads it.
	Seq int64
}

// IncidentRow is an incident in the place where it was listed, which may be that of one since merged into it.
type IncidentRow struct {
	incident.Summary
	ListedAs string
}

// Filter is what the tab and the search ask for. A search looks in every state.
func (l IncidentList) Filter(person string) incident.Filter {
	switch {
	case l.Trace != "":
		return incident.Filter{State: incident.AnyState, Trace: l.Trace}
	case l.Tab == "mine":
		return incident.Filter{Assignee: person}
	case l.Tab == "resolved":
		return incident.Filter{State: incident.StateResolved}
	default:
		return incident.Filter{}
	}
}

func (l IncidentList) link(cursor string) string {
	return Link("/incidents", "tab", l.Tab, "trace", l.Trace, "cursor", cursor)
}

// RefreshLink is the address at which the list is brought up to date.
func (l IncidentList) RefreshLink() string { return l.link(l.Cursor) }

func (l IncidentList) tabs(unresolved int) []tab {
	current := func(name string) bool { return l.Trace == "" && l.Tab == name }
	return []tab{
		{label: "Unresolved", href: "/incidents", count: unlessZero(unresolved), current: current("")},
		{label: "Assigned to you", href: "/incidents?tab=mine", current: current("mine")},
		{label: "Resolved", href: "/incidents?tab=resolved", current: current("resolved")},
	}
}

func (l IncidentList) pages() (first, next string) {
	return pick(l.Cursor != "", l.link(""), ""), pick(l.Next != "", l.link(l.Next), "")
}

func (r IncidentRow) urgency() string {
	return pick(r.Unresolved() && r.Severity == incident.Critical, "critical", "")
}

func severityBadge(severity incident.Severity) Badge {
	tones := map[incident.Severity]Tone{incident.Critical: Red, incident.Warning: Amber}
	return Badge{words.Capitalized(severity), tones[severity]}
}

func incidentBadge(i incident.Incident, now time.Time) Badge {
	switch {
	case !i.Unresolved():
		return Badge{"Resolved", Green}
	case i.IsSnoozed(now):
		return Badge{"Snoozed", Neutral}
	case i.State == incident.StateOpen:
		return Badge{"Open", Amber}
	default:
		return Badge{"Acknowledged", Neutral}
	}
}

// alertStanding words a tally: "3 firing · 1 silent".
func alertStanding(t incident.Tally) string {
	heard := t.Firing() - t.Silent
	if t.Firing() == 0 {
		return pick(t.Alerts == 1, "resolved", "all resolved")
	}
	return dotted(
		pick(heard > 0, strconv.FormatInt(heard, 10)+" firing", ""),
		pick(t.Silent > 0, strconv.FormatInt(t.Silent, 10)+" silent", ""),
	)
}
