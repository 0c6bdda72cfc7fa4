package queue_test

import (
	"strings"
	"testing"
	"time"

	"github.com/sluice-console/sluice/queue/review"
)

// Both rules give refunds to support, but only the smaller ones may go on to the managers.
const stepForSmallRefunds = routingTeams + `
rules:
  - {name: large, when: action.args.amount > 1000, team: support}
  - {name: refunds, when: action.args.amount <= 1000, team: support, escalate: [{after: 30m, team: managers}]}
`

func TestAnEscalationHoldsOnlyWhileTheRulesHaveItsStep(t *testing.T) {
	eachRouting(t, func(t *testing.T, f routingFixture) {
		f.Policy(stepForSmallRefunds)
		revised, edited, kept := f.refund(10).ID, f.refund(11).ID, f.refund(12).ID
		f.Advance(30 * time.Minute)

		round := f.refund(5000, func(r *review.Request) { r.Supersedes = revised }).ID
		f.Refused(f.vote(f.mia, round, review.Approve), "forbidden")
		f.want(round, review.Pending, "support")

		ballot := review.Ballot{Choice: review.Approve, Revision: 1, Args: refundOf(6000).Args}
		must(f.Reviews.Decide(t.Context(), f.mia, edited, ballot))
		f.want(edited, review.Pending, "support")

		f.Policy(routingTeams)
		f.want(kept, review.Pending, "support", "managers")
		f.Policy(strings.Replace(stepForSmallRefunds, "team: managers", "team: finance", 1))
		f.want(kept, review.Pending, "support", "finance")
	})
}

func TestANewerPolicyDoesNotHandAReviewToTheTeamThatItsAgentNamed(t *testing.T) {
	eachRouting(t, func(_ *testing.T, f routingFixture) {
		id := f.refund(2000, func(r *review.Request) { r.Team = "support" }).ID
		f.Policy(routingTeams)
		f.want(id, review.Pending, "finance")
	})
}

func TestAReopenedReviewKeepsItsOwner(t *testing.T) {
	eachRouting(t, func(t *testing.T, f routingFixture) {
		f.agent = f.AgentOf(f.sam, "helper")
		id := f.Decide(f.sam, f.refund(100).ID, review.Reject).ID
		if owner := must(f.Reviews.Reopen(t.Context(), f.sam, id, review.Reopening{})).Owner; owner != "sam" {
			t.Errorf("its owner is %q", owner)
		}
	})
}
