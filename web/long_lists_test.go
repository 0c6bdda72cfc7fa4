package web_test

import (
	"encoding/json"
	"fmt"
	"html"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/sluice-console/sluice/internal/money"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/budget"
	"github.com/sluice-console/sluice/queue/gate"
	"github.com/sluice-console/sluice/queue/incident"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/store"
	"github.com/sluice-console/sluice/web/webtest"
)

// appendMany records events about a subject in one command.
func appendMany(s *webtest.Site, subject string, count int, event func(n int) store.Payload) {
	s.OK(s.Store.Do(s.T.Context(), store.Command{Stream: s.Project, Actor: "person:dana", Run: func(tx *store.Tx) error {
		for n := range count {
			if err := tx.Append(subject, event(n)); err != nil {
				return err
			}
		}
		return nil
	}}))
}

// readComments follows next to the end, and returns the texts.
func readComments(s *webtest.Site, caller *webtest.Caller, path string) (texts []string, pages int) {
	cursor := ""
	for {
		var page struct {
			Items []review.Comment
			Next  string
		}
		s.OK(json.Unmarshal([]byte(caller.Get(path+"?cursor="+cursor).Want(http.StatusOK).Body), &page))
		for _, comment := range page.Items {
			texts = append(texts, comment.Text)
		}
		pages++
		if page.Next == "" {
			return texts, pages
		}
		cursor = page.Next
	}
}

func TestEveryCommentCanBeRead(t *testing.T) {
	webtest.Each(t, func(t *testing.T, s *webtest.Site) {
		dana := s.Person("dana", policy.Approver)
		path := review.Path(s.Submit(s.Agent("bot"), review.Request{Key: "k"}).ID)
		console := s.SignedIn(dana)
		if strings.Contains(console.Get(path).Body, "Earlier history") {
			t.Error("a short history offers an earlier part")
		}
		var want []string
		appendMany(s, strings.TrimPrefix(path, "/reviews/"), 503, func(n int) store.Payload {
			want = append(want, "remark "+strconv.Itoa(n)+".")
			return review.Commented{Text: want[n]}
		})

		api := s.WithToken(s.PersonalToken(dana))
		if got, pages := readComments(s, api, "/api/v1"+path+"/comments"); !slices.Equal(got, want) || pages != 2 {
			t.Errorf("got %d comments in %d pages, want all %d in order, in 2", len(got), pages, len(want))
		}

		page := console.Get(path).Want(http.StatusOK, "remark 3.", "remark 502.", "Earlier history")
		earlier := regexp.MustCompile(`href="([^"]+)">Earlier history`).FindStringSubmatch(page.Body)[1]
		console.Get(html.UnescapeString(earlier)).Want(http.StatusOK, "remark 0.", "remark 2.")
	})
}

func TestABudgetShowsItsOwnQuestionBehindManyOthers(t *testing.T) {
	webtest.Each(t, func(t *testing.T, s *webtest.Site) {
		dana := s.Person("dana", policy.Admin)
		agent := s.Agent("bot")
		ask := func(name string, count int, amount money.Amount) (reviewID string) {
			_, _, err := s.Budgets.Create(t.Context(), dana, budget.Request{Name: name, Ceiling: new(money.Unit)})
			s.OK(err)
			for n := range count {
				request := budget.TopUpRequest{Key: fmt.Sprint(n), Amount: amount, Reason: "more"}
				receipt, err := s.Budgets.TopUp(t.Context(), agent, name, request)
				s.OK(err)
				reviewID = receipt.ReviewID
			}
			return reviewID
		}
		for _, name := range []string{"a", "b", "c"} {
			ask(name, 18, 9*money.Unit)
		}
		own := ask("quiet", 1, money.Unit)

		console := s.SignedIn(dana)
		if page := console.Get("/budgets/quiet").Want(http.StatusOK, own); strings.Contains(page.Body, "More are waiting") {
			t.Error("the page counts other budgets' questions")
		}
		console.Get("/budgets/a").Want(http.StatusOK, "More are waiting")
	})
}

func TestATimelineSaysWhenItIsCutShort(t *testing.T) {
	webtest.Each(t, func(t *testing.T, s *webtest.Site) {
		dana := s.Person("dana", policy.Admin)
		alert := incident.Notice{About: incident.About{Name: "DiskFull"}}
		_, err := s.Incidents.Receive(t.Context(), s.Agent("bot"), []incident.Offer{{Notice: alert}})
		s.OK(err)
		api := s.WithToken(s.PersonalToken(dana))
		id := api.Get("/api/v1/incidents").Field("items.0.id")
		timeline := "/api/v1" + incident.Path(id) + "/timeline"
		if strings.Contains(api.Get(timeline).Body, "timeline.cut") {
			t.Error("a short timeline says that it is cut")
		}
		s.OK(s.Incidents.AddNote(t.Context(), dana, id, "It began with the deploy."))
		appendMany(s, id, 101, func(int) store.Payload { return incident.Noted{Text: "Still looking."} })
		api.Get(timeline).Want(http.StatusOK, "timeline.cut", "It began with the deploy.")
		s.SignedIn(dana).Get(incident.Path(id)).Want(http.StatusOK, "subject="+id, "It began with the deploy.")
	})
}

func TestEverySigningKeyAndBreakerCanBeListed(t *testing.T) {
	webtest.Each(t, func(t *testing.T, s *webtest.Site) {
		f := newFixture(s)
		for _, name := range []string{"a", "b", "c"} {
			key := f.newSigningKey()
			key.Name = name
			f.do(s.Experiments.RegisterKey(t.Context(), f.owner, key))
			appendMany(s, name, 1, func(int) store.Payload { return gate.BreakerOpened{Ref: gate.Ref{Vendor: name}} })
		}
		f.do(s.Experiments.RevokeKey(t.Context(), f.owner, "c", ""))
		api := s.WithToken(s.PersonalToken(f.owner))
		const keys, breakers = "/api/v1/signing-keys?limit=1&cursor=", "/api/v1/breakers?limit=1&cursor="
		nextKey := api.Get(keys).Want(http.StatusOK, `"name":"a"`).Field("next")
		nextBreaker := api.Get(breakers).Want(http.StatusOK, `"vendor":"a"`).Field("next")

		// Each list goes on from where its last item was.
		f.do(s.Experiments.RevokeKey(t.Context(), f.owner, "a", ""))
		s.OK(s.Gate.CloseBreaker(t.Context(), f.owner, "a"))
		for _, name := range []string{"b", "a"} {
			nextKey = api.Get(keys+nextKey).Want(http.StatusOK, `"name":"`+name+`"`).Field("next")
		}
		api.Get(keys+nextKey).Want(http.StatusOK, `"name":"c"`, `"next":null`)
		nextBreaker = api.Get(breakers+nextBreaker).Want(http.StatusOK, `"vendor":"b"`).Field("next")
		api.Get(breakers+nextBreaker).Want(http.StatusOK, `"vendor":"c"`, `"next":null`)
	})
}
