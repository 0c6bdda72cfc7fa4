package incident

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/sluice-console/sluice/internal/check"
	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/queue/search"
	"github.com/sluice-console/sluice/store"
)

// States for a Filter that stand for several.
const (
	AnyUnresolved State = "unresolved"
	AnyState      State = "all"
)

// Filter picks incidents. The zero value is the unresolved ones.
// A list that is given a bad filter fails with a problem that names the field as the API does.
type Filter struct {
	State    State
	Trace    string // any trace of the root; it also finds a vendor's incident that touches the root
	Vendor   string
	Assignee string
	Severity Severity // It is the incident's now or, with From or To, that of an episode in the period.

	// With any of the rest and no State, the list has incidents in every state.
	Words    string // Each is in a title, the scope, a service, an alert or a note. Or it is an ID or a trace.
	Service  string // It is the whole name of a service that an alert names, or of the vendor.
	From, To string // They are read by check.Period, and pick the incidents that were open in that period.
}

// ImpliedState is the filter's state, or else that which its other fields imply.
func (f Filter) ImpliedState() State {
	if f.Words != "" || f.Service != "" || f.hasPeriod() {
		return cmp.Or(f.State, AnyState)
	}
	return cmp.Or(f.State, AnyUnresolved)
}

func (f Filter) hasPeriod() bool { return f.From != "" || f.To != "" }

func (f Filter) validate() error {
	return cmp.Or(
		check.OneOf("state", f.ImpliedState(), StateOpen, StateAcknowledged, StateResolved, AnyUnresolved, AnyState),
		check.OneOf("severity", cmp.Or(f.Severity, Info), Severities...),
		check.Line("service", f.Service, check.MaxKey),
	)
}

// wants reports whether the filter's state takes in a position, or a band of them.
func (f Filter) wants(position string) bool {
	switch state := f.ImpliedState(); state {
	case AnyState:
		return true
	case AnyUnresolved:
		return position < statePrefixes[StateResolved]
	default:
		return strings.HasPrefix(position, statePrefixes[state])
	}
}

// matcher is a Filter that has been checked, and made ready for one project.
type matcher struct {
	Filter
	r       store.Reader
	project string
	words   []string

	match    store.Where // It tests a row i of incidents for the service, the words and the period.
	episode  store.Where // It tests a row e of that incident's episodes for the period.
	firstSeq int64       // It is the first event of the period, or zero if there is no period.
}

func newMatcher(r store.Reader, project string, f Filter) (m matcher, err error) {
	if err := f.validate(); err != nil {
		return m, err
	}
	m = matcher{Filter: f, r: r, project: project}
	const hasService = `(i.scope = ? OR (SELECT 1 FROM incident_ties t
		WHERE t.project = i.project AND t.incident = i.id AND t.kind = 'service' AND t.name = ?) IS NOT NULL)`
	m.match.If(f.Service != "", hasService, Scope{Vendor: f.Service}.key(), f.Service)
	if err := m.addWords(); err != nil {
		return m, err
	}
	return m, m.addPeriod()
}

// wordSource is a place in which a word may be, for a row i of incidents.
type wordSource struct{ rows, text string }

var wordSources = []wordSource{
	// Appending an empty text hides the project from the planner, which would otherwise read all of its entries.
	{"search_entries s WHERE s.may_change = 1 AND s.id = i.id AND s.project || '' = i.project", "s.words"},
	{episodesOfRow, "lower(e.title)"},
	{"incident_ties t WHERE t.project = i.project AND t.incident = i.id AND t.kind = 'service'", "lower(t.name)"},
	{latestNotes, jsonText("n.data", "text note title severity root_trace_id vendor group why remind_at")},
	{"(SELECT about FROM alerts WHERE " + firstKeys + ") a WHERE TRUE", alertText()},
	{
		// Alerts are stored kind by kind, so this adds one of each kind, which a storm of another would hide.
		`(SELECT (SELECT about FROM alerts WHERE project = k.project AND key > k.key ORDER BY key LIMIT 1) AS about
			FROM alert_tallies k WHERE ` + firstKeys + ") a WHERE TRUE",
		alertText(),
	},
}

