package web_test

import (
	"net/http"
	"net/url"
	"testing"

	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/web/webtest"
)

func TestAnAdminErasesAReviewFromItsPage(t *testing.T) {
	t.Parallel()
	s := webtest.SQLite(t)
	asked := s.Submit(s.Agent("support"), review.Request{
		Key: "refund/88", Title: "Refund order 88", Summary: "The customer pasted a card number into the chat.",
		Action: &review.Action{Name: "order.refund", Args: []byte(`{"card": "4111 1111 1111 1111"}`)},
	})
	dana := s.Person("dana", policy.Admin)
	s.SignedIn(dana).Post(review.Path(asked.ID)+"/erase", url.Values{"reason": {"unconfirmed"}}).
		Want(http.StatusUnprocessableEntity, "Tick the box")
	b := s.Browser(dana)
	b.Open(review.Path(asked.ID))
	b.Click("summary", "Technical details")
	b.Fill("[name=reason]", "It holds a card number")
	b.Inspect("erase")
	b.Click("label", "I understand")
	b.Follow("Erase for good")
	b.Sees("main", "erased the review's content: “It holds a card number”")
	b.Inspect("erased")

	answer := s.WithToken(s.MachineToken("reader", policy.Agent)).Get("/api/v1" + review.Path(asked.ID)).
		Want(http.StatusOK)
	if answer.Field("erased") != "true" || answer.Field("state") != "cancelled" {
		t.Errorf("the agent is told %s", answer.Body)
	}
}
