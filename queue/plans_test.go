package queue_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sluice-console/sluice/internal/money"
	"github.com/sluice-console/sluice/internal/testenv"
	"github.com/sluice-console/sluice/internal/trace"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/policy/account"
	"github.com/sluice-console/sluice/queue/budget"
	"github.com/sluice-console/sluice/queue/gate"
	"github.com/sluice-console/sluice/queue/incident"
	"github.com/sluice-console/sluice/queue/queuetest"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/store"
	"github.com/sluice-console/sluice/store/storetest"
)

// planFixture is a project with some history, whose statements are recorded as they run.
type planFixture struct {
	*queuetest.World
	log         *storetest.StatementLog
	dana, agent policy.Actor
}

func newPlanFixture(t *testing.T, db storetest.Database) planFixture {
	testenv.Slow(t, "it fills a large database")
	f := planFixture{log: &storetest.StatementLog{}}
	db.Options.Trace = f.log.Record
	db.Options.SkipChecks = true // they add only time here
	f.World = queuetest.New(t, db)
	f.dana = f.Person("dana", policy.Admin)
	f.agent = f.Agent("payer")
	ceiling := must(money.Parse("1000"))
	_, _, err := f.Budgets.Create(t.Context(), f.dana, budget.Request{Name: "pay", Ceiling: &ceiling})
	f.OK(err)
	for n := range 40 {
		f.work(fmt.Sprint("earlier-", n))
	}
	// One long run has unsettled actions of both kinds, or any index of the few would look as good as the right one.
	for n := range 120 {
		call := payment(fmt.Sprint("unsettled ", n))
		call.RunID = "measured"
		must(f.Gate.Begin(t.Context(), f.agent, call))
		if n == 60 {
			f.Advance(time.Hour)
		}
	}
	if f.onPostgres() { // SQLite never has statistics in production
		f.OK(f.Store.Do(t.Context(), store.Command{Stream: f.Project, Run: func(tx *store.Tx) error {
			return tx.Exec("ANALYZE events, reviews, actions, balances, counters, incidents, alerts, secrets, tokens")
		}}))
	}
	return f
}

func (f planFixture) onPostgres() bool { return f.Database.Options.PostgresURL != "" }

// work takes the busiest paths once: a token, a submit, the queue's page, a decision, the gate with
// an approval and without one, a result and an alert.
func (f planFixture) work(key string) {
	ctx := f.T.Context()
	origin := trace.Origin{RunID: key, TraceID: key}
	must(f.Accounts.Authenticate(ctx, f.Token(account.NewToken{Name: key, Role: policy.Agent})))
	call := payment(key)
	call.Origin = origin
	call.Budget = "pay"
	call.Cost = new(must(money.Parse("1")))
	f.Submit(f.agent, review.Request{Key: "waiting " + key, Origin: origin})
	request := review.Request{Key: key, Action: &call.Action, Origin: origin, BudgetRisk: call.Cost}
	call.ReviewID = f.Submit(f.agent, request).ID
	must(f.Reviews.List(ctx, f.dana, review.Filter{}))
	f.Decide(f.dana, call.ReviewID, review.Approve)
	grant := must(f.Gate.Begin(ctx, f.agent, call))
	// A command on the accounts makes the store forget the action, as any other project's command would.
	f.Token(account.NewToken{Name: "second-" + key, Role: policy.Agent})
	must(f.Gate.Report(ctx, f.agent, grant.ActionID, gate.Result{AttemptID: grant.AttemptID, Outcome: gate.Succeeded}))
	unreviewed := payment("unreviewed " + key)
	unreviewed.Origin = origin
	must(f.Gate.Begin(ctx, f.agent, unreviewed))
	alert := incident.Notice{About: incident.About{Name: "Slow", Origin: origin}}
	must(f.Incidents.Receive(ctx, f.agent, []incident.Offer{{Notice: alert}}))
}

// record returns the different queries that work runs.
func (f planFixture) record(work func()) []storetest.Statement {
	f.log.Take()
	work()
	seen := map[string]bool{"SELECT stream, seq FROM heads": true} // the change feed's poll, of one row for each project
	var queries []storetest.Statement
	for _, s := range f.log.Take() {
		isBackground := strings.Contains(s.Query, "pg_class") // The store looks for tables to analyze.
		reads := strings.HasPrefix(s.Query, "SELECT") || strings.HasPrefix(s.Query, "WITH")
		if reads && !seen[s.Query] && !isBackground {
			seen[s.Query] = true
			queries = append(queries, s)
		}
	}
	return queries
}

