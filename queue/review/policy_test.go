package review_test

import (
	"testing"
	"time"

	"github.com/sluice-console/sluice/internal/duration"
	"github.com/sluice-console/sluice/queue/review"
)

func TestThePolicySetsHowLongClaimsAndApprovalsLast(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		f.Policy("reviews: {claim_for: 1m, valid_for: 1h}")
		for own, want := range map[time.Duration]time.Duration{0: time.Hour, 5 * time.Minute: 5 * time.Minute} {
			id := f.Submit(f.agent, review.Request{Key: own.String(), ValidFor: duration.Duration(own)}).ID
			f.OK(errorOf(f.Reviews.Claim(t.Context(), f.dana, id)))
			f.Advance(time.Minute)
			if f.Review(id).ClaimedBy(f.Clock.Now()) != "" {
				t.Error("the claim has not lapsed")
			}
			if got := f.Decide(f.dana, id, review.Approve).ValidUntil.Sub(f.Clock.Now()); got != want {
				t.Errorf("the approval is good for %s from its decision, want %s", got, want)
			}
		}
	})
}

func TestARuleTellsAgentsApartAndOneThatFailsAsksAPerson(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		f.Policy(`rules:
- {name: trusted, when: agent == 'billing', auto_approve: true}
- {name: large, when: action.args.amount > 100, deny: true}`)
		billing := f.Agent("billing")
		small := action("pay", `{"amount": 1}`)
		f.wantState(f.Submit(billing, review.Request{Key: "a", Action: small}).ID, review.Approved)
		f.wantState(f.Submit(f.agent, review.Request{Key: "b", Action: small}).ID, review.Pending)

		odd := f.Submit(billing, review.Request{Key: "c", Action: action("pay", `{"amount": "a lot"}`)})
		f.wantState(odd.ID, review.Pending)
		if len(odd.Rules) != 2 || odd.Rules[1].Error == "" {
			t.Errorf("the review shows the rules %+v", odd.Rules)
		}
	})
}
