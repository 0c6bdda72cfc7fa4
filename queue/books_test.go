package queue_test

import (
	"encoding/csv"
	"fmt"
	"io/fs"
	"strings"
	"testing"
	"time"

	"github.com/sluice-console/sluice/internal/money"
	"github.com/sluice-console/sluice/migrations"
	"github.com/sluice-console/sluice/queue/budget"
	"github.com/sluice-console/sluice/queue/gate"
	"github.com/sluice-console/sluice/queue/queuetest"
	"github.com/sluice-console/sluice/queue/spend"
	"github.com/sluice-console/sluice/store"
)

// readCSV returns a file's rows, each with its cells by their headings.
func readCSV(file []byte) (rows []map[string]string) {
	records := must(csv.NewReader(strings.NewReader(strings.TrimPrefix(string(file), "\ufeff"))).ReadAll())
	for _, record := range records[1:] {
		row := map[string]string{}
		for i, heading := range records[0] {
			row[heading] = record[i]
		}
		rows = append(rows, row)
	}
	return rows
}

// balanceIn reads the three columns of a ledger's row that end in a suffix.
func balanceIn(row map[string]string, suffix string) budget.Balance {
	cell := func(name string) money.Amount { return must(money.Parse(row[name+suffix])) }
	return budget.Balance{Authorized: cell("authorized"), Spent: cell("spent"), Held: cell("held")}
}

// reconcile adds up an export as an accountant would, and checks its balances against those of the ledger's page.
// It returns the months that it has.
func (f sumsFixture) reconcile(span budget.Span) string {
	f.T.Helper()
	var sections []budget.MonthBalances
	var running budget.Balance
	var months []string
	entries := 0
	for _, row := range readCSV(must(f.Budgets.Export(f.T.Context(), f.dana, "pay", span))) {
		if row["kind"] == "opening" {
			running = balanceIn(row, "")
			sections = append(sections, budget.MonthBalances{Month: row["month"], Opening: running})
			months = append(months, row["month"])
			entries -= 2
		}
		entries++
		change := balanceIn(row, "_change")
		running.Authorized += change.Authorized
		running.Spent += change.Spent
		running.Held += change.Held
		section := &sections[len(sections)-1]
		section.Closing = running
		if running != balanceIn(row, "") || row["month"] != section.Month {
			f.T.Errorf("in %+v, the rows of %s add up to %v at %v", span, section.Month, running, row)
		}
	}
	span.ByMonth = true
	ledger := must(f.Budgets.Ledger(f.T.Context(), f.dana, "pay", span))
	if fmt.Sprint(ledger.Months, len(ledger.Items)) != fmt.Sprint(sections, entries) {
		f.T.Errorf("%+v has %v and %d entries, and its export %v and %d", span, ledger.Months, len(ledger.Items),
			sections, entries)
	}
	return strings.Join(months, " ")
}

func TestEveryExportOfALedgerReconciles(t *testing.T) {
	queuetest.Each(t, func(t *testing.T, w *queuetest.World) {
		f := newSumsFixture(w)
		f.report(f.january, gate.Succeeded) // This is late.
		f.Advance(59 * 24 * time.Hour)      // Nothing happens in March.
		f.pay("april", "acme", "d", "4", gate.Succeeded)
		f.report(f.february, gate.Failed)
		for dates, want := range map[[2]string]string{
			{"", ""}:                     "2027-01 2027-02 2027-03 2027-04",
			{"", "2027-01-31"}:           "2027-01",
			{"2027-01-31", "2027-02-01"}: "2027-01 2027-02",
			{"2027-02-01", "2027-02-28"}: "2027-01 2027-02",
			{"2027-02-02", "2027-03-31"}: "2027-02 2027-03",
			{"2027-04-01", "2027-12-31"}: "2027-02 2027-04",
			{"2026-01-01", "2026-01-31"}: "2026-01",
			{"2028-01-01", ""}:           "2028-01",
		} {
			if got := f.reconcile(must(budget.ParseSpan(dates[0], dates[1]))); got != want {
				t.Errorf("%q has the months %s, want %s", dates, got, want)
			}
		}
		for _, month := range []string{"2027-01", "2027-02", "2027-03", "2027-04"} {
			f.reconcile(budget.Span{Month: month})
			costs := must(f.Budgets.Costs(t.Context(), f.dana, "pay", month))
			report := must(f.Spend.Report(t.Context(), f.dana, spend.Filter{From: month, To: month}))
			for name, file := range map[string][]byte{"costs": must(costs.CSV()), "spend": must(report.CSV())} {
				var spent money.Amount
				for _, row := range readCSV(file) {
					spent += must(money.Parse(row["spent"]))
				}
				if spent != costs.Spent {
					t.Errorf("the %s of %s add up to %s, and the ledger to %s", name, month, spent, costs.Spent)
				}
			}
		}
	})
}

