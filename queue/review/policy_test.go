package review_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/sluice-console/sluice/internal/duration"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/queuetest"
	"github.com/sluice-console/sluice/queue/review"
)

func TestThePolicySetsHowLongClaimsAndApprovalsLast(t *testing.T) {
	queuetest.Each(t, func(t *testing.T, w *queuetest.World) {
		w.Policy("reviews: {claim_for: 1m, valid_for: 1h}")
		agent, dana := w.Agent("studio"), w.Person("dana", policy.Approver)
		for own, want := range map[time.Duration]time.Duration{0: time.Hour, 5 * time.Minute: 5 * time.Minute} {
			id := w.Submit(agent, review.Request{Key: own.String(), ValidFor: duration.Duration(own)}).ID
			w.OK(second(w.Reviews.Claim(t.Context(), dana, id)))
			if w.Advance(time.Minute); w.Review(id).ClaimedBy(w.Clock.Now()) != "" {
				t.Error("the claim has not lapsed")
			}
			if got := w.Decide(dana, id, review.Approve).ValidUntil.Sub(w.Clock.Now()); got != want {
				t.Errorf("the approval is good for %s from its decision, want %s", got, want)
			}
		}
	})
}

func TestARuleTellsAgentsApartAndOneThatFailsAsksAPerson(t *testing.T) {
	queuetest.Each(t, func(t *testing.T, w *queuetest.World) {
		w.Policy(`rules:
- {name: trusted, when: agent == 'billing', auto_approve: true}
- {name: large, when: action.args.amount > 100, deny: true}`)
		billing, small := w.Agent("billing"), action("pay", `{"amount": 1}`)
		wantState(w, w.Submit(billing, review.Request{Key: "a", Action: small}).ID, review.Approved)
		wantState(w, w.Submit(w.Agent("studio"), review.Request{Key: "b", Action: small}).ID, review.Pending)

		odd := w.Submit(billing, review.Request{Key: "c", Action: action("pay", `{"amount": "a lot"}`)})
		if wantState(w, odd.ID, review.Pending); len(odd.Rules) != 2 || odd.Rules[1].Error == "" {
			t.Errorf("the review shows the rules %+v", odd.Rules)
		}
	})
}

func TestTheOrderIsTheSameWheneverItIsRead(t *testing.T) {
	queuetest.Each(t, func(t *testing.T, w *queuetest.World) {
		agent := w.Agent("studio")
		w.Submit(agent, review.Request{Key: "no deadline"})
		for _, minutes := range []time.Duration{16, 14, 1} { // the last two share a quarter hour, so blocking decides between them
			w.Submit(agent, review.Request{Key: fmt.Sprint(int(minutes)), Blocks: int(minutes), Due: within(minutes * time.Minute), OnDeadline: review.Escalate})
		}
		for range 5 {
			if got := fmt.Sprint(pagedKeys(w, agent, review.Filter{})); got != "[14 1 16 no deadline]" {
				t.Fatalf("at %s the order is %s", w.Clock.Now(), got)
			}
			w.Advance(5 * time.Minute)
		}
	})
}
