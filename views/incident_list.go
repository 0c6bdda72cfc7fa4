package views

import (
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/internal/words"
	"github.com/sluice-console/sluice/policy/account"
	"github.com/sluice-console/sluice/queue/incident"
)

// IncidentList is the data of /incidents.
type IncidentList struct {
	Tab, Trace   string
	Cursor, Next string
	Rows         []IncidentRow

	Words, Service, Severity, Assignee, From, To string
	FilterFault                                  *problem.Error // It is the mistake in those, if there is one.

	// Deprecated: no page reads it.
	Arrivals []incident.Summary
	// Deprecated: no page reads it.
	Seq int64
}

// IncidentRow is an incident in the place where it was listed, which may be that of one since merged into it.
type IncidentRow struct {
	incident.Summary
	ListedAs string
	Services []string         // It holds one more than ServicesShown, if there are more.
	FoundBy  incident.Episode // It is the earlier episode that the filter found, or else zero.
}

// ServicesShown is how many services a row of the list names.
const ServicesShown = 3

// ReadIncidentList reads the tab, the search, the filter and the cursor from the query of an address.
func ReadIncidentList(query url.Values) IncidentList {
	l := IncidentList{Tab: query.Get("tab"), Cursor: query.Get("cursor")}
	l.searchAndFilter().read(query)
	return l
}

func (l *IncidentList) filterBar() filterBar {
	return filterBar{
		{"service", "Service", &l.Service},
		{"severity", "Severity", &l.Severity},
		{"assignee", "Assignee", &l.Assignee},
		{"trace", "Trace ID", &l.Trace},
		{"from", "From (UTC)", &l.From},
		{"to", "To (UTC)", &l.To},
	}
}

func (l *IncidentList) searchAndFilter() filterBar {
	return append(l.filterBar(), filterField{"q", "The search", &l.Words})
}

// HasField reports whether a problem's field is the search, or one of the filter's.
func (l IncidentList) HasField(name string) bool { return l.searchAndFilter().label(name) != "" }

func (l IncidentList) isFiltered() bool { return len(l.searchAndFilter().used()) > 0 }

func (l IncidentList) filterInputs() (inputs []input) {
	for _, field := range l.filterBar() {
		in := field.input()
		if field.name == "severity" {
			in.options = []option{{"", "Any"}}
			for _, severity := range slices.Backward(incident.Severities) {
				in.options = append(in.options, option{string(severity), words.Capitalized(severity)})
			}
		}
		if field.name != "assignee" || l.Tab != "mine" {
			inputs = append(inputs, in)
		}
	}
	return inputs
}

// shownTab is the tab that was asked for. If none was, a search or a filter looks in every state.
func (l IncidentList) shownTab() string {
	if slices.Contains([]string{"unresolved", "mine", "resolved", "all"}, l.Tab) {
		return l.Tab
	}
	return pick(l.isFiltered(), "all", "unresolved")
}

// Filter is what the tab, the search and the filter ask for.
func (l IncidentList) Filter(person string) incident.Filter {
	filter := incident.Filter{
		State:    incident.State(l.shownTab()),
		Trace:    l.Trace,
		Assignee: account.FoldName(l.Assignee),
		Severity: incident.Severity(l.Severity),
		Words:    l.Words,
		Service:  l.Service,
		From:     l.From,
		To:       l.To,
	}
	if l.Tab == "mine" {
		filter.State = incident.AnyUnresolved
		filter.Assignee = person
	}
	return filter
}

func (l IncidentList) link(cursor string) string {
	return Link("/incidents", append(l.searchAndFilter().pairs(), "tab", l.Tab, "cursor", cursor)...)
}

// RefreshLink is the address at which the list is brought up to date.
func (l IncidentList) RefreshLink() string { return l.link(l.Cursor) }

// tabs keep the search and the filter.
func (l IncidentList) tabs(unresolved int) []tab {
	to := func(name, label, count string) tab {
		there := l
		there.Tab = pick(name == "unresolved" && !l.isFiltered(), "", name)
		there.Assignee = pick(name == "mine", "", l.Assignee)
		return tab{label: label, href: there.link(""), count: count, current: l.shownTab() == name}
	}
	return []tab{
		to("unresolved", "Unresolved", unlessZero(unresolved)),
		to("mine", "Assigned to you", ""),
		to("resolved", "Resolved", ""),
		to("all", "All", ""),
	}
}

func (l IncidentList) pages() (first, next string) {
	return pick(l.Cursor != "", l.link(""), ""), pick(l.Next != "", l.link(l.Next), "")
}

func (r IncidentRow) services() string {
	shown := r.Services[:min(len(r.Services), ServicesShown)]
	return strings.Join(shown, ", ") + pick(len(r.Services) > ServicesShown, " and more", "")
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
