package incident_test

import (
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/internal/testenv"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue"
	"github.com/sluice-console/sluice/queue/incident"
	"github.com/sluice-console/sluice/store"
	"github.com/sluice-console/sluice/store/storetest"
)

// expectListed checks the titles that a filter lists, both on one page and on pages of one.
func (f fixture) expectListed(filter incident.Filter, want ...string) {
	f.T.Helper()
	for _, size := range []int{1, store.DefaultLimit} {
		var got []string
		for paging := (store.Paging{Limit: size}); ; {
			page, err := f.Incidents.List(f.T.Context(), f.operator, filter, paging)
			f.OK(err)
			for _, i := range page.Items {
				got = append(got, i.Title)
			}
			if page.Next == "" {
				break
			}
			paging.Cursor = page.Next
		}
		if !slices.Equal(got, want) {
			f.T.Errorf("%+v in pages of %d lists %q, want %q", filter, size, got, want)
		}
	}
}

func (f fixture) idOf(traceID string) string {
	f.T.Helper()
	return f.list(incident.Filter{State: incident.AnyState, Trace: traceID})[0].ID
}

func ofService(service string, n incident.Notice) incident.Notice {
	n.Service = service
	return n
}

func TestTheWorstIncidentsComeFirstWhetherOrNotTheyAreAnswered(t *testing.T) {
	eachFixture(t, func(t *testing.T, f fixture) {
		for _, severity := range incident.Severities {
			for _, name := range []string{"older " + string(severity), string(severity), "answered " + string(severity)} {
				f.send(firing(name, name, severity))
			}
			f.OK(f.Incidents.Acknowledge(t.Context(), f.operator, f.idOf("answered "+string(severity)), ""))
		}
		f.send(ended(firing("over", "over", incident.Critical)))
		f.expectListed(incident.Filter{State: incident.AnyState},
			"critical", "older critical", "answered critical", "warning", "older warning", "answered warning",
			"info", "older info", "answered info", "over")
		f.expectListed(incident.Filter{State: incident.StateAcknowledged},
			"answered critical", "answered warning", "answered info")
		f.expectListed(incident.Filter{State: incident.StateOpen, Severity: incident.Info}, "info", "older info")
		f.expectListed(incident.Filter{Assignee: "dana", Severity: incident.Warning}, "answered warning")
		f.expectListed(incident.Filter{State: incident.StateResolved, Severity: incident.Critical}, "over")
	})
}

func TestAnIncidentIsFoundByItsWordsAndServices(t *testing.T) {
	eachFixture(t, func(t *testing.T, f fixture) {
		const root = "4bf92f3577b34da6a3ce929d0e0e4736"
		slow := labelled(ofService("Billing-API", firing("HighLatency", root, incident.Critical)), "host", "db_7")
		slow.Summary = "Über slow"
		f.send(slow)
		f.send(ended(slow), ofService("billing", firing("Full", "t2", incident.Info)))
		other := f.AddProject("other")
		elsewhere := fixture{World: other, monitor: other.Machine("tempo", policy.Monitor)}
		elsewhere.send(ofService("billing", firing("Elsewhere", "t2", incident.Info)))

		f.expectListed(incident.Filter{Service: "Billing-API"}, "Über slow")
		f.expectListed(incident.Filter{Service: "Billing-API", State: incident.AnyUnresolved})
		f.expectListed(incident.Filter{Words: "BILLING"}, "Full", "Über slow")
		f.expectListed(incident.Filter{Words: "billing", Trace: "t2"}, "Full")
		const traceparent = "00-" + root + "-00f067aa0ba902b7-01"
		for _, text := range []string{"über billing", "highlat", "db_7", traceparent, f.idOf(root)} {
			f.expectListed(incident.Filter{Words: text}, "Über slow")
		}
		for _, text := range []string{"über full", "%", "db_8", "service", "elsewhere", strings.Repeat("ü ", 80) + "z"} {
			f.expectListed(incident.Filter{Words: text})
		}
		found, err := f.Search(t.Context(), f.operator, queue.SearchRequest{Text: "Billing-API"})
		f.OK(err)
		if len(found.Incidents.Items) != 1 {
			t.Errorf("the console's search finds %+v", found.Incidents.Items)
		}
	})
}

func TestAStormOfOneKindHidesNoOtherFromASearch(t *testing.T) {
	eachFixture(t, func(_ *testing.T, f fixture) {
		names := []string{"Slow", "Full", "Down"}
		var storm []incident.Notice
		for n := range 60 * len(names) {
			storm = append(storm, labelled(firing(names[n%len(names)], "t1", incident.Info), "host", strconv.Itoa(n)))
		}
		f.send(storm...)
		f.expectListed(incident.Filter{Words: "slow full down"}, f.only().Title)
	})
}

