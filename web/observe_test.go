package web_test

import (
	"log/slog"
	"net/http"
	"net/url"
	"path"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/sluice-console/sluice/internal/testenv"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/policy/account"
	"github.com/sluice-console/sluice/store/storetest"
	"github.com/sluice-console/sluice/web"
	"github.com/sluice-console/sluice/web/webtest"
)

// busyScrape gives the project a little of everything, and returns its monitor.
func busyScrape(s *webtest.Site) *webtest.Caller {
	agent := s.WithToken(s.MachineToken("agent", policy.Agent))
	admin := s.WithToken(s.PersonalToken(s.Person("dana", policy.Admin)))
	agent.Post("/api/v1/reviews", `{"key": "late", "title": "t", "timeout": "1m", "on_deadline": "escalate"}`).
		Want(http.StatusCreated)
	admin.Post("/api/v1/budgets", `{"name": "renders", "ceiling": "10"}`).Want(http.StatusCreated)
	agent.Post("/api/v1/actions", `{"key": "k", "action": {"name": "render"}, "budget": "renders", "cost": "2.5"}`).
		Want(http.StatusCreated)
	admin.Post("/api/v1/halts", `{"vendor": "acme", "reason": "outage"}`).Want(http.StatusCreated)
	s.Advance(20 * time.Minute)
	return s.WithToken(s.MachineToken("monitor", policy.Monitor))
}

func TestMetricsShowOneProject(t *testing.T) {
	webtest.Each(t, func(t *testing.T, s *webtest.Site) {
		film := s.WithToken(s.AddProject("film").Token(account.NewToken{Name: "monitor", Role: policy.Monitor}))
		busyScrape(s).Get("/metrics").Want(http.StatusOK,
			`sluice_reviews_pending{kind="approval",project="default"} 1`,
			`sluice_reviews_overdue{project="default"} 1`,
			`sluice_review_wait_seconds{project="default"} 1200`,
			`sluice_review_slo_seconds{project="default"} 900`,
			`sluice_pressure_level{level="slowed",project="default"} 1`,
			`sluice_outcomes_unknown{project="default"} 1`,
			`sluice_incidents_unresolved{project="default"} 1`,
			`sluice_halts_active{project="default"} 1`,
			`sluice_budget_authorized{budget="renders",project="default"} 10`,
			`sluice_budget_held{budget="renders",project="default"} 2.5`,
			`sluice_requests_total{project="default",route="POST /api/v1/reviews",status="201"} 1`,
		)
		other := film.Get("/metrics").Want(http.StatusOK, `sluice_reviews_pending{kind="approval",project="film"} 0`).Body
		if leak := regexp.MustCompile(`.*(="default"|renders|/api/v1).*`).FindString(other); leak != "" {
			t.Errorf("another project's scrape shows %s", leak)
		}
	})
}

func TestTheLogNamesRoutesAndHoldsNoSecret(t *testing.T) {
	t.Parallel()
	db := storetest.SQLite(t)
	log := captureLog(&db, slog.LevelDebug)
	s := serveWith(t, db)
	dana := s.Person("dana", policy.Admin)
	token := s.MachineToken("agent", policy.Agent)
	link := strings.TrimPrefix(s.SignInLink(dana), s.URL)
	invitation, err := s.Accounts.Invite(t.Context(), s.Local(), "dana")
	s.OK(err)

	visitor := s.WithToken("")
	visitor.Get(link).Want(http.StatusSeeOther)
	visitor.Get(web.InvitationPath + invitation + "/mistyped").Want(http.StatusNotFound)
	visitor.Get("/mistyped/" + invitation).Want(http.StatusNotFound)
	visitor.Post(web.InvitationPath+invitation, url.Values{"password": {"correct horse"}}).Want(http.StatusSeeOther)
	visitor.Post("/login", url.Values{"username": {"correct horse"}, "password": {"wrong horse"}}).
		Want(http.StatusUnauthorized)
	s.WithToken(token).Get("/metrics?token=" + token).Want(http.StatusForbidden)

	for _, line := range []string{
		`route="GET /enter/:secret" status=303`,
		`route="POST /login" status=401`,
		"project=default actor=agent:agent",
	} {
		testenv.Eventually(t, line, func() bool { return strings.Contains(log.String(), line) })
	}
	for _, secret := range []string{path.Base(link), invitation, token, "horse"} {
		if strings.Contains(log.String(), secret) {
			t.Errorf("the log holds %s:\n%s", secret, log)
		}
	}
}

func TestByDefaultOnlyTroubleIsLogged(t *testing.T) {
	t.Parallel()
	db := storetest.SQLite(t)
	log := captureLog(&db, slog.LevelInfo)
	s := serveWith(t, db)
	agent := s.WithToken(s.MachineToken("agent", policy.Agent))
	agent.Post("/api/v1/reviews", `{"key": "k", "title": "t"}`).Want(http.StatusCreated)
	agent.Get("/api/v1/reviews/none").Want(http.StatusNotFound)
	agent.Get("/readyz").Want(http.StatusOK)

	s.Server.Drain()
	agent.Get("/readyz").Want(http.StatusServiceUnavailable, "shutting_down")
	agent.Get("/healthz").Want(http.StatusOK)
	agent.Get("/api/v1/reviews").Want(http.StatusOK)
	lines := log.String()
	if strings.Count(lines, "\n") != 1 ||
		!strings.Contains(lines, `level=WARN msg=request route="GET /readyz" status=503`) {
		t.Errorf("the log is:\n%s", lines)
	}
}
