package web_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"html"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/sluice-console/sluice/internal/testenv"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/incident"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/store"
	"github.com/sluice-console/sluice/web/webtest"
)

// addLargeEvents appends an event of about each size, and returns the seq of the last.
func addLargeEvents(s *webtest.Site, sizes ...int) int64 {
	id := s.Submit(s.Agent("writer"), review.Request{Key: "k"}).ID
	for _, size := range sizes {
		comment := func(tx *store.Tx) error { return tx.Append(id, review.Commented{Text: strings.Repeat("x", size)}) }
		s.OK(s.Store.Do(s.T.Context(), store.Command{Stream: s.Project, Actor: "person:sam", Run: comment}))
	}
	last, err := store.LastSeq(s.Read(), s.Project)
	s.OK(err)
	return last
}

// readPages follows a list's cursor to its end, as a client does. It returns every item, and the size of each page.
func readPages[T any](t *testing.T, caller *webtest.Caller, path string) (items []T, sizes []int) {
	t.Helper()
	for query := "?limit=500"; ; {
		body := caller.Get(path + query).Want(http.StatusOK).Body
		var page struct {
			Items []T
			Next  string
		}
		if err := json.Unmarshal([]byte(body), &page); err != nil {
			t.Fatal(err)
		}
		if len(page.Items) == 0 {
			return items, sizes
		}
		items = append(items, page.Items...)
		sizes = append(sizes, len(body))
		if page.Next == "" {
			return items, sizes
		}
		query = "?limit=500&cursor=" + page.Next
	}
}

type identified struct{ ID string }

// wantEachOnceInSeveralPages checks a list whose items are too large for one page.
func wantEachOnceInSeveralPages(t *testing.T, caller *webtest.Caller, path string, count int) {
	t.Helper()
	items, sizes := readPages[identified](t, caller, path)
	distinct := map[identified]bool{}
	for _, item := range items {
		distinct[item] = true
	}
	if len(items) != count || len(distinct) != count || len(sizes) < 2 {
		t.Errorf("%s: %d items, %d distinct, in pages of %v bytes; want %d", path, len(items), len(distinct), sizes, count)
	}
}

func TestALogOfLargeEventsIsReadInBoundedPagesThatReachEverything(t *testing.T) {
	testenv.Slow(t, "it writes many large events")
	webtest.Each(t, func(t *testing.T, s *webtest.Site) {
		const beyondAPage = store.PageBytes + 1<<20
		last := addLargeEvents(s, 3<<20, 3<<20, 3<<20, 10, beyondAPage, 5000, 3<<20)
		events, sizes := readPages[store.Event](t, s.WithToken(s.MachineToken("agent", policy.Agent)), "/api/v1/events")
		if len(sizes) != 4 || int64(len(events)) != last {
			t.Fatalf("got %d events of %d, in pages of %v bytes", len(events), last, sizes)
		}

		dana := s.SignedIn(s.Person("dana", policy.Viewer))
		lines := exportedLines(t, dana.Get("/audit/export").Want(http.StatusOK).Body)
		if len(lines) != len(events) {
			t.Fatalf("the export has %d events of %d", len(lines), len(events))
		}
		var previous []byte
		for i, line := range lines {
			previous = line.hashAfter(previous)
			if string(previous) != string(line.Hash) || string(line.Data) != string(events[i].Data) {
				t.Errorf("event %d is not whole", line.Seq)
			}
		}

		download := fmt.Sprintf("/audit/export?project=default&seq=%d", last-2)
		page := dana.Get("/audit").Want(http.StatusOK, "too large to show", html.EscapeString(download), "review.opened")
		if len(page.Body) > 1<<20 {
			t.Errorf("the audit page has %d bytes", len(page.Body))
		}
		if one := exportedLines(t, dana.Get(download).Body); len(one) != 1 || len(one[0].Data) < beyondAPage {
			t.Errorf("the download has %d events, want the large one", len(one))
		}
	})
}

func TestASearchGoesOnAfterAPageThatBytesEnded(t *testing.T) {
	testenv.Slow(t, "it writes more than a page of bytes")
	webtest.Each(t, func(t *testing.T, s *webtest.Site) {
		last := addLargeEvents(s, 5<<20, 5<<20)
		first, next, err := store.SearchLog(s.Read(), s.Project, store.Search{Limit: 50})
		s.OK(err)
		rest, end, err := store.SearchLog(s.Read(), s.Project, store.Search{Limit: 50, Before: next})
		s.OK(err)
		if len(first) != 1 || int64(len(rest)) != last-1 || end != 0 {
			t.Errorf("got %d and then %d of %d events, and a next of %d", len(first), len(rest), last, end)
		}
	})
}

func largeNotices(count int, traceOf func(n int) string) []incident.Offer {
	labels := map[string]string{}
	for i := range incident.MaxLabels {
		labels[strconv.Itoa(i)] = strings.Repeat("\U0001F525", incident.MaxLabelValue)
	}
	offers := make([]incident.Offer, count)
	for n := range offers {
		offers[n].About = incident.About{Name: "Large" + strconv.Itoa(n), Labels: labels}
		offers[n].TraceID = traceOf(n)
	}
	return offers
}

