package review_test

import (
	"strings"
	"testing"
	"time"

	"github.com/sluice-console/sluice/internal/money"
	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/review"
)

func TestCriteriaNarrowAList(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		ask := func(agent policy.Actor, key, name string, atRisk *money.Amount) string {
			request := review.Request{Key: key, Category: "c", Action: &review.Action{Name: name}, BudgetRisk: atRisk}
			return f.Submit(agent, request).ID
		}
		payer := f.Agent("payer")
		firstDay := f.Store.Now().Format(time.DateOnly)
		f.Decide(f.dana, ask(f.agent, "a", "render", new(5*money.Unit)), review.Approve)
		late := ask(payer, "b", "pay", new(50*money.Unit))
		ask(f.agent, "c", "render", nil)
		f.Clock.Advance(24 * time.Hour)
		secondDay := f.Store.Now().Format(time.DateOnly)
		f.Decide(f.Person("dan", policy.Approver), late, review.Reject)
		ask(payer, "d", "pay.out", new(money.Amount(0)))
		ask(payer, "e", "pay", new(5*money.Unit))

		for _, c := range []struct {
			state    review.State
			criteria review.Criteria
			want     string
		}{
			{"", review.Criteria{Agent: "payer"}, "ed"},
			{review.AnyState, review.Criteria{Action: "pay"}, "eb"},
			{"", review.Criteria{Decider: "dan"}, "b"},
			{"", review.Criteria{Decider: "da"}, ""},
			{"", review.Criteria{Outcome: review.Approved}, "a"},
			{review.AnyClosed, review.Criteria{Outcome: review.Rejected, Agent: "studio"}, ""},
			{review.AnyState, review.Criteria{MinAmount: "5", MaxAmount: "5.00"}, "ea"},
			{"", review.Criteria{MaxAmount: "1"}, "d"},
			{review.AnyClosed, review.Criteria{From: secondDay}, "b"},
			{review.AnyClosed, review.Criteria{From: firstDay, To: firstDay}, "a"},
			{"", review.Criteria{To: firstDay}, "c"},
			{review.AnyState, review.Criteria{From: secondDay}, "edb"},
		} {
			page, err := f.Reviews.Rows(t.Context(), f.dana, review.Filter{State: c.state, Criteria: c.criteria})
			f.OK(err)
			var keys strings.Builder
			for _, row := range page.Items {
				keys.WriteString(row.Key)
			}
			if keys.String() != c.want {
				t.Errorf("%q with %+v: got %q, want %q", c.state, c.criteria, keys.String(), c.want)
			}
		}
	})
}

func TestOnlyWhoeverRejectedAReviewIsItsDecider(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		f.Policy("rules: [{name: two, when: 'true', quorum: 2}]")
		kim := f.Person("kim", policy.Approver)
		for _, choice := range []string{review.Approve, review.Reject} {
			id := f.Submit(f.agent, review.Request{Key: choice}).ID
			f.Decide(f.dana, id, review.Approve)
			f.Decide(kim, id, choice)
		}
		for decider, want := range map[string]int{"dana": 1, "Dana": 1, "d_na": 0, "kim": 2} {
			page, err := f.Reviews.List(t.Context(), f.dana, review.Filter{Criteria: review.Criteria{Decider: decider}})
			f.OK(err)
			if len(page.Items) != want {
				t.Errorf("%s decided %d reviews, want %d", decider, len(page.Items), want)
			}
		}
	})
}

func TestABadCriterionIsRefusedByName(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		for _, c := range []struct {
			field  string
			filter review.Filter
		}{
			{"agent", review.Filter{Criteria: review.Criteria{Agent: "a\x00"}}},
			{"category", review.Filter{Category: "a\x00"}},
			{"outcome", review.Filter{Criteria: review.Criteria{Outcome: review.Pending}}},
			{"outcome", review.Filter{State: review.Pending, Criteria: review.Criteria{Outcome: review.Stale}}},
			{"min_amount", review.Filter{Criteria: review.Criteria{MinAmount: "ten"}}},
			{"min_amount", review.Filter{Criteria: review.Criteria{MinAmount: "-1"}}},
			{"max_amount", review.Filter{Criteria: review.Criteria{MinAmount: "2", MaxAmount: "1"}}},
			{"from", review.Filter{Criteria: review.Criteria{From: "Monday"}}},
			{"to", review.Filter{Criteria: review.Criteria{From: "2027-01-02", To: "2027-01-01"}}},
		} {
			_, err := f.Reviews.List(t.Context(), f.dana, c.filter)
			if refusal, ok := problem.As(err); !ok || refusal.Field != c.field {
				t.Errorf("%+v: got %v, want a refusal of %s", c.filter, err, c.field)
			}
		}
	})
}
