package queue_test

import (
	"io"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sluice-console/sluice/queue"
	"github.com/sluice-console/sluice/queue/budget"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/queue/search"
	"github.com/sluice-console/sluice/store"
	"github.com/sluice-console/sluice/store/storetest"
)

// wantPlan checks that read runs a query that matches hot's pattern, and that each such query has hot's plan.
// It returns the text of all read's queries and the plans of those that match.
func (f planFixture) wantPlan(hot hotQuery, read func()) (queries, plans string) {
	f.T.Helper()
	for _, s := range f.record(read) {
		onOneLine := strings.Join(strings.Fields(s.Query), " ")
		queries += onOneLine + "\n"
		if !regexp.MustCompile(hot.pattern).MatchString(onOneLine) {
			continue
		}
		plan := f.explain(s)
		plans += plan + "\n"
		if !hot.isServedBy(plan) {
			f.T.Errorf("%s does not search %s by %s:\n%s\n%s", hot.name, hot.index, hot.column, s.Query, plan)
		}
	}
	if plans == "" {
		f.T.Errorf("no query for %s ran; if its SQL has changed, change its pattern", hot.name)
	}
	return queries, plans
}

func TestFilteredListsReadOnlyTheirPage(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db storetest.Database) {
		f := newPlanFixture(t, db)
		list := func(filter review.Filter) func() {
			return func() { must(f.Reviews.List(t.Context(), f.dana, filter)) }
		}
		ofRun := hotQuery{"a run's pending reviews", `FROM reviews`, "pending_by_run", "run_id"}
		rejected := hotQuery{"the rejected reviews", `FROM reviews`, "closed_by_state", "state"}
		for hot, filter := range map[hotQuery]review.Filter{
			ofRun:    {RunID: "earlier-1"},
			rejected: {State: review.Rejected},
		} {
			if _, plan := f.wantPlan(hot, list(filter)); sorts(plan) {
				t.Errorf("%s are sorted, so all of them are read:\n%s", hot.name, plan)
			}
		}
		// This list must sort, and PostgreSQL is told here to avoid that at any cost.
		if !f.onPostgres() {
			approvedInRun := hotQuery{"a run's approved reviews", `FROM reviews`, "reviews_by_run", "run_id"}
			f.wantPlan(approvedInRun, list(review.Filter{State: review.Approved, RunID: "earlier-1"}))
		}
	})
}

func TestSumsAreKeptAndNotAddedUpAtEachRead(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db storetest.Database) {
		f := newPlanFixture(t, db)
		costs := hotQuery{"a budget's costs", `FROM cost_lines`, primaryKey, "month"}
		queries, _ := f.wantPlan(costs, func() { must(f.Budgets.Costs(t.Context(), f.dana, "pay", "")) })
		if strings.Contains(queries, "FROM ledger") {
			t.Errorf("a budget's costs read its ledger:\n%s", queries)
		}
		doubts := hotQuery{"the actions in doubt", `FROM counters WHERE .*name >= \?`, primaryKey, "stream"}
		queries, _ = f.wantPlan(doubts, func() { must(f.Gate.DoubtsByVendor(t.Context(), f.dana)) })
		if strings.Contains(queries, "FROM actions") {
			t.Errorf("the sums of the actions in doubt read those actions:\n%s", queries)
		}
	})
}

func TestABudgetsRunsAndAProjectsVendorsAreFoundByIndex(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db storetest.Database) {
		f := newPlanFixture(t, db)
		runs := func() { must(f.Budgets.Runs(t.Context(), f.dana, "pay")) }
		f.wantPlan(hotQuery{"the dearest lines", `FROM cost_lines`, "cost_lines_by_spend", "month"}, runs)
		f.wantPlan(hotQuery{"a run's lines", `FROM cost_lines`, "cost_lines_by_run", "run_id"}, runs)
		warned := func() {
			charge := budget.Adjustment{Key: "fee", Kind: budget.Charge, Amount: 1, Reason: "a fee", RunID: "unknown"}
			must(f.Budgets.Adjust(t.Context(), f.dana, "pay", charge))
		}
		f.wantPlan(hotQuery{"whether a run is known", `^SELECT 1 FROM cost_lines`, "cost_lines_by_run", "run_id"}, warned)
		names := func() { must(f.HaltNames(t.Context(), f.dana)) }
		f.wantPlan(hotQuery{"the vendors", `FROM actions`, "actions_by_vendor", "project"}, names)
	})
}