func TestListsOfLargeAlertsEndEarlyAndReachEverything(t *testing.T) {
	testenv.Slow(t, "it stores tens of megabytes")
	webtest.Each(t, func(t *testing.T, s *webtest.Site) {
		const count = 25
		maker := s.Agent("maker")
		agent := s.WithToken(s.MachineToken("agent", policy.Agent))
		_, err := s.Incidents.Receive(t.Context(), maker, largeNotices(count, func(int) string { return "one" }))
		s.OK(err)
		id := agent.Get("/api/v1/incidents").Field("items.0.id")
		wantEachOnceInSeveralPages(t, agent, "/api/v1/incidents/"+id+"/alerts", count)

		_, err = s.Incidents.Receive(t.Context(), maker, largeNotices(count, strconv.Itoa))
		s.OK(err)
		wantEachOnceInSeveralPages(t, agent, "/api/v1/incidents", count+1)
	})
}

func TestListsOfLargeReviewsAndActionsEndEarlyAndReachEverything(t *testing.T) {
	testenv.Slow(t, "it stores tens of megabytes")
	webtest.Each(t, func(t *testing.T, s *webtest.Site) {
		const count = 12
		agent := s.WithToken(s.MachineToken("agent", policy.Agent))
		facts := `{"text": "` + strings.Repeat("x", 900_000) + `"}`
		outputs := strings.Repeat(`{"url": "`+strings.Repeat("x", 9000)+`"},`, 99) + "{}"
		for n := range count {
			agent.Post("/api/v1/reviews", fmt.Sprintf(`{"key": "%d", "title": "t", "facts": %s}`, n, facts)).
				Want(http.StatusCreated)
			begin := fmt.Sprintf(`{"key": "a%d", "attempt_id": "a", "action": {"name": "render%d"}}`, n, n)
			id := agent.Post("/api/v1/actions", begin).Want(http.StatusCreated).Field("id")
			result := `{"attempt_id": "a", "outcome": "succeeded", "outputs": [` + outputs + `]}`
			agent.Post("/api/v1/actions/"+id+"/result", result).Want(http.StatusOK)
		}
		wantEachOnceInSeveralPages(t, agent, "/api/v1/reviews", count)
		wantEachOnceInSeveralPages(t, agent, "/api/v1/actions", count)
	})
}

func TestEveryCommentIsListedHoweverLargeTheyAre(t *testing.T) {
	testenv.Slow(t, "it stores tens of megabytes")
	webtest.Each(t, func(t *testing.T, s *webtest.Site) {
		addLargeEvents(s, 5<<20, 1, 5<<20, 2)
		agent := s.WithToken(s.MachineToken("agent", policy.Agent))
		path := "/api/v1/reviews/" + agent.Get("/api/v1/reviews").Field("items.0.id") + "/comments"
		texts, _ := readComments(s, agent, path)
		var lengths []int
		for _, text := range texts {
			lengths = append(lengths, len(text))
		}
		if !slices.Equal(lengths, []int{5 << 20, 1, 5 << 20, 2}) {
			t.Errorf("got comments of %v bytes", lengths)
		}
	})
}

func TestALargeReadAsksForMemoryFirstAndASmallOneDoesNot(t *testing.T) {
	webtest.Each(t, func(t *testing.T, s *webtest.Site) {
		maker := s.Agent("maker")
		small := s.Submit(maker, review.Request{Key: "small"}).ID
		evidence := []review.Evidence{{Type: "text", Content: json.RawMessage(`"` + strings.Repeat("x", 200_000) + `"`)}}
		large := s.Submit(maker, review.Request{Key: "large", Evidence: evidence}).ID
		last := addLargeEvents(s, 200_000, 10)

		errNoMemory := errors.New("no memory")
		ctx := store.WithReserver(t.Context(), func(int) error { return errNoMemory })
		for id, want := range map[string]error{small: nil, large: errNoMemory} {
			if _, err := s.Reviews.Get(ctx, maker, id, 0); !errors.Is(err, want) {
				t.Errorf("reading a review gave %v, want %v", err, want)
			}
		}
		for after, want := range map[int64]error{last - 1: nil, last - 2: errNoMemory} {
			if _, err := s.FollowLog(ctx, maker, after, 50, 0); !errors.Is(err, want) {
				t.Errorf("reading events after %d gave %v, want %v", after, err, want)
			}
		}
	})
}

func TestTheAuditPageLinksToAnEventThatIsTooLarge(t *testing.T) {
	s := webtest.SQLite(t)
	addLargeEvents(s, 10, 1<<20)
	b := s.Browser(s.Person("dana", policy.Viewer))
	b.Open("/audit")
	b.Click("summary", "recorded a large event")
	b.Sees("details[open]", "Download event")
	b.Inspect("audit-large-event")
}
