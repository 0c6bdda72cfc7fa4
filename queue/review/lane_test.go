package review_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/sluice-console/sluice/internal/duration"
	"github.com/sluice-console/sluice/internal/risk"
	"github.com/sluice-console/sluice/queue/queuetest"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/store"
	"github.com/sluice-console/sluice/store/storetest"
)

func escalateTo(w *queuetest.World, id, team string) {
	w.T.Helper()
	run := func(tx *store.Tx) error { return tx.Append(id, review.Escalated{Team: team}) }
	w.OK(w.Store.Do(w.T.Context(), store.Command{Stream: w.Project, Actor: store.SystemActor, Run: run}))
}

// listedKeys reads a whole list, two reviews to a page.
func listedKeys(w *queuetest.World, filter review.Filter) string {
	w.T.Helper()
	var keys []string
	for filter.Limit = 2; ; {
		page, err := w.Reviews.List(w.T.Context(), w.Local(), filter)
		w.OK(err)
		for _, r := range page.Items {
			keys = append(keys, r.Key)
		}
		if page.Next == "" {
			return strings.Join(keys, " ")
		}
		filter.Cursor = page.Next
	}
}

func TestATeamsQueueHoldsItsOwnReviewsAndThoseEscalatedToIt(t *testing.T) {
	queuetest.Each(t, func(t *testing.T, w *queuetest.World) {
		w.Policy("teams: {support: {slo: 1m}, support2: {}, managers: {}}")
		agent, sam := w.Agent("shop"), w.TeamMember("sam", "support")
		ask := func(key, team string, class risk.Level, due time.Duration) string {
			w.Clock.Advance(time.Minute)
			request := review.Request{Key: key, Team: team, Irreversibility: class, Category: "refund"}
			request.RunID = "run"
			request.Timeout = duration.Duration(due)
			return w.Submit(agent, request).ID
		}
		ask("small", "support", risk.Reversible, time.Hour)
		ask("other", "support2", risk.Irreversible, time.Hour)
		late := ask("late", "support", risk.Costly, 30*time.Minute)
		ask("loose", "", risk.Costly, 0)
		ask("grave", "support", risk.Irreversible, 0)
		ask("own", "managers", risk.Reversible, 0)
		escalateTo(w, late, "managers")
		now := w.Clock.Now()

		support, managers := []string{"support"}, []string{"managers"}
		for want, filter := range map[string]review.Filter{
			"other grave late loose small own": {},
			"grave late small":                 {Teams: support},
			"late own":                         {Teams: managers},
			"loose":                            {Teams: []string{""}},
			"grave late loose small own":       {Teams: []string{"", "support", "managers"}},
			"small late grave":                 {Teams: support, Oldest: true},
			"late small":                       {Teams: support, DueBy: now.Add(2 * time.Hour)},
			"late loose own":                   {Teams: []string{"", "managers"}, RunID: "run"},
			"":                                 {Teams: []string{"Support"}, RunID: "run"},
		} {
			if got := listedKeys(w, filter); got != want {
				t.Errorf("%+v lists %q, want %q", filter, got, want)
			}
		}
		backlog, err := review.ReadBacklog(w.Read(), w.Project)
		w.OK(err)
		overTarget, err := w.Reviews.CountOverTarget(t.Context(), sam, now)
		w.OK(err)
		due, err := w.Reviews.CountDueBy(t.Context(), sam, now.Add(2*time.Hour), "managers")
		w.OK(err)
		got := fmt.Sprint(backlog.Count(nil), backlog.Count([]string{"support", "managers"}), overTarget, due)
		if got != "6 4 2 1" {
			t.Errorf("the counts of all, of two teams, past their target and due are %s", got)
		}
		load, err := w.Pressure.For("support").Status(t.Context(), sam)
		w.OK(err)
		if load.Pending != 3 || load.Wait() != 3*time.Minute {
			t.Errorf("an escalated review must stay in its own team's load, which is %+v", load)
		}

		w.Decide(sam, late, review.Approve)
		if got := listedKeys(w, review.Filter{Teams: managers, State: review.AnyClosed}); got != "late" {
			t.Errorf("the closed reviews of managers are %q", got)
		}
		w.Refused(w.Reviews.CheckTeams(t.Context(), sam, review.Filter{Teams: []string{"gone"}}), "invalid")
		w.OK(w.Reviews.CheckTeams(t.Context(), sam, review.Filter{Teams: []string{"gone"}, State: review.AnyClosed}))
	})
}

func TestAFoldNeverSpansTeams(t *testing.T) {
	queuetest.Each(t, func(t *testing.T, w *queuetest.World) {
		w.Policy("teams: {support: {}, finance: {}}")
		agent := w.Agent("shop")
		for i, team := range strings.Split("support,support,support,support,finance,finance,,,", ",") {
			w.Submit(agent, review.Request{Key: fmt.Sprint(i), Team: team, Irreversibility: risk.Reversible, Category: "mail"})
		}
		for tab, want := range map[string]string{"": "support:4 finance:0 finance:0 :3", "support": "support:4", "-": ":3"} {
			page, err := w.Reviews.Rows(t.Context(), w.Local(), review.Filter{Teams: review.TeamsNamed(tab)})
			w.OK(err)
			var rows []string
			for _, row := range page.Items {
				rows = append(rows, fmt.Sprint(row.Team, ":", row.Folded))
			}
			if got := strings.Join(rows, " "); got != want {
				t.Errorf("the tab %q has the rows %s, want %s", tab, got, want)
			}
		}
	})
}

func TestTheWholeQueueIsListedWithHundredsOfLanes(t *testing.T) {
	t.Parallel()
	w := queuetest.New(t, storetest.SQLite(t))
	agent := w.Agent("shop")
	for i := range 260 {
		escalateTo(w, w.Submit(agent, review.Request{Key: fmt.Sprint(i)}).ID, fmt.Sprint("team", i))
	}
	page, err := w.Reviews.List(t.Context(), agent, review.Filter{})
	w.OK(err)
	for i, r := range page.Items {
		if r.Key != fmt.Sprint(i) {
			t.Fatalf("place %d holds the review %s", i, r.Key)
		}
	}
	if page.Next == "" {
		t.Errorf("the list ends after %d reviews", len(page.Items))
	}
}
