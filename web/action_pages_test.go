package web_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/sluice-console/sluice/internal/ids"
	"github.com/sluice-console/sluice/internal/money"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/gate"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/web/webtest"
)

func TestAnActionWithNoReviewNamesThePolicyOfItsTime(t *testing.T) {
	webtest.Each(t, func(t *testing.T, s *webtest.Site) {
		f := newFixture(s)
		begin := func(key string) string {
			grant, err := f.Gate.Begin(t.Context(), f.agent, gate.Request{Key: key, Action: review.Action{Name: key}})
			f.OK(err)
			return gate.Path(grant.ActionID)
		}
		// The clock stands still, so only the order of the log tells these versions apart.
		early := begin("early")
		f.Policy("rules: [{name: few, when: 'true', auto_approve: true, up_to: {count: 5, window: 1h}}]")
		counted := begin("counted")
		f.Policy("rules: [{name: today, when: 'true', require_approval: true}]")

		vic := s.SignedIn(s.Person("vic", policy.Viewer))
		wantReadable(t, vic.Get(early).Lacks("limit of rule"), "It needed no review under the default policy")
		page := vic.Get(counted).Want(http.StatusOK, "version=1")
		wantReadable(t, page, "no review under version 1 of the policy", "within the limit of rule few")
		wantReadable(t, vic.Get("/settings/policy?version=1").Lacks("name: today"), "Version 1", "name: few")
		wantReadable(t, vic.Get("/settings/policy?version=0"), "The defaults, with no rules")
		vic.Get("/settings/policy?version=3").Want(http.StatusNotFound, "no version 3")
		vic.Get("/settings/policy?version=x").Want(http.StatusNotFound, "no version")
	})
}

func TestAPageWithNoButtonsNamesTheRoleThatHasThem(t *testing.T) {
	t.Parallel()
	s := webtest.SQLite(t)
	f := newFixture(s)
	f.openIncident()
	auditor, admin := s.SignedIn(s.Person("ada", policy.Auditor)), s.SignedIn(f.owner)
	for path, role := range map[string]string{
		"/outcomes":  "operator",
		"/halts":     "operator",
		"/incidents": "operator",
		gate.Path(f.actionIn(gate.Running).ActionID): "operator",
		"/experiments":            "experiment-reviewer",
		"/settings/notifications": "admin",
	} {
		wantReadable(t, auditor.Get(path), "You need the "+role+" role to")
		admin.Get(path).Want(http.StatusOK).Lacks("You need the")
	}
}

func TestMoneyPagesNameAGatewayCallByItsAction(t *testing.T) {
	t.Parallel()
	s := webtest.SQLite(t)
	f := newFixture(s)
	f.lostPayments()
	owner := s.SignedIn(f.owner)
	call := gate.Request{Key: ids.NewGatewayKey(), Action: review.Action{Name: "refund.issue"}, Vendor: "acme"}
	call.Budget, call.Cost = "pay", new(600*money.Unit)
	f.do(f.Gate.Begin(t.Context(), f.agent, call))
	f.Advance(time.Hour)

	preview := f.uploadStatement(owner, statementPage, "key,status,amount\n"+call.Key+",paid,600", "vendor", "acme")
	preview.Want(http.StatusOK, ">refund.issue</a>").Lacks(call.Key + "</a>")
	owner.Submit(statementConfirm, preview.Filled(statementConfirm)).Want(http.StatusOK, "Settled 1 of 1")

	refused := s.WithToken(s.MachineToken("payer", policy.Agent)).Post("/api/v1/actions", map[string]any{
		"key": ids.NewGatewayKey(), "action": map[string]string{"name": "refund.more"}, "budget": "pay", "cost": 600,
	})
	question := owner.Get(review.Path(refused.Want(http.StatusConflict).Field("review_id")))
	wantReadable(t, question.Lacks(call.Key), "The gate refused refund.more", "refund.issue, attempt 1")
}
