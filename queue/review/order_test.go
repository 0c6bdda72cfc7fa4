package review_test

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/sluice-console/sluice/internal/money"
	"github.com/sluice-console/sluice/internal/risk"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/queuetest"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/store"
	"github.com/sluice-console/sluice/store/storetest"
)

func TestALateReleaseComesBeforeFortyPrevis(t *testing.T) {
	queuetest.Each(t, func(t *testing.T, w *queuetest.World) {
		agent := w.Agent("studio")
		for i := range 40 {
			w.Submit(agent, previs(fmt.Sprint("shot-", i)))
		}
		w.Submit(agent, review.Request{Key: "release", Category: "release", Irreversibility: risk.Irreversible})

		list, err := w.Reviews.List(t.Context(), agent, review.Filter{})
		w.OK(err)
		if len(list.Items) != 41 || list.Items[0].Key != "release" {
			t.Errorf("%d reviews, the first %s", len(list.Items), list.Items[0].Key)
		}
		rows, err := w.Reviews.Rows(t.Context(), agent, review.Filter{})
		w.OK(err)
		if len(rows.Items) != 2 || rows.Items[0].Key != "release" || rows.Items[1].Folded != 40 {
			t.Errorf("the console's rows are %+v", rows.Items)
		}
	})
}

var anyRequest = rapid.Custom(func(t *rapid.T) review.Request {
	request := review.Request{
		Irreversibility: rapid.SampledFrom([]risk.Level{risk.Irreversible, risk.Costly, risk.Reversible}).Draw(t, "level"),
		Category:        rapid.SampledFrom([]string{"", "previs", "take", "rights"}).Draw(t, "category"),
		Blocks:          rapid.SampledFrom([]int{0, 1, 16, review.MaxBlocks}).Draw(t, "blocks"),
		BudgetRisk:      new(rapid.SampledFrom([]money.Amount{0, 1, 255, money.Max}).Draw(t, "risk")),
	}
	if seconds := rapid.SampledFrom([]int{0, 0, 60, 899, 900, 901, 1799, 86400 * 9000}).Draw(t, "due"); seconds > 0 {
		request.Deadline = storetest.Start.Add(time.Duration(seconds) * time.Second)
	}
	return request
})

// plainOrder is the rule as the manual gives it. A stable sort supplies age.
func plainOrder(a, b review.Request) int {
	levels := map[risk.Level]int{risk.Irreversible: 0, risk.Costly: 1, risk.Reversible: 2}
	due := func(r review.Request, grain time.Duration) int64 {
		if r.Deadline.IsZero() {
			return math.MaxInt64
		}
		return r.Deadline.Truncate(grain).Unix()
	}
	return cmp.Or(
		cmp.Compare(levels[a.Irreversibility], levels[b.Irreversibility]),
		cmp.Compare(due(a, 15*time.Minute), due(b, 15*time.Minute)),
		cmp.Compare(b.Blocks, a.Blocks),
		cmp.Compare(*b.BudgetRisk, *a.BudgetRisk),
		cmp.Compare(due(a, time.Second), due(b, time.Second)),
	)
}

func TestOrderAndPagingMatchAPlainSort(t *testing.T) {
	queuetest.Each(t, func(t *testing.T, first *queuetest.World) {
		for seed := range 12 {
			w := first.AddProject(fmt.Sprint("p", seed))
			agent := w.Agent("studio")
			requests := rapid.SliceOfN(anyRequest, 10, 40).Example(seed)
			for i := range requests {
				requests[i].Key = fmt.Sprint(i)
				w.Submit(agent, requests[i])
			}
			slices.SortStableFunc(requests, plainOrder)
			var want []string
			for _, request := range requests {
				want = append(want, request.Key)
			}
			if got := pagedKeys(w, agent, review.Filter{Paging: store.Paging{Limit: 1 + seed}}); !slices.Equal(got, want) {
				t.Errorf("seed %d: got %v, want %v", seed, got, want)
			}
			checkFoldedRows(w, agent, 1+seed, want)
		}
	})
}

func pagedKeys(w *queuetest.World, actor policy.Actor, filter review.Filter) (keys []string) {
	for more := true; more; more = filter.Cursor != "" {
		page, err := w.Reviews.List(w.T.Context(), actor, filter)
		w.OK(err)
		for _, item := range page.Items {
			keys = append(keys, item.Key)
		}
		filter.Cursor = page.Next
	}
	return keys
}

// checkFoldedRows wants the rows in queue order, and standing for every review exactly once.
func checkFoldedRows(w *queuetest.World, actor policy.Actor, limit int, order []string) {
	filter, covered, last := review.Filter{Paging: store.Paging{Limit: limit}}, 0, -1
	for more := true; more; more = filter.Cursor != "" {
		page, err := w.Reviews.Rows(w.T.Context(), actor, filter)
		w.OK(err)
		for _, row := range page.Items {
			place := slices.Index(order, row.Key)
			if place <= last || (row.Folded > 0 && row.Category == "rights") {
				w.T.Errorf("row %s is out of place", row.Key)
			}
			last, covered = place, covered+max(1, row.Folded)
		}
		filter.Cursor = page.Next
	}
	if covered != len(order) {
		w.T.Errorf("the rows stand for %d reviews of %d", covered, len(order))
	}
}

func TestTheOtherViewsPageInTheirOwnOrder(t *testing.T) {
	queuetest.Each(t, func(t *testing.T, w *queuetest.World) {
		agent, dana := w.Agent("studio"), w.Person("dana", policy.Approver)
		due := func(minutes time.Duration) review.Due {
			return review.Due{Deadline: storetest.Start.Add(minutes * time.Minute)}
		}
		w.Submit(agent, review.Request{Key: "a", Title: "Café 100%", Irreversibility: risk.Reversible, Due: due(5)})
		b := w.Submit(agent, review.Request{Key: "b", Title: "100 cafés", Irreversibility: risk.Irreversible, Due: due(50)})
		w.Submit(agent, review.Request{Key: "c", Due: due(500)})
		d, e := w.Submit(agent, review.Request{Key: "d"}), w.Submit(agent, review.Request{Key: "e"})
		w.Decide(dana, e.ID, review.Reject)
		w.Decide(dana, d.ID, review.Approve)
		w.OK(second(w.Reviews.Claim(t.Context(), dana, b.ID)))

		for _, c := range []struct {
			filter review.Filter
			want   string
		}{
			{review.Filter{}, "[b c a]"},
			{review.Filter{Oldest: true}, "[a b c]"},
			{review.Filter{DueBy: storetest.Start.Add(time.Hour)}, "[a b]"},
			{review.Filter{ClaimedBy: "dana"}, "[b]"},
			{review.Filter{Words: "CAFÉ 100"}, "[b a]"},
			{review.Filter{Words: "0%"}, "[a]"},
			{review.Filter{State: review.AnyClosed}, "[d e]"},
			{review.Filter{State: review.Rejected}, "[e]"},
			{review.Filter{State: review.AnyState, Key: "d"}, "[d]"},
			{review.Filter{Kinds: []review.KindName{review.Budget}}, "[]"},
		} {
			c.filter.Limit = 1
			if got := fmt.Sprint(pagedKeys(w, dana, c.filter)); got != c.want {
				t.Errorf("%+v: got %s, want %s", c.filter, got, c.want)
			}
		}
		w.Refused(second(w.Reviews.List(t.Context(), dana, review.Filter{Paging: store.Paging{Cursor: "x"}})), "invalid")
	})
}
