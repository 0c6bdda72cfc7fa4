package gateway_test

import (
	"net/http"
	"testing"

	"github.com/sluice-console/sluice/web/gateway/upstream"
	"github.com/sluice-console/sluice/web/webtest"
)

// useRoutes puts the bank in force with other routes. Its URL comes from the environment, and ends in basePath.
func (f *bankFixture) useRoutes(basePath string, routes ...string) {
	f.t.Helper()
	text := `upstreams:
  bank:
    kind: http
    url: ${BANK_URL}
    headers: {Authorization: "Bearer ${BANK_KEY}"}
    wait: 0s
    routes:`
	for _, route := range routes {
		text += "\n      - " + route
	}
	upstreams, err := upstream.Parse([]byte(text), func(name string) (string, bool) {
		return map[string]string{"BANK_URL": f.bank.URL + basePath, "BANK_KEY": bankKey}[name], true
	})
	f.OK(err)
	f.Server.Gateway().Use(upstreams)
}

func TestAnotherSpellingOfAPathDoesNotAvoidItsRoute(t *testing.T) {
	t.Parallel()
	f := newBankFixture(t, webtest.SQLite(t))
	f.useRoutes("",
		`{match: "GET /v1/export", action: export.all}`,
		`{match: "GET /v1/Backups/", action: export.all}`,
		`{match: "GET /v1/users/{id}/keys", action: export.all}`,
		`{match: "GET /v1/admin/{rest...}", action: export.all}`,
		`{match: "GET /v1/chat.history", action: export.all}`,
		`{match: "POST /v1/reports", action: export.all}`,
		`{match: "GET /v1/{rest...}", read_only: true}`)
	f.Policy("rules: [{name: no-exports, when: action.name == 'export.all', deny: true}]")

	f.agent.Get("/gateway/bank/v1/export").Want(http.StatusForbidden, "denied_by_rule")
	for _, path := range []string{
		"export/", "Export", "EXPORT/", "%45xport", "export%20", "%20export", "export.json", "export.", "export.csv/",
		"export//", "/export", "export;a=1", "export/.", "Backups", "backups/", "users/7/keys/", "users/7/Keys",
		"users/7/key%C5%BF", "Admin/a/b", "chat.History", "chat.history.json", "export/.json",
	} {
		wantAmbiguous(t, path, f.agent.Get("/gateway/bank/v1/"+path))
	}
	f.wantBank(0, 0)

	for _, path := range []string{"exports", "export/7", "Charges/", "users/Ann", "a.json", "chat.info", "Reports/"} {
		f.agent.Get("/gateway/bank/v1/" + path).Want(http.StatusOK)
	}
}

func TestAFileMayGiveEachSpellingOfAPathItsOwnRoute(t *testing.T) {
	t.Parallel()
	f := newBankFixture(t, webtest.SQLite(t))
	f.useRoutes("",
		`{match: "GET /v1/export", action: export.all}`,
		`{match: "GET /v1/export/", read_only: true}`,
		`{match: "GET /v1/Export", read_only: true}`,
		`{match: "GET /v1/export.json", read_only: true}`,
		`{match: "GET /v1/users/{id}/", action: export.all}`,
		`{match: "GET /v1/users/{id}", read_only: true}`,
		`{match: "GET /v1/{rest...}", read_only: true}`)
	for _, path := range []string{"export/", "Export", "export.json", "users/7"} {
		f.agent.Get("/gateway/bank/v1/" + path).Want(http.StatusOK)
	}
	f.pending(f.agent.Get("/gateway/bank/v1/export"))
	wantAmbiguous(t, "a spelling that is not listed", f.agent.Get("/gateway/bank/v1/EXPORT"))
}

func TestASpellingDoesNotMatterBetweenRoutesThatAreTreatedAlike(t *testing.T) {
	t.Parallel()
	f := newBankFixture(t, webtest.SQLite(t))
	f.useRoutes("",
		`{match: "GET /v1/users/me", read_only: true}`,
		`{match: "GET /v1/users/all", read_only: true, action: users.list}`,
		`{match: "GET /v1/users/{name}", read_only: true}`)
	f.agent.Get("/gateway/bank/v1/users/me.smith").Want(http.StatusOK)
	wantAmbiguous(t, "a route with another action", f.agent.Get("/gateway/bank/v1/users/all.json"))
}

func TestAReviewerCannotChangeAPathToASpellingOfAnotherRoute(t *testing.T) {
	t.Parallel()
	f := newBankFixture(t, webtest.SQLite(t))
	f.useRoutes("", `{match: "POST /v1/payouts", action: payout.make}`, `{match: "POST /v1/{kind}", action: other.make}`)
	id := f.pending(f.agent.Post(refunds, "{}"))
	f.approveEdited(id, `{"path": "/v1/Payouts", "query": {}, "headers": {}, "body": {}}`)
	if f.pending(f.agent.Post(refunds, "{}")) == id {
		t.Error("the call did not get a new review")
	}
	f.wantBank(0, 0)
}

func TestAnotherSpellingDoesNotGetPastTheCheckForRepeats(t *testing.T) {
	t.Parallel()
	f := newBankFixture(t, webtest.SQLite(t))
	f.Policy(approveRefunds)
	f.useRoutes("",
		`{match: "POST /v1/refunds", action: refund.issue}`,
		`{match: "POST /v1/{kind}", action: refund.issue}`)
	f.agent.Post(refunds, twenty).Want(http.StatusOK)
	wantAmbiguous(t, "a route whose repeats need a person", f.agent.Post("/gateway/bank/v1/Refunds", twenty))
	f.wantBank(1, 1)
}
