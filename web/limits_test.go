package web_test

import (
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/gorilla/websocket"

	"github.com/sluice-console/sluice/internal/testenv"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/policy/account"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/store/storetest"
	"github.com/sluice-console/sluice/web"
	"github.com/sluice-console/sluice/web/webtest"
	"github.com/sluice-console/sluice/web/wire"
)

func wantLimited(t *testing.T, answer webtest.Response, status int) {
	t.Helper()
	answer.Want(status)
	if answer.Header.Get("Retry-After") != "1" {
		t.Errorf("Retry-After is %q", answer.Header.Get("Retry-After"))
	}
}

func TestATokenIsHeldToItsRate(t *testing.T) {
	t.Parallel()
	s := serveWith(t, storetest.SQLite(t), web.WithLimits(wire.Limits{RequestsPerSecond: 2}))
	agent := s.WithToken(s.MachineToken("agent", policy.Agent))
	action := agent.Post("/api/v1/actions", `{"key": "k", "attempt_id": "a", "action": {"name": "pay"}}`).
		Want(http.StatusCreated).Field("id")
	agent.Get("/api/v1/reviews").Want(http.StatusOK)

	refused := agent.Post("/api/v1/reviews", `{"key": "k", "title": "t"}`)
	wantLimited(t, refused.Want(http.StatusTooManyRequests, `"rate_limited"`), http.StatusTooManyRequests)
	for _, intake := range []string{"/api/v1/alerts", "/api/v1/alerts/alertmanager", "/v1/traces"} {
		wantLimited(t, agent.Post(intake, `{}`), http.StatusServiceUnavailable)
	}
	agent.Post("/api/v1/actions/"+action+"/heartbeat", `{"attempt_id": "a"}`).Want(http.StatusOK)
	agent.Post("/api/v1/actions/"+action+"/result", `{"attempt_id": "a", "outcome": "succeeded"}`).Want(http.StatusOK)
	s.WithToken(s.MachineToken("other", policy.Agent)).Get("/api/v1/reviews").Want(http.StatusOK)
	s.WithToken(s.AddProject("film").Token(account.NewToken{Name: "agent", Role: policy.Agent})).Get("/api/v1/reviews").
		Want(http.StatusOK)

	s.Clock.Advance(time.Second / 2)
	agent.Post("/api/v1/reviews", `{"key": "k", "title": "t"}`).Want(http.StatusCreated)
	agent.Get("/api/v1/reviews").Want(http.StatusTooManyRequests)
}

func TestAPersonsTokensShareOneRate(t *testing.T) {
	t.Parallel()
	s := serveWith(t, storetest.SQLite(t), web.WithLimits(wire.Limits{RequestsPerSecond: 1}))
	dana := s.Person("dana", policy.Viewer)
	s.WithToken(s.PersonalToken(dana)).Get("/api/v1/reviews").Want(http.StatusOK)
	s.WithToken(s.Token(account.NewToken{Name: "second", Person: "dana"})).Get("/api/v1/reviews").
		Want(http.StatusTooManyRequests)
	s.SignedIn(dana).Get("/").Want(http.StatusOK)
}

func untilScraped(t *testing.T, monitor *webtest.Caller, line string) {
	t.Helper()
	testenv.Eventually(t, line, func() bool { return strings.Contains(monitor.Get("/metrics").Body, line+"\n") })
}

func TestWaitsAreCappedAndGivenBack(t *testing.T) {
	t.Parallel()
	s := serveWith(t, storetest.SQLite(t), web.WithLimits(wire.Limits{Waits: 2}))
	token := s.MachineToken("agent", policy.Agent)
	monitor := s.WithToken(s.MachineToken("monitor", policy.Monitor))
	agent := s.WithToken(token)
	id := s.Submit(s.Agent("maker"), review.Request{Key: "k"}).ID
	answers := make(chan error, 2)
	for range cap(answers) {
		go func() {
			_, err := s.Client(token).Wait(t.Context(), id)
			answers <- err
		}()
	}
	untilScraped(t, monitor, `sluice_waits_open{project="default"} 2`)
	wantLimited(t, agent.Get("/api/v1/reviews/"+id+"?wait=1m"), http.StatusTooManyRequests)
	wantLimited(t, agent.Get("/api/v1/events?wait=1m"), http.StatusTooManyRequests)
	agent.Get("/api/v1/reviews/" + id).Want(http.StatusOK)

	s.Decide(s.Person("dana", policy.Approver), id, "approve")
	s.OK(<-answers)
	s.OK(<-answers)
	untilScraped(t, monitor, `sluice_waits_open{project="default"} 0`)
	agent.Get("/api/v1/reviews/"+id+"?wait=1m").Want(http.StatusOK, "approved")
}

func TestSocketsAreCappedAndGivenBack(t *testing.T) {
	t.Parallel()
	s := serveWith(t, storetest.SQLite(t), web.WithLimits(wire.Limits{Sockets: 1}))
	dana := s.SignedIn(s.Person("dana", policy.Viewer))
	sam := s.SignedIn(s.Person("sam", policy.Viewer))
	dial := func(person *webtest.Caller, want int) *websocket.Conn {
		t.Helper()
		dialer := websocket.Dialer{Jar: person.Jar}
		conn, response, err := dialer.DialContext(t.Context(), "ws"+strings.TrimPrefix(s.URL, "http")+"/live", nil)
		if response == nil || response.StatusCode != want {
			t.Fatalf("got %v, %v; want status %d", response, err, want)
		}
		s.OK(response.Body.Close())
		return conn
	}
	first := dial(dana, http.StatusSwitchingProtocols)
	dial(dana, http.StatusTooManyRequests)
	defer dial(sam, http.StatusSwitchingProtocols).Close()
	s.OK(first.Close())
	untilScraped(t, s.WithToken(s.MachineToken("monitor", policy.Monitor)), `sluice_sockets_open{project="default"} 1`)
	s.OK(dial(dana, http.StatusSwitchingProtocols).Close())
}

func TestForwardedAddressesCountOnlyFromATrustedProxy(t *testing.T) {
	testenv.Slow(t, "it checks many passwords")
	t.Parallel()
	for name, c := range map[string]struct {
		trusted, first, second string
		want                   int
	}{
		"another client of a trusted proxy": {"127.0.0.0/8", "192.0.2.1", "192.0.2.2", http.StatusUnauthorized},
		"a client's own header":             {"127.0.0.0/8", "192.0.2.1", "192.0.2.2, 192.0.2.1", http.StatusTooManyRequests},
		"the same IPv6 subscriber":          {"127.0.0.0/8", "2001:db8::1", "2001:db8::2", http.StatusTooManyRequests},
		"a proxy that is not trusted":       {"10.0.0.0/8", "192.0.2.1", "192.0.2.2", http.StatusTooManyRequests},
	} {
		t.Run(name, func(t *testing.T) {
			s := serveWith(t, storetest.SQLite(t), web.WithTrustedProxies(netip.MustParsePrefix(c.trusted)))
			guess := func(from string) webtest.Response {
				caller := s.WithToken("")
				caller.Header.Set("X-Forwarded-For", from)
				return caller.Post("/login", url.Values{"username": {"dana"}, "password": {"a guess"}})
			}
			for range 5 {
				guess(c.first).Want(http.StatusUnauthorized)
			}
			guess(c.second).Want(c.want)
		})
	}
}
