package incident_test

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"

	"github.com/sluice-console/sluice/queue/incident"
)

func span(traceID, id, parent string, second int) incident.Span {
	at := began.Add(time.Duration(second) * time.Second)
	return incident.Span{
		TraceID:  traceID,
		SpanID:   id,
		ParentID: parent,
		Name:     id,
		Service:  "render",
		StartsAt: at,
		EndsAt:   at.Add(time.Second),
	}
}

func failed(s incident.Span) incident.Span {
	s.Failed, s.Cause = true, "Timeout"
	return s
}

func (f fixture) export(spans ...incident.Span) {
	f.T.Helper()
	f.OK(f.Incidents.ReceiveSpans(f.T.Context(), f.monitor, spans))
}

func outline(w incident.Waterfall) (lines []string) {
	for _, step := range w.Steps {
		lines = append(lines, strings.Repeat(">", step.Depth)+step.Name)
	}
	return lines
}

func TestAFailedSpanAlertsOnceAndItsTraceIsDrawnUntilItExpires(t *testing.T) {
	eachFixture(t, func(t *testing.T, f fixture) {
		f.Policy("incidents: {trace_url: 'https://jaeger.example.org/trace/{trace_id}'}")
		submit := failed(span("shot", "submit", "", 3))
		submit.StartedBy = "episode"
		spans := []incident.Span{
			submit,
			submit,
			span("episode", "plan", "produce", 1),
			span("episode", "produce", "", 0),
			span("episode", "orphan", "gone", 2),
			span("episode", "hen", "egg", 4),
			span("episode", "egg", "hen", 5),
		}
		f.export(spans...)
		f.export(spans...)
		story := f.story(f.expect(incident.StateOpen, 1, 1, 1).ID)
		want := []string{"produce", ">plan", "orphan", "submit", "hen", ">egg"}
		if got := outline(story.Waterfall); !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
		if story.Title != "submit failed: Timeout" || story.ViewerURL != "https://jaeger.example.org/trace/episode" {
			t.Errorf("got %q, at %s", story.Title, story.ViewerURL)
		}

		f.Advance(71 * time.Hour)
		f.export(span("episode", "late", "", 9))
		f.Advance(time.Hour)
		if got := outline(f.story(story.ID).Waterfall); !slices.Equal(got, []string{"late"}) {
			t.Errorf("after three days the spans are %q", got)
		}
	})
}

func TestALongWaterfallKeepsItsFailures(t *testing.T) {
	eachFixture(t, func(t *testing.T, f fixture) {
		spans := []incident.Span{
			span("t1", "produce", "", 0),
			span("t1", "last", "produce", 500),
			failed(span("t1", "submit", "last", 501)),
		}
		for i := range 200 {
			spans = append(spans, span("t1", strconv.Itoa(i), "produce", 1+i))
		}
		f.export(spans...)
		w := f.story(f.only().ID).Waterfall
		if got := outline(w); !w.More || len(got) != 60 || !slices.Equal(got[58:], []string{">last", ">>submit"}) {
			t.Errorf("got %q", got)
		}
	})
}

func TestTheTimelineKeepsTheNotesOfMergedIncidents(t *testing.T) {
	eachFixture(t, func(t *testing.T, f fixture) {
		f.send(firing("Slow", "shot", incident.Warning))
		old := f.only().ID
		f.OK(f.Incidents.AddNote(t.Context(), f.operator, old, "it began with the deploy"))
		f.send(firing("Down", "episode", incident.Critical))
		f.link("shot", "episode")
		got := fmt.Sprint(f.story(old).Timeline)
		if !strings.Contains(got, "dana noted: “it began with the deploy”") || !strings.Contains(got, "merged") {
			t.Errorf("got %s", got)
		}
	})
}

func TestTheExportKeepsASendersTextAsText(t *testing.T) {
	eachFixture(t, func(t *testing.T, f fixture) {
		const hostile = "a|b ![x](http://a.example/x) <img src=x> www.a.example **`c`**\u202e"
		alert := firing(hostile, "t1", incident.Critical)
		alert.Summary = hostile + "\n# heading"
		alert.Service = hostile
		alert.RunbookURL = "https://wiki.example.org/a>b(c)"
		f.send(alert)
		f.OK(f.Incidents.AddNote(t.Context(), f.operator, f.only().ID, alert.Summary))
		var page bytes.Buffer
		markdown := f.story(f.only().ID).Markdown(f.PublicURL)
		f.OK(goldmark.New(goldmark.WithExtensions(extension.GFM)).Convert(markdown, &page))
		for text, want := range map[string]int{
			"<h1>":                             1,
			"<table>":                          2,
			"<img":                             0,
			"raw HTML":                         0,
			"<strong>":                         0,
			"<code>":                           0,
			"\u202e":                           0,
			`href="http://`:                    0,
			"<td>a|b ![x](http://a.example/x)": 2,
			`href="https://wiki.example.org/a%3Eb(c)"`: 1,
			"Safe state: unknown":                      1,
		} {
			if got := strings.Count(page.String(), text); got != want {
				t.Errorf("%q occurs %d times, want %d, in\n%s", text, got, want, &page)
			}
		}
	})
}