func TestExportsReconcileAfterNewCeilingsAndAClosure(t *testing.T) {
	queuetest.Each(t, func(t *testing.T, w *queuetest.World) {
		f := newSumsFixture(w) // It is February.
		setCeiling := func(from string, units money.Amount) {
			request := budget.CeilingsRequest{Key: from, Ceiling: new(units * money.Unit), From: from, Reason: "a new plan"}
			must(f.Budgets.ChangeCeilings(t.Context(), f.dana, "pay", request))
		}
		setCeiling(budget.FromNow, 700)
		setCeiling(budget.FromNextMonth, 300)
		f.Advance(59 * 24 * time.Hour) // Nothing happens in March.
		f.pay("april", "acme", "d", "4", gate.Succeeded)
		must(f.Budgets.Close(t.Context(), f.dana, "pay", budget.CloseRequest{Reason: "it is over"}))
		f.Advance(30 * 24 * time.Hour)
		f.report(f.february, gate.Succeeded) // This comes after the closure.

		for _, dates := range [][2]string{{"", ""}, {"2027-02-02", "2027-03-31"}, {"2027-04-01", ""}, {"2027-05-01", ""}} {
			f.reconcile(must(budget.ParseSpan(dates[0], dates[1])))
		}
		for month, want := range map[string]money.Amount{"2027-02": 700, "2027-03": 300, "2027-04": 4, "2027-05": 0} {
			f.reconcile(budget.Span{Month: month})
			rows := readCSV(must(f.Budgets.Export(t.Context(), f.dana, "pay", budget.Span{Month: month})))
			if got := balanceIn(rows[len(rows)-1], "").Authorized; got != want*money.Unit {
				t.Errorf("%s closes with %s authorized, want %s", month, got, want*money.Unit)
			}
		}
	})
}

// spendElsewhere has another agent spend 2.00 from a budget with no months, and an operator settle that.
func (f sumsFixture) spendElsewhere() {
	_, _, err := f.Budgets.Create(f.T.Context(), f.dana, budget.Request{Name: "ads", Ceiling: new(10 * money.Unit)})
	f.OK(err)
	call := payment("advert")
	call.Budget = "ads"
	call.Vendor = "=acme"
	call.Cost = new(2 * money.Unit)
	grant := must(f.Gate.Begin(f.T.Context(), f.Agent("marketer"), call))
	f.Advance(2 * time.Minute)
	must(f.Gate.RecordFinding(f.T.Context(), f.dana, grant.ActionID, gate.Discovery{Applied: true}))
}

func (f sumsFixture) wantSpend(filter spend.Filter, by, want string) {
	f.T.Helper()
	report := must(f.Spend.Report(f.T.Context(), f.dana, filter, spend.ParseDimensions(by)...))
	if got := strings.Join(strings.Fields(strings.TrimPrefix(string(must(report.CSV())), "\ufeff")), " "); got != want {
		f.T.Errorf("the spend by %q is\n%s, want\n%s", by, got, want)
	}
}

func TestSpendAddsUpAcrossBudgets(t *testing.T) {
	queuetest.Each(t, func(t *testing.T, w *queuetest.World) {
		f := newSumsFixture(w)
		f.spendElsewhere()
		f.report(f.january, gate.Succeeded)
		var all spend.Filter
		f.wantSpend(all, "month", "month,spent 2027-01,32.000123 2027-02,2.00")
		f.wantSpend(all, "budget", "budget,spent pay,32.000123 ads,2.00")
		f.wantSpend(all, "agent", "agent,spent payer,33.250123 marketer,2.00 ,-1.25")
		f.wantSpend(all, "vendor", `vendor,spent acme,30.750123 odd\u0000,2.50 '=acme,2.00 ,-1.25`)
		f.wantSpend(all, "run", "run_id,spent b,23.25 a,8.750123 ,2.00")
		f.wantSpend(spend.Filter{Vendor: "acme", Agent: "payer"}, "run,month",
			"month,run_id,spent 2027-01,b,20.75 2027-01,a,10.000123")
		f.wantSpend(spend.Filter{From: "2027-02"}, "",
			"month,budget,agent,vendor,run_id,spent 2027-02,ads,marketer,'=acme,,2.00")

		outsider := f.AddProject("other").Person("outsider", "admin")
		if lines := must(f.Spend.Report(t.Context(), outsider, all)).Lines; len(lines) > 0 {
			t.Errorf("another project sees %v", lines)
		}
		for _, filter := range []spend.Filter{{From: "January"}, {To: "2027-13"}, {From: "2027-03"}, {From: "2001-01"}} {
			_, err := f.Spend.Overview(t.Context(), f.dana, filter)
			f.Refused(err, "invalid")
		}
		_, err := f.Spend.Report(t.Context(), f.dana, all, "day")
		f.Refused(err, "invalid")
	})
}

// The stored databases are all SQLite's, so this takes the migration back and runs it again on both.
func TestTheMigrationOfSpendAddsUpWhatAReplayDoes(t *testing.T) {
	queuetest.Each(t, func(t *testing.T, w *queuetest.World) {
		f := newSumsFixture(w)
		f.spendElsewhere()
		folder := "sqlite"
		if f.Database.Options.PostgresURL != "" {
			folder = "postgres"
		}
		migration := must(fs.ReadFile(migrations.Files, must(fs.Glob(migrations.Files, folder+"/*_spend.sql"))[0]))
		script := "DROP TABLE spend_lines;\nDROP TABLE spend_totals;\n" + string(migration)
		f.OK(f.Store.Do(t.Context(), store.Command{Stream: f.Project, Run: func(tx *store.Tx) error {
			for statement := range strings.SplitSeq(strings.TrimSpace(script), ";\n") {
				if err := tx.Exec(statement); err != nil {
					return err
				}
			}
			return nil
		}}))
		must(f.Store.Verify(t.Context(), nil))
		f.wantSpend(spend.Filter{}, "agent", "agent,spent payer,12.500123 marketer,2.00 ,-1.25")
	})
}
