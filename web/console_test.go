package web_test

import (
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/gorilla/websocket"

	"github.com/sluice-console/sluice/internal/risk"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/policy/account"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/store/storetest"
	"github.com/sluice-console/sluice/web/webtest"
)

func TestSigningInReturnsToTheLinkAndNeverToAnotherSite(t *testing.T) {
	t.Parallel()
	s := webtest.SQLite(t)
	_, err := s.Accounts.AddMember(t.Context(), s.Local(), account.NewMember{
		Name:     "dana",
		Roles:    []policy.Role{policy.Viewer},
		Password: "correct horse",
	})
	s.OK(err)
	to := s.WithToken("").Get("/audit?actor=omar").Want(http.StatusSeeOther).Header.Get("Location")
	if to != "/login?next=%2Faudit%3Factor%3Domar" {
		t.Errorf("sent to %s", to)
	}
	for next, want := range map[string]string{
		"/audit?actor=omar":   "/audit?actor=omar",
		"//example.org":       "/",
		`/\example.org`:       "/",
		"/\t/example.org":     "/",
		"https://example.org": "/",
	} {
		answer := s.WithToken("").Post("/login", url.Values{
			"username": {"dana"},
			"password": {"correct horse"},
			"next":     {next},
		}).Want(http.StatusSeeOther)
		cookie := answer.Header.Get("Set-Cookie")
		if answer.Header.Get("Location") != want || !strings.Contains(cookie, "HttpOnly; SameSite=Lax") {
			t.Errorf("%q led to %q with %s", next, answer.Header.Get("Location"), cookie)
		}
	}
}

func TestARefusedSignInPutsTheCursorInThePassword(t *testing.T) {
	t.Parallel()
	visitor := webtest.SQLite(t).WithToken("")
	refused := visitor.Post("/login", visitor.Get("/login").Filled("/login", "username", "dana", "password", "a guess"))
	focused := regexp.MustCompile(`<input[^>]* autofocus[^>]*>`).FindString(refused.Body)
	if !strings.Contains(focused, `name="password"`) {
		t.Errorf("the cursor is in %q", focused)
	}
}

func TestFollowingLinksOrAnotherSitesFormDecidesNothing(t *testing.T) {
	t.Parallel()
	s := webtest.SQLite(t)
	path := review.Path(s.Submit(s.Agent("agent"), review.Request{Key: "k"}).ID)
	browser := s.SignedIn(s.Person("dana", policy.Admin))
	address := regexp.MustCompile(`(?:href|action)="(/[^"]*)"`)
	for _, link := range address.FindAllStringSubmatch(browser.Get(path).Body, -1) {
		browser.Get(link[1])
	}
	browser.Get(path + "/decision?choice=approve&revision=1").Want(http.StatusMethodNotAllowed)
	browser.Post("/api/v1"+path+"/decision", review.Ballot{Choice: review.Approve, Revision: 1}).
		Want(http.StatusUnauthorized)
	browser.Header.Set("Origin", "https://example.org")
	browser.Post(path+"/decision", url.Values{"choice": {"approve"}, "revision": {"1"}}).
		Want(http.StatusForbidden, "another site")
	if events := s.Events(""); len(events) != 1 {
		t.Errorf("the log has %d events", len(events))
	}
}

func TestALinkFindsItsProjectAndAFormStaysInIts(t *testing.T) {
	t.Parallel()
	s := webtest.SQLite(t)
	studio := s.AddProject("studio")
	path := review.Path(studio.Submit(studio.Agent("agent"), review.Request{Key: "In the studio"}).ID)
	outsider := s.SignedIn(s.Person("omar", policy.Admin))
	dana := s.SignedIn(s.Person("dana", policy.Operator))
	studio.Person("dana", policy.Operator)

	outsider.Get(path).Want(http.StatusNotFound)
	outsider.Get("/?project=studio").Want(http.StatusNotFound)
	dana.Get(path).Want(http.StatusOK, "In the studio")
	dana.Post("/load/pause", url.Values{"project": {"default"}}).Want(http.StatusSeeOther) // from a tab opened earlier
	if len(s.Events("pressure.paused")) != 1 || len(studio.Events("pressure.")) != 0 {
		t.Error("the wrong project was paused")
	}
}

func TestApproveTheRestIsNotCarriedToCandidatesThatNobodyHasSeen(t *testing.T) {
	t.Parallel()
	s := webtest.SQLite(t)
	agent := s.Agent("agent")
	candidate := func(key string) string {
		return s.Submit(agent, review.Request{Key: key, Category: "previs", Irreversibility: risk.Reversible}).ID
	}
	gone := candidate("gone")
	s.Decide(s.Person("omar", policy.Approver), gone, review.Reject)
	candidate("unseen")
	form := url.Values{"category": {"previs"}, "review": {gone}, "revision-" + gone: {"1"}, "rest": {"approve"}}
	s.SignedIn(s.Person("dana", policy.Approver)).Post("/batch", form).
		Want(http.StatusConflict, "unseen", `<option value="" selected>`)
}

func TestAnOutageIsNeverAnEmptyList(t *testing.T) {
	t.Parallel()
	s := webtest.New(t, storetest.SQLite(t))
	browser := s.SignedIn(s.Person("dana", policy.Viewer))
	agent := s.WithToken(s.MachineToken("agent", policy.Agent))
	away := webtest.Unplugged(t, s)
	browser.At(away).Get("/").Want(http.StatusServiceUnavailable, "database did not answer")
	if agent.At(away).Get("/api/v1/reviews").Want(http.StatusServiceUnavailable).Header.Get("Retry-After") == "" {
		t.Error("no Retry-After")
	}
}

func TestASocketNeedsItsOriginAndEndsWithItsAccess(t *testing.T) {
	webtest.Each(t, func(t *testing.T, s *webtest.Site) {
		dana := s.Person("dana", policy.Viewer)
		other := s.AddProject("other")
		dialer := websocket.Dialer{Jar: s.SignedIn(dana).Jar}
		dial := func(origin string) (*websocket.Conn, error) {
			address := "ws" + strings.TrimPrefix(s.URL, "http") + "/live"
			conn, answer, err := dialer.DialContext(t.Context(), address, http.Header{"Origin": {origin}})
			if answer != nil {
				_ = answer.Body.Close()
			}
			return conn, err
		}
		if _, err := dial("https://example.org"); err == nil {
			t.Fatal("another site could open a socket")
		}
		conn, err := dial(s.URL)
		s.OK(err)
		defer conn.Close()

		other.Submit(other.Agent("agent"), review.Request{Key: "Theirs"})
		s.Submit(s.Agent("agent"), review.Request{Key: "Ours"})
		for heard := []byte{}; !strings.Contains(string(heard), "Ours"); {
			_, heard, err = conn.ReadMessage()
			s.OK(err)
			if strings.Contains(string(heard), "Theirs") {
				t.Fatal("another project's review was pushed")
			}
		}
		s.OK(s.Accounts.RemoveMember(t.Context(), s.Local(), "dana"))
		if err := readUntilClosed(conn); !websocket.IsCloseError(err, 4401) {
			t.Errorf("the socket ended with %v", err)
		}
	})
}

// readUntilClosed discards a socket's messages, and returns the error that ends them.
func readUntilClosed(conn *websocket.Conn) error {
	for {
		if _, _, err := conn.ReadMessage(); err != nil {
			return err
		}
	}
}
