package gateway_test

import (
	"bufio"
	"fmt"
	"net/http/httptest"
	"net/url"
	"testing"

	"github.com/sluice-console/sluice/internal/money"
	"github.com/sluice-console/sluice/internal/testenv"
	"github.com/sluice-console/sluice/queue/budget"
	"github.com/sluice-console/sluice/queue/gate"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/web/gateway"
	"github.com/sluice-console/sluice/web/webtest"
)

// stripeScript makes one call for each line that it reads: a refund of that amount, or with "read" a look at a charge.
const stripeScript = `
import readline from "node:readline";
import Stripe from "stripe";

const [token, host, port] = process.argv.slice(2);
const stripe = new Stripe(token, {host, port, protocol: "http"});
for await (const line of readline.createInterface({input: process.stdin})) {
  try {
    const made = line === "read"
      ? await stripe.charges.retrieve("ch_1", {expand: ["customer", "invoice"]})
      : await stripe.refunds.create({charge: "ch_1", amount: Number(line), metadata: {why: "late & cold"}});
    console.log("ok", made.id);
  } catch (error) {
    console.log("error", error.statusCode, error.code);
  }
}`

func TestStripesOwnClientWorksWithOnlyItsAddressAndKeyChanged(t *testing.T) {
	t.Parallel()
	testenv.NodeModules(t)
	f := newBankFixture(t, webtest.SQLite(t))
	f.use("wait: 0s", "idempotency_header: Idempotency-Key")
	_, _, err := f.Budgets.Create(t.Context(), f.dana, budget.Request{Name: "refunds", Ceiling: new(100 * money.Unit)})
	f.OK(err)
	f.Policy(`rules:
  - {name: price, when: action.name == 'refund.issue', cost: ` + centsCost + `, budget: refunds}
  - {name: small, when: action.name == 'refund.issue' && budget_risk < 50, auto_approve: true}`)
	own := httptest.NewServer(gateway.OneUpstream("bank", f.Server))
	defer own.Close()
	address, err := url.Parse(own.URL)
	f.OK(err)

	node := testenv.Node(t, stripeScript, f.token, address.Hostname(), address.Port())
	node.Stderr = t.Output()
	input, err := node.StdinPipe()
	f.OK(err)
	output, err := node.StdoutPipe()
	f.OK(err)
	f.OK(node.Start())
	lines := bufio.NewScanner(output)
	want := func(call, result string) {
		t.Helper()
		fmt.Fprintln(input, call)
		if !lines.Scan() || lines.Text() != result {
			t.Fatalf("%s gave %q, want %q", call, lines.Text(), result)
		}
	}

	want("read", "ok ch_1")
	want("1000", "ok re_1")
	want("6000", "error 409 approval_pending")
	f.Decide(f.dana, f.held(1), review.Approve)
	want("6000", "ok re_2")
	want("7000", "error 409 approval_pending")
	f.Decide(f.dana, f.held(2), review.Reject)
	want("7000", "error 403 approval_rejected")
	want("4000", "error 409 budget_exhausted")
	f.wantBank(3, 2)

	f.bank.failWith(dropReply)
	want("500", "error 502 outcome_unknown")
	f.wantBank(4, 3)
	f.bank.failWith(nil)
	want("500", "ok re_3")

	_, _, err = f.Gate.Halt(t.Context(), f.dana, gate.HaltRequest{Reason: "audit"})
	f.OK(err)
	want("100", "error 409 halted")
	f.wantBank(5, 3)
	f.OK(input.Close())
	f.OK(node.Wait())
}