func TestAnIncidentIsFoundByTheDaysOnWhichItWasOpen(t *testing.T) {
	eachFixture(t, func(_ *testing.T, f fixture) {
		day := func(n int) string { return storetest.Start.AddDate(0, 0, n).Format(time.DateOnly) }
		twice := firing("twice", "t1", incident.Warning)
		long := firing("long", "t2", incident.Warning)
		f.send(twice, long)
		f.send(ended(twice))
		f.Clock.Advance(24 * time.Hour)
		f.send(ended(long))
		f.Clock.Advance(48 * time.Hour)
		f.send(startingAt(twice, f.Clock.Now()))

		for n, want := range map[int][]string{-1: {}, 0: {"twice", "long"}, 1: {"long"}, 2: {}, 3: {"twice"}} {
			f.expectListed(incident.Filter{From: day(n), To: day(n)}, want...)
		}
		f.expectListed(incident.Filter{From: day(2)}, "twice")
		f.expectListed(incident.Filter{To: day(2)}, "twice", "long")
	})
}

func TestAnIncidentIsFoundByAnEarlierEpisode(t *testing.T) {
	eachFixture(t, func(t *testing.T, f fixture) {
		first := ofService("billing", firing("Slow", "t1", incident.Critical))
		first.Summary = "Invoices lag"
		f.send(first)
		first.Summary = "Recovered" // Now only the episode has the old title.
		f.send(ended(first))
		yesterday := f.Clock.Now().Format(time.DateOnly)
		f.Clock.Advance(24 * time.Hour)
		f.send(ofService("mail", firing("Full", "t1", incident.Info)))
		today := f.Clock.Now().Format(time.DateOnly)
		id := f.only().ID

		for filter, want := range map[incident.Filter]string{
			{Words: "invoices lag"}:                      "Invoices lag",
			{To: yesterday, Severity: incident.Critical}: "Invoices lag",
			{To: yesterday, Service: "billing"}:          "Invoices lag",
			{From: yesterday}:                            "",
			{From: today, Severity: incident.Info}:       "",
			{Words: "full"}:                              "",
		} {
			f.expectListed(filter, "Full")
			earlier, err := f.Incidents.EarlierEpisodes(t.Context(), f.operator, filter, []string{id})
			f.OK(err)
			if earlier[id].Title != want {
				t.Errorf("%+v points to the episode %q, want %q", filter, earlier[id].Title, want)
			}
		}
		f.expectListed(incident.Filter{To: yesterday, Severity: incident.Info})
		f.expectListed(incident.Filter{From: today, Severity: incident.Critical})
		for _, text := range []string{"invoices", "billing"} {
			found, err := f.Search(t.Context(), f.operator, queue.SearchRequest{Text: text})
			f.OK(err)
			if len(found.Incidents.Items) != 1 {
				t.Errorf("the console's search for %s finds %+v", text, found.Incidents.Items)
			}
		}
	})
}

func TestABadFilterNamesItsField(t *testing.T) {
	eachFixture(t, func(t *testing.T, f fixture) {
		for field, filter := range map[string]incident.Filter{
			"state":    {State: "merged"},
			"severity": {Severity: "loud"},
			"service":  {Service: "a\x00"},
			"q":        {Words: "a\x00"},
			"from":     {From: "yesterday"},
			"to":       {From: "2027-01-05", To: "2027-01-03"},
		} {
			_, err := f.Incidents.List(t.Context(), f.operator, filter, store.Paging{})
			if fault, ok := problem.As(err); !ok || fault.Field != field {
				t.Errorf("%+v gives %v, want a fault of %s", filter, err, field)
			}
		}
	})
}

func TestARareWordIsFoundPastWhatOneStepExamines(t *testing.T) {
	testenv.Slow(t, "it opens 300 incidents")
	eachFixture(t, func(_ *testing.T, f fixture) {
		many := []incident.Notice{firing("Rare", "rare", incident.Info)}
		for n := range 300 {
			many = append(many, firing("Common", strconv.Itoa(n), incident.Info))
		}
		f.send(many...)
		f.expectListed(incident.Filter{Words: "rare"}, "Rare")
	})
}

func TestAGroupIsNamedByItsLabels(t *testing.T) {
	for group, want := range map[string]string{
		`{}:{alertname="DiskFull", job="db"}`:             "group alertname=DiskFull, job=db",
		`{}/{team=~"a}:{b"}/{x="y"}:{path="C:\\ \"x\"}"}`: `group path=C:\ "x"}`,
		`{}/{team="a"}:{}`:                                "group with no labels",
		`{}:{alertname="A", cut="sho`:                     `group alertname=A, cut="sho`,
		`nightly "backup"`:                                `group nightly "backup"`,
	} {
		if got := (incident.Scope{Group: group}).Phrase(); got != want {
			t.Errorf("%s is %q, want %q", group, got, want)
		}
	}
}