// latestNotes picks the notes n among the latest events of a row i of incidents, with those given on acknowledging
// or resolving it.
const latestNotes = `(SELECT type, data FROM events WHERE stream = i.project AND subject = i.id
	ORDER BY seq DESC LIMIT 100) n WHERE (n.type = 'incident.noted' OR n.data LIKE '%"note":%')`

// firstKeys picks the first alerts or kinds of a row i of incidents.
// The character 0 comes straight after the slash that ends the ID in a key.
const firstKeys = "project = i.project AND key > i.id || '/' AND key < i.id || '0' ORDER BY key LIMIT 50"

// alertText is the start of an alert's About as text.
func alertText() string {
	return jsonText("substr(a.about, 1, 4000)", "name service labels summary runbook_url run_id trace_id root_trace_id")
}

// jsonText is some JSON in lower case, without the names of its fields, which would match every row.
func jsonText(text, fields string) string {
	for field := range strings.FieldsSeq(fields) {
		text = fmt.Sprintf(`replace(%s, '"%s":', '')`, text, field)
	}
	return "lower(" + text + ")"
}

// addWords picks the incidents that have each of the words somewhere, and those that the whole text names.
func (m *matcher) addWords() error {
	query, err := search.Parse(m.Words)
	if err != nil || query.Text == "" {
		return err
	}
	m.words = query.Words
	var all store.Where
	for _, word := range m.words {
		var tests []string
		var args []any
		for _, source := range wordSources {
			contains := search.Contains(source.text, word)
			// A subquery that gives a value is run for its one row. PostgreSQL may run an EXISTS for the whole table.
			tests = append(tests, "(SELECT 1 FROM "+source.rows+" AND "+contains.SQL()+" LIMIT 1) IS NOT NULL")
			args = append(args, contains.Args()...)
		}
		all.And("("+strings.Join(tests, " OR ")+")", args...)
	}
	named, err := OnTrace(m.r, m.project, query.Trace)
	if err != nil {
		return err
	}
	byID, err := Find(m.r, m.project, query.Text)
	if err != nil && !problem.Is(err, problem.NotFound) {
		return err
	}
	ids := queryArgs(byID.ID, named)
	m.match.And("(i.id IN ("+store.Placeholders(len(ids))+") OR "+all.SQL()+")", append(ids, all.Args()...)...)
	return nil
}

// addPeriod picks the incidents that had an episode in the period.
func (m *matcher) addPeriod() error {
	if !m.hasPeriod() {
		return nil
	}
	from, to, err := check.Period(m.From, m.To)
	if err != nil {
		return err
	}
	if !to.IsZero() && !to.After(from) {
		return problem.Field("to", "must be after the start of the period")
	}
	m.episode = openBetween(from, to)
	m.episode.If(m.Severity != "", "(e.severity = ? OR (e.ended_at = 0 AND i.level = ?))", m.Severity, m.Severity)
	m.match.And("(SELECT 1 FROM "+episodesOfRow+" AND "+m.episode.SQL()+" LIMIT 1) IS NOT NULL", m.episode.Args()...)
	m.firstSeq, _, err = store.SeqRange(m.r, m.project, from, to)
	return err
}

// endOf is a bound above the positions in a band that the filter may pick.
// The resolved incidents come latest first, so those that ended before the period are never read.
func (m *matcher) endOf(band string) string {
	if band != statePrefixes[StateResolved] || m.firstSeq == 0 {
		return store.PrefixEnd(band)
	}
	return Incident{State: StateResolved, MovedSeq: m.firstSeq - 1}.position()
}

// hasSeverity tests an incident as it now stands. With a period, the episodes have been tested instead.
func (f Filter) hasSeverity(i Incident) bool {
	return f.Severity == "" || f.Severity == i.Severity || f.hasPeriod()
}
