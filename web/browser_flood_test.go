package web_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/store/storetest"
	"github.com/sluice-console/sluice/web"
	"github.com/sluice-console/sluice/web/webtest"
	"github.com/sluice-console/sluice/web/wire"
)

// floodedSite is a site at which the token "looping" has sent too much for five seconds, and got five reviews in.
func floodedSite(t *testing.T, db storetest.Database) (s *webtest.Site, looping *webtest.Caller) {
	s = serveWith(t, db, web.WithLimits(wire.Limits{RequestsPerSecond: 1}))
	looping = s.WithToken(s.MachineToken("looping", policy.Agent))
	for second := range 5 {
		body := fmt.Sprintf(`{"key": "k%d", "title": "Refund order 1042"}`, second)
		looping.Post("/api/v1/reviews", body).Want(http.StatusCreated)
		for range 30 {
			looping.Post("/api/v1/reviews", body).Want(http.StatusTooManyRequests)
		}
		s.Clock.Advance(time.Second)
	}
	return s, looping
}

func TestAFloodRaisesOneAlertThatNamesItsToken(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db storetest.Database) {
		s, _ := floodedSite(t, db)
		if events := s.Events("token.flooded"); len(events) != 1 {
			t.Fatalf("the flood was recorded %d times", len(events))
		}
		operator := s.PersonalToken(s.Person("omar", policy.Operator))
		id := s.WithToken(operator).Get("/api/v1/incidents").Want(http.StatusOK, "agent token looping").Field("items.0.id")
		s.Clock.Advance(time.Second)
		s.WithToken(operator).Get("/api/v1/incidents/"+id).Want(http.StatusOK, `"halt_agent"`, `"cancel_reviews"`,
			`"pending_reviews":5`, `"state":"unknown"`).Lacks("decide_reviews")

		s.Clock.Advance(time.Second)
		cancelled, err := s.Client(operator).CancelAgentReviews(t.Context(), "looping", "it loops")
		if err != nil || cancelled != 5 {
			t.Fatalf("cancelled %d: %v", cancelled, err)
		}
	})
}

func TestOnCallStopsAFloodFromItsIncident(t *testing.T) {
	t.Parallel()
	s, looping := floodedSite(t, storetest.SQLite(t))
	b := s.Browser(s.Person("omar", policy.Operator))
	b.Open("/incidents")
	b.Follow("The agent token looping is flooding")
	b.Sees("main", "Cancel its pending reviews")
	b.Sees("#incident-safety", "5 reviews are waiting from looping.")
	b.Inspect("flood-incident")

	b.Follow("Halt…")
	b.Fill("[name=reason]", "It loops")
	b.Loads(func() { b.Click("form[action='/halts'] button", "Halt") })
	b.Sees("#halt-list", "Agent looping")
	b.Inspect("flood-halted")
	looping.Post("/api/v1/actions", `{"key": "k", "action": {"name": "pay"}}`).Want(http.StatusConflict, `"halted"`)

	b.Follow("Cancel its pending reviews")
	b.Sees("main", "5 pending reviews")
	b.Inspect("flood-cancel")
	b.Fill("[name=reason]", "It loops")
	b.Follow("Cancel the reviews")
	b.Sees("body", "Cancelled 5 pending reviews of looping.")
}
