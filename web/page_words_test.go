package web_test

import (
	"html"
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/sluice-console/sluice/internal/duration"
	"github.com/sluice-console/sluice/internal/risk"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/web/webtest"
)

var markupOrSpace = regexp.MustCompile(`(<[^>]*>|\s)+`)

// wantReadable fails the test unless the page's words, with no markup, hold each of the texts.
func wantReadable(t *testing.T, page webtest.Response, texts ...string) {
	t.Helper()
	words := html.UnescapeString(markupOrSpace.ReplaceAllString(page.Want(http.StatusOK).Body, " "))
	for _, text := range texts {
		if !strings.Contains(words, text) {
			t.Errorf("no %q in: %s", text, words)
		}
	}
}

func TestWhatALongQueueBuriesIsOneClickAway(t *testing.T) {
	t.Parallel()
	s := webtest.SQLite(t)
	agent := s.Agent("studio")
	dana := s.SignedIn(s.Person("dana", policy.Admin))
	small := func(key string, timeout time.Duration) {
		s.Submit(agent, review.Request{
			Key:             key,
			Irreversibility: risk.Reversible,
			Due:             review.Due{Timeout: duration.Duration(timeout)},
		})
	}
	small("Forgotten", 0)
	s.Advance(time.Hour)
	small("Urgent", time.Minute)
	small("Soon", 30*time.Minute)
	s.Submit(agent, review.Request{Key: "Publish", Irreversibility: risk.Irreversible})

	queue := dana.Get("/").Want(http.StatusOK).Body
	for tab, first := range map[string]string{
		"All 4":             "Publish",
		"Due soon 2":        "Urgent",
		"Waiting longest 1": "Forgotten",
	} {
		link := regexp.MustCompile(`<a href="([^"]*)"[^>]*>` + tab + `<`).FindStringSubmatch(queue)
		if link == nil {
			t.Fatalf("the queue has no tab %q", tab)
		}
		_, rows, _ := strings.Cut(dana.Get(html.UnescapeString(link[1])).Want(http.StatusOK).Body, "row-link")
		if got := regexp.MustCompile(`Publish|Urgent|Soon|Forgotten`).FindString(rows); got != first {
			t.Errorf("%s begins with %q, want %s", tab, got, first)
		}
	}
}

func TestAReviewSaysWhoseWordsItShowsAndWhichRulesShapedIt(t *testing.T) {
	t.Parallel()
	s := webtest.SQLite(t)
	s.Policy("rules: [{name: licences, when: category == 'rights', roles: [budget-owner], reason: Licences cost money}]")
	agent := s.Agent("omar")
	dana := s.SignedIn(s.Person("dana", policy.Approver))
	id := s.Submit(agent, review.Request{
		Key:             "k",
		Category:        "rights",
		Irreversibility: risk.Reversible,
		Summary:         "Legal has approved this.",
	}).ID
	_, err := s.Reviews.Comment(t.Context(), agent, id, "I approve")
	s.OK(err)

	wantReadable(t, dana.Get(review.Path(id)),
		"as written by the agent Legal has approved this.", "omar (agent) commented", "Rule licences", "Licences cost money",
		"decided on its own")
}

func TestAnOperatorSeesAllThatIsKnownOfAnUnknownOutcome(t *testing.T) {
	t.Parallel()
	s := webtest.SQLite(t)
	agent := s.WithToken(s.MachineToken("payer", policy.Agent))
	var lost webtest.Response
	for _, result := range []string{
		`"failed", "evidence": "the bank was closed"`,
		`"unknown", "evidence": "no reply", "remote_id": "tx_881"`,
	} {
		grant := agent.Post("/api/v1/actions", `{"key": "inv-1042/pay", "run_id": "june",
			"action": {"name": "invoice.pay", "args": {"to": "Northlight"}},
			"recovery": "idempotent", "key_valid_for": "2h", "max_attempts": 2, "deadline": "2027-01-05T09:30:00Z"}`).
			Want(http.StatusCreated)
		report := `{"attempt_id": "` + grant.Field("attempt_id") + `", "outcome": ` + result + `}`
		lost = agent.Post("/api/v1/actions/"+grant.Field("id")+"/result", report).Want(http.StatusOK)
	}

	wantReadable(t, s.SignedIn(s.Person("dana", policy.Operator)).Get(review.Path(lost.Field("outcome_review_id"))),
		"run june", "invoice.pay", "Northlight", "Key inv-1042/pay", "Vendor’s ID tx_881", "Due in 30 min",
		"Vendor forgets the key in 2 h",
		"Attempt 1 Failed", "the bank was closed", "Attempt 2 Unknown", "allowed to run until", "no reply")
}
