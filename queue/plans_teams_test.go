package queue_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/sluice-console/sluice/internal/duration"
	"github.com/sluice-console/sluice/internal/risk"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/store"
	"github.com/sluice-console/sluice/store/storetest"
)

// A query that searches an index down to the lane or the team never meets another team's rows.
func TestATeamsQueueReadsNoOtherTeamsReviews(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db storetest.Database) {
		f := newPlanFixture(t, db)
		f.Policy("pressure: {slo: 24h}\nteams: {support: {}, finance: {}}")
		ctx := t.Context()
		for n := range 200 {
			request := review.Request{Key: fmt.Sprint("team ", n), Team: "finance", Category: "mail"}
			request.Irreversibility = []risk.Level{risk.Reversible, risk.Costly}[n%2]
			request.Timeout = duration.Duration(time.Hour)
			if n < 10 {
				request.Team = "support"
			}
			f.Submit(f.agent, request)
		}
		if f.onPostgres() {
			analyze := func(tx *store.Tx) error { return tx.Exec("ANALYZE reviews, departures") }
			f.OK(f.Store.Do(ctx, store.Command{Stream: f.Project, Run: analyze}))
		}
		teams := []string{"", "support"}
		later := f.Clock.Now().Add(48 * time.Hour)
		queries := f.record(func() {
			for _, filter := range []review.Filter{
				{}, {Words: "team"}, {Oldest: true}, {DueBy: later}, {Kinds: []review.KindName{review.Outcome}},
			} {
				filter.Teams = teams
				must(f.Reviews.Rows(ctx, f.dana, filter))
			}
			must(f.Reviews.CountDueBy(ctx, f.dana, later, teams...))
			must(f.Reviews.CountOverTarget(ctx, f.dana, later, teams...))
			must(f.Pressure.Statuses(ctx, f.dana, teams))
		})
		searches := 0
		for _, s := range queries {
			reads := strings.Count(s.Query, "FROM reviews") + strings.Count(s.Query, "FROM departures")
			if reads == 0 {
				continue
			}
			plan := f.explain(s)
			if byTeam := searchesByTeam(plan); byTeam != reads {
				t.Errorf("%d of %d reads search by team:\n%s\n%s", byTeam, reads, s.Query, plan)
			}
			searches += reads
		}
		if searches < 10 {
			t.Errorf("only %d reads were checked", searches)
		}
	})
}

// searchesByTeam counts the searches in a plan of either database whose index condition names a lane or a team.
func searchesByTeam(plan string) (count int) {
	for line := range strings.Lines(strings.ReplaceAll(plan, " = ", "=")) {
		isSearch := strings.HasPrefix(line, "SEARCH reviews") || strings.HasPrefix(line, "SEARCH departures") ||
			strings.Contains(line, "Index Cond:")
		if isSearch && (strings.Contains(line, "lane=") || strings.Contains(line, "team=")) {
			count++
		}
	}
	return count
}