// explain gives a query's plan. PostgreSQL would rightly read tables as small as these whole,
// so it is told to do that, or to sort, only where no index serves.
func (f planFixture) explain(s storetest.Statement) string {
	var lines []string
	f.OK(f.Store.Do(f.T.Context(), store.Command{Stream: f.Project, Run: func(tx *store.Tx) (err error) {
		if !f.onPostgres() {
			lines, err = store.All(tx, scanSQLitePlan, "EXPLAIN QUERY PLAN "+s.Query, s.Args...)
			return err
		}
		err = tx.Exec("SET LOCAL enable_seqscan = off; SET LOCAL enable_bitmapscan = off; SET LOCAL enable_sort = off")
		if err != nil {
			return err
		}
		lines, err = store.All(tx, store.Column[string], "EXPLAIN (COSTS OFF) "+s.Query, s.Args...)
		return err
	}}))
	return strings.Join(lines, "\n")
}

func scanSQLitePlan(row store.Row) (detail string, err error) {
	var id, parent, unused int
	err = row.Scan(&id, &parent, &unused, &detail)
	return detail, err
}

var (
	readsWholeTable = regexp.MustCompile(`(?m)Seq Scan|^SCAN (events|reviews|actions|bodies|ledger|alerts)\b`).MatchString
	sorts           = regexp.MustCompile(`(?m)TEMP B-TREE FOR ORDER BY|(^|-> +)Sort$`).MatchString
)

// hotQuery is a pattern that picks recorded queries, and the plan that each must have: a search of an index
// down to a column. The index has the same name on both databases, unless it is a primary key.
type hotQuery struct{ name, pattern, index, column string }

const primaryKey = `(PRIMARY KEY|sqlite_autoindex_\w+_1|\w+_pkey)`

var hotQueries = []hotQuery{
	{"a token by its secret", `JOIN secrets .*digest = \?`, primaryKey, "digest"},
	{"a counter", `FROM counters WHERE .*name = \?`, primaryKey, "name"},
	{"a review by its key", `FROM reviews WHERE project = \? AND kind .* AND key = \?$`, "one_review_for_a_key", "key"},
	{"a review by its ID", `FROM reviews WHERE project = \? AND id = \?`, primaryKey, "id"},
	{"the queue's page", `FROM reviews WHERE .*ORDER BY position`, "unfolded_in_order", "project"},
	{"a body", `FROM bodies WHERE`, primaryKey, "digest"},
	{"an action by its key", `FROM actions WHERE project = \? AND key = \?`, "one_action_for_a_key", "key"},
	{"an action by its ID", `FROM actions WHERE project = \? AND id = \?`, primaryKey, "id"},
	{"an action's unsettled twin", `unsettled = 1 AND digest = \?`, "unsettled_by_digest", "digest"},
	{"an action's approvals", `AND approved_digest = \?`, "reviews_approving", "approved_digest"},
	{"an objection to an action", `AND action_digest = \?`, "reviews_objecting", "action_digest"},
	{"a balance", `FROM balances WHERE .*run_id = \?`, primaryKey, "run_id"},
	{"an alert's incident", `FROM incidents WHERE .*scope IN`, "one_incident_for_a_scope", "scope"},
	{"an alert", `FROM alerts WHERE .*key IN`, primaryKey, "key"},
}

// isServedBy reads a plan of either database. PostgreSQL gives an index's condition on the next line.
func (q hotQuery) isServedBy(plan string) bool {
	search := `\b` + q.index + `( \(| on .*\n *Index Cond: ).*\b` + q.column + ` ?=`
	return regexp.MustCompile(search).MatchString(plan)
}

func TestTheHottestQueriesKeepTheirPlans(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db storetest.Database) {
		f := newPlanFixture(t, db)
		var ran []string
		for _, s := range f.record(func() { f.work("measured") }) {
			plan := f.explain(s)
			if readsWholeTable(plan) {
				t.Errorf("a query reads a whole table:\n%s\n%s", s.Query, plan)
			}
			onOneLine := strings.Join(strings.Fields(s.Query), " ")
			for _, hot := range hotQueries {
				if !regexp.MustCompile(hot.pattern).MatchString(onOneLine) {
					continue
				}
				ran = append(ran, hot.name)
				if !hot.isServedBy(plan) {
					t.Errorf("%s does not search %s by %s:\n%s\n%s", hot.name, hot.index, hot.column, s.Query, plan)
				}
			}
		}
		for _, hot := range hotQueries {
			if !slices.Contains(ran, hot.name) {
				t.Errorf("no query for %s ran; if its SQL has changed, change its pattern", hot.name)
			}
		}
	})
}
