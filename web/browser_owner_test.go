package web_test

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/sluice-console/sluice/client"
	"github.com/sluice-console/sluice/internal/risk"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/web/webtest"
)

// recordNotifications stands in for a desktop whose user has asked for notifications, and works in another window.
const recordNotifications = `
	localStorage.setItem("sluice.notify", "on");
	document.hasFocus = () => false;
	window.told = [];
	window.Notification = class {
		static permission = "granted";
		constructor(title) { told.push(title) }
		close() {}
	}`

func TestBrowserAnOwnerIsToldAloneAndFindsTheirAgentsFirst(t *testing.T) {
	t.Parallel()
	s := webtest.SQLite(t)
	dana, omar := s.Person("dana", policy.Admin), s.Person("omar", policy.Approver)
	laptop, shop := s.AgentOf(dana, "laptop"), s.Agent("shop")
	s.Submit(shop, review.Request{Key: "Refund the sofa", Irreversibility: risk.Irreversible})

	b := s.Browser(omar)
	b.BeforeEachPage(recordNotifications)
	b.Open("/")
	s.Submit(laptop, review.Request{Key: "Bash: git push"})
	b.Sees("#arrivals", "Show 1 new: Bash: git push")
	s.Submit(shop, review.Request{Key: "Refund the kettle"})
	b.Until(`told.join() === "Refund the kettle"`)
	b.CatchUp()
	b.Until(`!document.querySelector(".heading") && document.querySelector(".row-link").innerText === "Refund the sofa"`)

	b = s.Reuse(b, dana)
	s.Submit(laptop, review.Request{Key: "Bash: rm"})
	b.Until(`told.join() === "Bash: rm"`)
	b.Sees("#arrivals", "Show 1 new: Bash: rm")
	b.CatchUp()
	const rows = `[...document.querySelectorAll(".queue :is(h2, .row-link)")].map((e) => e.innerText).join()`
	const want = "From your agents,Bash: git push,Bash: rm,The rest of the list,Refund the sofa,Refund the kettle"
	b.Until(fmt.Sprintf("%s === %q", rows, want))
	b.Inspect("queue-of-an-owner")
	b.Loads(func() { b.Click(".decide button", "Approve") })
	b.Sees("#messages", "Approved: Bash: git push")
	b.Sees(".review h2", "Bash: rm")
	b.Sees(".review", "dana’s agent")

	b.Open("/settings/tokens")
	b.Sees("tr", "owned by dana")
	b.Inspect("tokens-with-an-owner")
}

func TestTheConsoleAndTheAPINameAnOwner(t *testing.T) {
	webtest.Each(t, func(t *testing.T, s *webtest.Site) {
		dana := s.Person("dana", policy.Admin)
		console := s.SignedIn(dana)
		form := url.Values{"name": {"desk"}, "role": {"monitor"}, "owner": {"dana"}}
		console.Post("/settings/tokens", form).Want(http.StatusUnprocessableEntity, "applies only to agent tokens")
		form.Set("role", "agent")
		console.Post("/settings/tokens", form).Want(http.StatusOK, "owned by dana")

		s.Submit(s.Agent("shop"), review.Request{Key: "urgent", Irreversibility: risk.Irreversible})
		laptop := s.AgentOf(dana, "laptop")
		for n := range review.MostOwnRows + 1 {
			s.Submit(laptop, review.Request{Key: fmt.Sprint("push-", n)})
		}
		console.Get("/").Want(http.StatusOK, "These are the first 10", "owner=dana")
		console.Get("/?owner=dana").Want(http.StatusOK, "push-10").Lacks(">urgent<", "From your agents")

		api := s.Client(s.PersonalToken(dana))
		owners := func(filter client.ReviewFilter) (names string) {
			for found, err := range api.Reviews(t.Context(), filter) {
				s.OK(err)
				names += found.Owner + found.RequestedBy + ","
			}
			return names
		}
		owned := strings.Repeat("dana,", review.MostOwnRows+1)
		if got := owners(client.ReviewFilter{}); got != ","+owned {
			t.Errorf("the whole list has the owners %q", got)
		}
		if got := owners(client.ReviewFilter{Owner: "dana"}); got != owned {
			t.Errorf("the filtered list has the owners %q", got)
		}
	})
}