func TestTheTrendsReadOnlyPartOfAnIndex(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db storetest.Database) {
		f := newPlanFixture(t, db)
		now := f.Clock.Now()
		read := func() { must(f.Reviews.Trends(t.Context(), f.dana, review.LastPeriod(now, 4*time.Hour, 40), now)) }
		f.wantPlan(hotQuery{"the departures", `FROM departures .*LIMIT \?`, primaryKey, "project"}, read)
		// All these reviews are in one lane, so the index by age of the lane is no narrower than that of the project.
		const byAge = "(reviews|pending)_by_age"
		f.wantPlan(hotQuery{"the waiting reviews", `FROM reviews .*LIMIT \?`, byAge, "project"}, read)
		f.wantPlan(hotQuery{"a step's arrivals", `FILTER`, "departures_by_arrival", "project"}, read)
		f.wantPlan(hotQuery{"a step's waiting reviews", `FILTER`, byAge, "project"}, read)
	})
}

func TestARestoreReadsOnlyTheUsableApprovals(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db storetest.Database) {
		f := newPlanFixture(t, db)
		lapse := func(tx *store.Tx) error {
			_, err := review.LapseUnused(tx, "restored")
			return err
		}
		unused := hotQuery{"the unused approvals", `FROM reviews`, "unused_approvals", "project"}
		f.wantPlan(unused, func() { f.OK(f.Store.Do(t.Context(), store.Command{Stream: f.Project, Run: lapse})) })
	})
}

// An incident's entry changes at each link of a chain of traces.
func TestChangingASearchEntryReadsNoOther(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db storetest.Database) {
		f := newPlanFixture(t, db)
		update := func(tx *store.Tx) error { return search.Update(tx, f.Project, search.Entry{ID: "an incident"}) }
		f.log.Take()
		f.OK(f.Store.Do(t.Context(), store.Command{Stream: f.Project, Run: update}))
		ran := f.log.Take()
		i := slices.IndexFunc(ran, func(s storetest.Statement) bool { return strings.Contains(s.Query, "search_entries") })
		entry := hotQuery{index: "entries_that_may_change", column: "id"}
		if plan := f.explain(ran[i]); !entry.isServedBy(plan) {
			t.Errorf("changing an entry does not search by its ID:\n%s", plan)
		}
	})
}

func TestAHistoryReadsOnlyItsOwnEvents(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db storetest.Database) {
		f := newPlanFixture(t, db)
		id := f.Events("review.opened")[0].Subject
		f.wantPlan(hotQuery{"a history", `FROM events WHERE .*subject`, "events_by_subject", "subject"}, func() {
			must(f.History(t.Context(), f.dana, id))
			must(store.History(f.Read(), f.Project, id, 50))
			must(store.SubjectEvents(f.Read(), f.Project, id, "review.opened", store.Paging{}))
		})
	})
}

func TestAnExportFindsASubjectsNextEventByItsIndex(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db storetest.Database) {
		f := newPlanFixture(t, db)
		export := queue.Export{Search: store.Search{Subject: f.Events("review.opened")[0].Subject}, Format: queue.CSV}
		next := hotQuery{"a subject's next event", `subject = \? AND seq >= \?`, "events_by_subject", "subject"}
		f.wantPlan(next, func() {
			write := must(f.ExportLog(t.Context(), f.dana, export))
			f.OK(write(io.Discard))
		})
	})
}

func TestTheEventsOfAKeyAreFoundByTheirSubjects(t *testing.T) {
	t.Parallel()
	f := newPlanFixture(t, storetest.SQLite(t))
	f.wantPlan(hotQuery{"a key's events", `subject IN`, "events_by_subject", "subject"}, func() {
		_, _, err := f.SearchLogByKey(t.Context(), f.dana, store.Search{Subject: "earlier-1", Limit: 50})
		f.OK(err)
	})
}

func TestAnIncidentsStoryReadsOnlyItsOwnEvents(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db storetest.Database) {
		f := newPlanFixture(t, db)
		id := f.Events("incident.raised")[0].Subject
		notes := hotQuery{"an episode's notes", `FROM events WHERE .*incident.noted`, "events_by_subject", "subject"}
		f.wantPlan(notes, func() { must(f.Incidents.Tell(t.Context(), f.dana, id)) })
	})
}
