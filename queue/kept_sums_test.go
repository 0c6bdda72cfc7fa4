package queue_test

import (
	"fmt"
	"io/fs"
	"strings"
	"testing"
	"time"

	"github.com/sluice-console/sluice/internal/money"
	"github.com/sluice-console/sluice/internal/risk"
	"github.com/sluice-console/sluice/migrations"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/budget"
	"github.com/sluice-console/sluice/queue/gate"
	"github.com/sluice-console/sluice/queue/queuetest"
	"github.com/sluice-console/sluice/store"
)

// oddVendor has in its name what looks like an escape in JSON.
const oddVendor = `odd\u0000`

// sumsFixture is a monthly budget that has been spent from, held from and corrected, in January and February.
type sumsFixture struct {
	*queuetest.World
	dana, agent       policy.Actor
	january, february gate.Answer // These two are in doubt, and still hold money.
}

func newSumsFixture(w *queuetest.World) sumsFixture {
	f := sumsFixture{World: w, dana: w.Person("dana", policy.Admin), agent: w.Agent("payer")}
	ctx := w.T.Context()
	f.Advance(time.Date(2027, 1, 31, 23, 59, 0, 0, time.UTC).Sub(f.Clock.Now()))
	monthly := budget.Request{Name: "pay", Ceiling: new(100 * money.Unit), Period: budget.Monthly}
	_, _, err := f.Budgets.Create(ctx, f.dana, monthly)
	f.OK(err)
	f.pay("first", "acme", "a", "10", gate.Succeeded)
	f.pay("second", "acme", "a", "0.000123", gate.Succeeded)
	f.pay("failed", "acme", "b", "7", gate.Failed)
	f.pay("odd", oddVendor, "b", "2.5", gate.Succeeded)
	f.january = f.pay("lost", "acme", "b", "20.75", gate.Unknown)
	refund := budget.Adjustment{Key: "refund", Kind: budget.Refund, Amount: 1_250_000, Reason: "a credit", RunID: "a"}
	must(f.Budgets.Adjust(ctx, f.dana, "pay", refund))
	must(f.Budgets.TopUp(ctx, f.dana, "pay", budget.TopUpRequest{Key: "more", Amount: 5_000_100, Reason: "more"}))
	f.Advance(2 * time.Minute)
	f.february = f.pay("lost later", "acme", "c", "3.5", gate.Unknown)
	return f
}

func (f sumsFixture) pay(key, vendor, run, cost string, outcome gate.State) gate.Answer {
	call := payment(key)
	call.Budget = "pay"
	call.Vendor = vendor
	call.RunID = run
	call.Cost = new(must(money.Parse(cost)))
	call.Irreversibility = risk.Irreversible
	grant := must(f.Gate.Begin(f.T.Context(), f.agent, call))
	f.report(grant, outcome)
	return grant
}

func (f sumsFixture) report(grant gate.Answer, outcome gate.State) {
	must(f.Gate.Report(f.T.Context(), f.agent, grant.ActionID, gate.Result{AttemptID: grant.AttemptID, Outcome: outcome}))
}

func (f sumsFixture) wantCosts(month, lines string, holding ...string) {
	f.T.Helper()
	costs := must(f.Budgets.Costs(f.T.Context(), f.dana, "pay", month))
	if got, want := fmt.Sprint(costs.Lines, costs.Holding), lines+" "+fmt.Sprint(holding); got != want {
		f.T.Errorf("the costs of %s are\n%s, want\n%s", month, got, want)
	}
}

func (f sumsFixture) wantDoubts(want string) {
	f.T.Helper()
	if got := fmt.Sprint(must(f.Gate.DoubtsByVendor(f.T.Context(), f.dana))); got != want {
		f.T.Errorf("in doubt are %s, want %s", got, want)
	}
}

const januarysOtherLines = `{acme a false 10.000123 0.00} {odd\u0000 b false 2.50 0.00} { a true -1.25 0.00}]`

func TestCostsAndDoubtsFollowEachOutcome(t *testing.T) {
	queuetest.Each(t, func(_ *testing.T, w *queuetest.World) {
		f := newSumsFixture(w)
		f.wantCosts("2027-01", "[{acme b false 0.00 20.75} "+januarysOtherLines, f.january.ActionID)
		f.wantCosts("2027-02", "[{acme c false 0.00 3.50}]", f.february.ActionID)
		f.wantDoubts("[{acme 2 2 24.25}]")

		f.report(f.january, gate.Succeeded)
		f.wantCosts("2027-01", "[{acme b false 20.75 0.00} "+januarysOtherLines)
		f.wantDoubts("[{acme 1 1 3.50}]")

		f.report(f.february, gate.Failed)
		f.wantCosts("2027-02", "[]")
		f.wantDoubts("[]")
	})
}

func TestWhatIsHeldInDoubtCannotOverflow(t *testing.T) {
	queuetest.Each(t, func(t *testing.T, w *queuetest.World) {
		f := sumsFixture{World: w, dana: w.Person("dana", policy.Admin), agent: w.Agent("payer")}
		for n := range 10 {
			call := payment(fmt.Sprint(n))
			call.Budget = fmt.Sprint("b", n)
			call.Cost = new(money.Max)
			_, _, err := f.Budgets.Create(t.Context(), f.dana, budget.Request{Name: call.Budget, Ceiling: call.Cost})
			f.OK(err)
			call.Irreversibility = risk.Irreversible
			f.report(must(f.Gate.Begin(t.Context(), f.agent, call)), gate.Unknown)
		}
		f.wantDoubts("[{ 10 10 1000000000000.00}]")
	})
}

// The stored databases are all SQLite's, so this takes the migration back and runs it again on both.
func TestTheMigrationAddsUpWhatAReplayDoes(t *testing.T) {
	const undo = `DROP INDEX pending_by_run;
		DROP INDEX closed_by_state;
		DROP INDEX unused_approvals;
		DROP INDEX departures_by_arrival;
		DROP INDEX ledger_freeing;
		DROP TABLE cost_lines;
		ALTER TABLE ledger DROP COLUMN freed;
		DELETE FROM counters WHERE name LIKE 'doubts/%';
`
	queuetest.Each(t, func(t *testing.T, w *queuetest.World) {
		f := newSumsFixture(w)
		folder := "sqlite"
		if f.Database.Options.PostgresURL != "" {
			folder = "postgres"
		}
		script := undo + string(must(fs.ReadFile(migrations.Files, folder+"/00015_kept_sums.sql")))
		f.OK(f.Store.Do(t.Context(), store.Command{Stream: f.Project, Run: func(tx *store.Tx) error {
			for statement := range strings.SplitSeq(strings.TrimSpace(script), ";\n") {
				if err := tx.Exec(statement); err != nil {
					return err
				}
			}
			return nil
		}}))
		must(f.Store.Verify(t.Context(), nil))
		f.wantDoubts("[{acme 2 2 24.25}]")
	})
}
