package web_test

import (
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/sluice-console/sluice/views"
	"github.com/sluice-console/sluice/web/webtest"
)

// A new form is covered here as soon as it has its access rule.
func TestNoFormReportsSuccessUnlessItChangedSomething(t *testing.T) {
	webtest.Each(t, func(_ *testing.T, s *webtest.Site) {
		f := newFixture(s)
		admin := s.SignedIn(s.Person("dana", "admin"))
		// Sessions are not in the log.
		aboutSessions := []string{"/login", "/logout"}
		for _, rule := range allAccessRules() {
			method, path, _ := strings.Cut(rule.route, " ")
			if method != http.MethodPost || isForPrograms(rule.route) || slices.Contains(aboutSessions, path) {
				continue
			}
			var body any
			if rule.request != nil {
				path, body = rule.request(f)
			}
			for _, sending := range []string{"first", "second"} {
				wantHonestAnswer(f, admin, path, body, rule.route+", the "+sending+" time")
			}
		}
	})
}

// wantHonestAnswer sends a form, which must say that nothing was changed exactly if it wrote nothing.
func wantHonestAnswer(f *fixture, sender *webtest.Caller, path string, body any, what string) {
	f.T.Helper()
	before := lastSeqs(f)
	answer := sender.Post(path, body)
	if answer.Status >= http.StatusInternalServerError {
		f.T.Errorf("%s: status %d", what, answer.Status)
	}
	if answer.Status != http.StatusSeeOther {
		return // It is a refusal, a check page, or a page with a new secret.
	}
	wrote := !maps.Equal(before, lastSeqs(f))
	if path == "/agents/cancel-reviews" {
		wrote = false // It logs the request even when, as here, it finds nothing to cancel.
	}
	flash := flashOf(answer)
	if saysSo := strings.HasPrefix(flash, views.NothingChanged); saysSo == wrote {
		f.T.Errorf("%s: wrote is %t, and it says %q", what, wrote, flash)
	}
}

func TestCancellingAnAgentsReviewsSaysWhatItDid(t *testing.T) {
	webtest.Each(t, func(_ *testing.T, s *webtest.Site) {
		f := newFixture(s)
		f.pendingReview()
		owner := s.SignedIn(f.owner)
		form := url.Values{"agent": {f.agent.Name}, "reason": {"a flood"}}
		owner.Submit("/agents/cancel-reviews", form).Want(http.StatusOK, "Cancelled 1 pending review")
		owner.Submit("/agents/cancel-reviews", form).Want(http.StatusOK, views.NothingChanged)
	})
}

// flashOf returns the message that an answer leaves for the next page.
func flashOf(answer webtest.Response) (flash string) {
	for _, cookie := range (&http.Response{Header: answer.Header}).Cookies() {
		if strings.Contains(cookie.Name, "flash") {
			flash, _ = url.QueryUnescape(cookie.Value)
		}
	}
	return flash
}
