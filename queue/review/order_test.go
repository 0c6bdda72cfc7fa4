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
	"github.com/sluice-console/sluice/queue/queuetest"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/store"
	"github.com/sluice-console/sluice/store/storetest"
)

func TestALateReleaseComesBeforeFortyPrevis(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		for i := range 40 {
			f.Submit(f.agent, previs(fmt.Sprint("shot-", i)))
		}
		f.Submit(f.agent, review.Request{Key: "release", Category: "release", Irreversibility: risk.Irreversible})

		list, err := f.Reviews.List(t.Context(), f.agent, review.Filter{})
		f.OK(err)
		if len(list.Items) != 41 || list.Items[0].Key != "release" {
			t.Errorf("%d reviews, the first %s", len(list.Items), list.Items[0].Key)
		}
		rows, err := f.Reviews.Rows(t.Context(), f.agent, review.Filter{})
		f.OK(err)
		if len(rows.Items) != 2 || rows.Items[0].Key != "release" || rows.Items[1].Folded != 40 {
			t.Errorf("the console's rows are %+v", rows.Items)
		}
	})
}

var anyRequest = rapid.Custom(func(t *rapid.T) review.Request {
	levels := []risk.Level{risk.Irreversible, risk.Costly, risk.Reversible}
	request := review.Request{
		Irreversibility: rapid.SampledFrom(levels).Draw(t, "level"),
		Category:        rapid.SampledFrom([]string{"", "previs", "take", "rights"}).Draw(t, "category"),
		Blocks:          rapid.SampledFrom([]int{0, 1, 16, review.MaxBlocks}).Draw(t, "blocks"),
		BudgetRisk:      new(rapid.SampledFrom([]money.Amount{0, 1, 255, money.Max}).Draw(t, "risk")),
	}
	seconds := rapid.SampledFrom([]int{0, 0, 60, 899, 900, 901, 1799, 86400 * 9000}).Draw(t, "due")
	if seconds > 0 {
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
	queuetest.Each(t, func(t *testing.T, w *queuetest.World) {
		for seed := range 12 {
			f := newFixture(w.AddProject(fmt.Sprint("p", seed)))
			requests := rapid.SliceOfN(anyRequest, 10, 40).Example(seed)
			for i := range requests {
				requests[i].Key = fmt.Sprint(i)
				f.Submit(f.agent, requests[i])
			}
			slices.SortStableFunc(requests, plainOrder)
			var want []string
			for _, request := range requests {
				want = append(want, request.Key)
			}
			filter := review.Filter{Paging: store.Paging{Limit: 1 + seed}}
			if got := f.pagedKeys(f.agent, filter); !slices.Equal(got, want) {
				t.Errorf("seed %d: got %v, want %v", seed, got, want)
			}
			f.wantRows(filter, want)
		}
	})
}

// wantRows checks that the console's rows follow the order of the keys, and stand for every review exactly once.
func (f fixture) wantRows(filter review.Filter, keys []string) {
	covered, last := 0, -1
	for {
		page, err := f.Reviews.Rows(f.T.Context(), f.agent, filter)
		f.OK(err)
		for _, row := range page.Items {
			place := slices.Index(keys, row.Key)
			if place <= last || (row.Folded > 0 && row.Category == "rights") {
				f.T.Errorf("row %s is out of place", row.Key)
			}
			last = place
			covered += max(1, row.Folded)
		}
		if page.Next == "" {
			break
		}
		filter.Cursor = page.Next
	}
	if covered != len(keys) {
		f.T.Errorf("the rows stand for %d reviews of %d", covered, len(keys))
	}
}

func TestTheOtherViewsPageInTheirOwnOrder(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		due := func(minutes time.Duration) review.Due {
			return review.Due{Deadline: storetest.Start.Add(minutes * time.Minute)}
		}
		f.Submit(f.agent, review.Request{Key: "a", Title: "Café 100%", Irreversibility: risk.Reversible, Due: due(5)})
		irreversible := review.Request{Key: "b", Title: "100 cafés", Irreversibility: risk.Irreversible, Due: due(50)}
		b := f.Submit(f.agent, irreversible)
		f.Submit(f.agent, review.Request{Key: "c", Due: due(500)})
		d, e := f.Submit(f.agent, review.Request{Key: "d"}), f.Submit(f.agent, review.Request{Key: "e"})
		f.Decide(f.dana, e.ID, review.Reject)
		f.Decide(f.dana, d.ID, review.Approve)
		f.OK(errorOf(f.Reviews.Claim(t.Context(), f.dana, b.ID)))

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
			if got := fmt.Sprint(f.pagedKeys(f.dana, c.filter)); got != c.want {
				t.Errorf("%+v: got %s, want %s", c.filter, got, c.want)
			}
		}
		badCursor := review.Filter{Paging: store.Paging{Cursor: "x"}}
		f.Refused(errorOf(f.Reviews.List(t.Context(), f.dana, badCursor)), "invalid")
	})
}

func TestTheOrderIsTheSameWheneverItIsRead(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		f.Submit(f.agent, review.Request{Key: "no deadline"})
		// The last two are due in the same quarter hour, so what they block decides between them.
		for _, minutes := range []int{16, 14, 1} {
			f.Submit(f.agent, review.Request{
				Key:        fmt.Sprint(minutes),
				Blocks:     minutes,
				Due:        within(time.Duration(minutes) * time.Minute),
				OnDeadline: review.Escalate,
			})
		}
		for range 5 {
			if got := fmt.Sprint(f.pagedKeys(f.agent, review.Filter{})); got != "[14 1 16 no deadline]" {
				t.Fatalf("at %s the order is %s", f.Clock.Now(), got)
			}
			f.Advance(5 * time.Minute)
		}
	})
}
