package incident_test

import (
	"fmt"
	"slices"
	"strconv"
	"testing"

	"github.com/sluice-console/sluice/internal/testenv"
	"github.com/sluice-console/sluice/queue/incident"
)

// failurePaths gives each failure as its trace and the names down to it.
func failurePaths(w incident.Waterfall) (paths []string) {
	for _, failure := range w.Failures {
		path := failure.TraceID + ":"
		for _, span := range failure.Path {
			path += span.Name + ">"
		}
		paths = append(paths, path+failure.Name)
	}
	return paths
}

func TestAFailureIsFoundPastAThousandSpans(t *testing.T) {
	testenv.Slow(t, "it stores 1,100 spans")
	eachFixture(t, func(t *testing.T, f fixture) {
		spans := []incident.Span{
			span("t1", "produce", "", 0),
			span("t1", "last", "produce", 2000),
			failed(span("t1", "submit", "last", 2001)),
		}
		for i := range 1100 {
			spans = append(spans, span("t1", strconv.Itoa(i), "produce", 1+i))
		}
		f.export(spans...)
		w := f.story(f.only().ID).Waterfall
		if got := failurePaths(w); !slices.Equal(got, []string{"t1:produce>last>submit"}) || w.MoreFailures {
			t.Errorf("the failures are %q", got)
		}
		if got := outline(w); !w.More || !slices.Equal(got[58:], []string{">last", ">>submit"}) {
			t.Errorf("the waterfall is %q", got)
		}
	})
}

func TestFailuresAreFoundPastTwentyTraces(t *testing.T) {
	eachFixture(t, func(t *testing.T, f fixture) {
		var spans []incident.Span
		for n := range 30 {
			shot := span(fmt.Sprintf("shot-%02d", n), "shot", "", n)
			shot.StartedBy = "episode"
			spans = append(spans, shot)
		}
		// These raise one alert, which names only one of the traces.
		spans = append(spans, failed(span("shot-28", "submit", "shot", 40)), failed(span("shot-29", "submit", "shot", 41)))
		f.export(spans...)
		got := failurePaths(f.story(f.only().ID).Waterfall)
		if want := []string{"shot-28:shot>submit", "shot-29:shot>submit"}; !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	})
}

func TestRepeatsOfOneFailureHideNoOther(t *testing.T) {
	eachFixture(t, func(t *testing.T, f fixture) {
		spans := []incident.Span{failed(span("t1", "hen", "egg", 300)), span("t1", "egg", "hen", 299)}
		for n := range 210 {
			retry := failed(span("t1", strconv.Itoa(n), "", n))
			retry.Name = "retry"
			spans = append(spans, retry)
		}
		f.export(spans...)
		w := f.story(f.only().ID).Waterfall
		if got := failurePaths(w); !w.MoreFailures || !slices.Equal(got[:3], []string{"t1:retry", "t1:egg>hen", "t1:retry"}) {
			t.Errorf("got %q", got)
		}
	})
}
