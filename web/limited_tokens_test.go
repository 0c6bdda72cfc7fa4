package web_test

import (
	"html"
	"net/http"
	"net/url"
	"regexp"
	"testing"

	"github.com/sluice-console/sluice/client"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/policy/account"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/web/webtest"
)

func TestAnApproverIsToldOfAQuestionOutsideItsTokensWork(t *testing.T) {
	webtest.Each(t, func(t *testing.T, s *webtest.Site) {
		dana := s.SignedIn(s.Person("dana", policy.Approver))
		renderer := s.Client(s.MachineToken("renderer", policy.Agent, "render.*"))
		ask := func(agent *client.Client, key string, action *client.Action) client.Review {
			asked, err := agent.Submit(t.Context(), client.ReviewRequest{
				Key: key, Title: "Deploy release 4.2?", Action: action, Irreversibility: "reversible",
			})
			s.OK(err)
			return asked
		}
		for _, usual := range []client.Review{
			ask(renderer, "covered", &client.Action{Name: "render.frame"}),
			ask(s.Client(s.MachineToken("unlimited", policy.Agent)), "unlimited", nil),
			ask(s.Client(s.MachineToken("anything", policy.Agent, "*")), "anything", nil),
		} {
			dana.Get(review.Path(usual.ID)).Want(http.StatusOK).Lacks("usual work")
		}

		outside := ask(renderer, "deploy", nil)
		if len(outside.OutsideScope) != 1 || outside.OutsideScope[0] != "render.*" {
			t.Errorf("outside_scope is %q", outside.OutsideScope)
		}
		if s.Review(outside.ID).WhySingle() == "" {
			t.Error("it can be approved in a batch, where the warning is not shown")
		}
		s.OK(s.Accounts.RevokeToken(t.Context(), s.Local(), "renderer"))
		dana.Get("/").Want(http.StatusOK, "outside its usual work")
		dana.Get(review.Path(outside.ID)).Want(http.StatusOK, "outside the token’s usual work", "render.*")
	})
}

func TestTheConnectPageFitsItsSnippetsToALimitedToken(t *testing.T) {
	t.Parallel()
	s := webtest.SQLite(t)
	dana := s.SignedIn(s.Person("dana", policy.Admin))
	renderer := s.WithToken(s.MachineToken("renderer", policy.Agent, "input.set", "render.*"))
	page := func(guide, token string) webtest.Response {
		shown := dana.Get("/connect?from=" + guide + "&token=" + token).Want(http.StatusOK)
		shown.Body = html.UnescapeString(shown.Body)
		return shown
	}
	page("shell", "").Want(http.StatusOK, "token=renderer", "Deploy release 4.2?")
	page("shell", "renderer").Want(http.StatusOK, "--action render.example -- echo").Lacks("Deploy release 4.2?")
	page("python", "renderer").Want(http.StatusOK, `action="render.example"`).Lacks("episode.publish", "invoice.pay")
	page("go", "renderer").Want(http.StatusOK, `Name: "render.example"`)
	page("hook", "renderer").Want(http.StatusOK, "outside the limit is denied")

	body := regexp.MustCompile(`-d '(.*)'`).FindStringSubmatch(page("http", "renderer").Body)[1]
	renderer.Post("/api/v1/reviews", body).Want(http.StatusCreated, "render.example").Lacks("outside_scope")

	s.MachineToken("odd", policy.Agent, "$(date)*")
	page("shell", "odd").Want(http.StatusOK, "--action your.action --")
	s.SignedIn(s.Person("omar", policy.Viewer)).Get("/connect?token=renderer").Want(http.StatusOK).Lacks("render.*")
	dana.Post("/settings/tokens", url.Values{"name": {"cutter"}, "role": {"agent"}, "allow": {"cut.*"}}).
		Want(http.StatusOK, "Snippets that fit this token’s limit")
}

func TestALimitedTokensPagesInABrowser(t *testing.T) {
	t.Parallel()
	s := webtest.SQLite(t)
	b := s.Browser(s.Person("dana", policy.Admin))
	limited := account.NewToken{Name: "renderer", Role: policy.Agent, Allow: []string{"render.*"}}
	token, err := s.Accounts.CreateToken(t.Context(), s.Person("omar", policy.Admin), limited)
	s.OK(err)
	asked, err := s.Client(token).Submit(t.Context(), client.ReviewRequest{Key: "k", Title: "Deploy release 4.2?"})
	s.OK(err)
	b.Open(review.Path(asked.ID))
	b.Sees(".review .notice", "usual work")
	b.Inspect("review-outside-scope")

	b.Open("/settings/people/omar")
	b.Follow("Disable")
	b.Inspect("settings-leaver")
	b.Follow("renderer")
	b.Sees("th", "Its creator has left")
	b.Inspect("settings-tokens-of-a-leaver")
	b.Follow("render.*")
	b.Follow("Python")
	b.Sees("pre", "render.example")
	b.Inspect("connect-limited")
}
