package gateway_test

import (
	"net/http"
	"net/url"
	"testing"

	"github.com/sluice-console/sluice/internal/money"
	"github.com/sluice-console/sluice/queue/budget"
	"github.com/sluice-console/sluice/web/webtest"
)

// centsCost is the manual's way to price an amount in cents.
const centsCost = "double(int(action.args.body.amount)) / 100.0"

func TestACostInCentsRefusesTextThatIsNotAWholeNumber(t *testing.T) {
	t.Parallel()
	f := newBankFixture(t, webtest.SQLite(t))
	_, _, err := f.Budgets.Create(t.Context(), f.dana, budget.Request{Name: "refunds", Ceiling: new(100 * money.Unit)})
	f.OK(err)
	f.Policy(`rules:
  - {name: price, when: action.name == 'refund.issue', cost: ` + centsCost + `, budget: refunds}
  - {name: small, when: action.name == 'refund.issue' && budget_risk < 50, auto_approve: true}`)

	for _, amount := range []string{"900000e-3", "9e2", "0x1p4", "0x10", "1_000", "1,000", "9.5", " 9", "-9", "NaN", ""} {
		f.agent.Post(refunds, url.Values{"amount": {amount}}).Want(http.StatusUnprocessableEntity, "cost_unknown")
		f.agent.Post(refunds, map[string]string{"amount": amount}).Want(http.StatusUnprocessableEntity, "cost_unknown")
	}
	f.wantBank(0, 0)

	f.agent.Post(refunds, url.Values{"amount": {"4999"}}).Want(http.StatusOK)
	f.agent.Post(refunds, `{"amount": 1}`).Want(http.StatusOK)
	f.pending(f.agent.Post(refunds, url.Values{"amount": {"5000"}}))
	f.wantBank(2, 2)
}
