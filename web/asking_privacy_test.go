package web_test

import (
	"fmt"
	"image/color"
	"net/http"
	"testing"

	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/web/webtest"
)

const privateAsking = `
teams: {finance: {private: true}, art: {}}
rules:
  - {name: money, when: category == "money", team: finance}
  - {name: covers, when: category == "cover", team: art}
`

// wantHidden reads the reviews, and every list that could hold them, as each outsider.
func wantHidden(outsiders []*webtest.Caller, marker string, paths ...string) {
	lists := []string{"/api/v1/reviews?state=all", "/api/v1/events?limit=500", "/api/v1/decisions"}
	for _, outsider := range outsiders {
		for _, path := range paths {
			outsider.Get("/api/v1" + path).Want(http.StatusNotFound).Lacks(marker)
		}
		for _, list := range lists {
			outsider.Get(list).Want(http.StatusOK).Lacks(marker)
		}
	}
}

func TestAPrivateQuestionHidesItsFieldsPicturesAndAnswer(t *testing.T) {
	webtest.Each(t, func(_ *testing.T, s *webtest.Site) {
		fay, dana := s.TeamMember("fay", "finance"), s.Person("dana", policy.Approver)
		s.Policy(privateAsking)
		agent, stranger := newAsker(s), s.WithToken(s.MachineToken("other", policy.Agent))
		file := agent.picture(color.White)
		const request = `{"key": %q, "title": "MARKER", "category": %q, "question": {"fields": [
			{"name": "a", "label": "MARKER", "type": "choice", "options": [{"id": "x", "file": %q}]},
			{"name": "b", "type": "text"}]}}`
		id, told := agent.ask(fmt.Sprintf(request, "k", "money", file))
		path := review.Path(id)
		const answer = `{"choice": "answer", "answer": {"b": "MARKER"}}`
		outsiders := []*webtest.Caller{stranger, s.WithToken(s.PersonalToken(dana))}
		outsiders[1].Post("/api/v1"+path+"/decision", answer).Want(http.StatusNotFound)
		s.SignedIn(fay).Get("/files/" + file).Want(http.StatusOK)
		s.WithToken(s.PersonalToken(fay)).Post("/api/v1"+path+"/decision", answer).Want(http.StatusOK)
		(<-told).Want(http.StatusOK, `"answer":{"b":"MARKER"}`)

		wantHidden(outsiders, "MARKER", path)
		s.SignedIn(dana).Get("/files/" + file).Want(http.StatusNotFound)
		stranger.Post("/api/v1/reviews", fmt.Sprintf(request, "k", "money", file)).
			Want(http.StatusUnprocessableEntity, "key_reused").Lacks("MARKER")
		stranger.Post("/api/v1/reviews", fmt.Sprintf(request, "own", "", file)).
			Want(http.StatusUnprocessableEntity, "options[0].file")
	})
}

func TestALaterRoundStaysPrivateAndShowsNoRoundThatItsReaderMayNotSee(t *testing.T) {
	webtest.Each(t, func(_ *testing.T, s *webtest.Site) {
		fay, ada := s.TeamMember("fay", "finance"), s.TeamMember("ada", "art")
		s.Policy(privateAsking)
		agent, stranger := newAsker(s), s.WithToken(s.MachineToken("other", policy.Agent))
		const request = `{"key": %q, "title": "MARKER %[1]s", "category": %q, "revisable": true, "supersedes": %q}`
		propose := func(key, category, supersedes string) string {
			return agent.Post("/api/v1/reviews", fmt.Sprintf(request, key, category, supersedes)).
				Want(http.StatusCreated).Field("id")
		}
		first := propose("one", "money", "")
		s.Decide(fay, first, review.RequestChanges)
		stranger.Post("/api/v1/reviews", fmt.Sprintf(request, "own", "", first)).Want(http.StatusNotFound)

		second := propose("two", "", first)
		outsiders := []*webtest.Caller{stranger, s.WithToken(s.PersonalToken(ada))}
		wantHidden(outsiders, "MARKER", review.Path(first), review.Path(second))
		s.SignedIn(fay).Get(review.Path(second)).Want(http.StatusOK, "-MARKER one", "+MARKER two")

		third := propose("three", "cover", second)
		wantHidden(outsiders[:1], "MARKER", review.Path(third))
		s.SignedIn(ada).Get(review.Path(third)).Want(http.StatusOK, "MARKER three").Lacks("MARKER two", "MARKER one")
	})
}
