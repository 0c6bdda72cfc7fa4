package queue_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/sluice-console/sluice/internal/money"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/budget"
	"github.com/sluice-console/sluice/queue/gate"
	"github.com/sluice-console/sluice/queue/review"
)

func TestOnlyATeamsApproversDecideItsReviews(t *testing.T) {
	eachRouting(t, func(t *testing.T, f routingFixture) {
		ctx := t.Context()
		id := f.refund(100, func(r *review.Request) { r.Choices = []review.Choice{{ID: "later"}} }).ID
		operator := f.TeamMember("otto", "support", policy.Operator)
		for _, outsider := range []policy.Actor{f.fay, f.mia, f.admin, operator} {
			for _, choice := range []string{review.Approve, review.Reject, "later"} {
				f.Refused(f.vote(outsider, id, choice), "forbidden")
			}
			f.Refused(failure(f.Reviews.Claim(ctx, outsider, id)), "forbidden")
			f.Refused(failure(f.Reviews.Escalate(ctx, outsider, id, review.Escalation{})), "forbidden")
			f.Refused(f.Reviews.CouldApprove(f.Read(), outsider, f.Review(id).Review, f.Store.Now()), "forbidden")
		}
		f.OK(f.Reviews.CouldApprove(f.Read(), f.sam, f.Review(id).Review, f.Store.Now()))
		for _, choice := range []string{review.Approve, review.Reject} {
			batch := review.Batch{Note: "no", Reviews: []review.BatchItem{{ID: id, Revision: 1, Choice: choice}}}
			if result := must(f.Reviews.DecideBatch(ctx, f.fay, batch))[0]; result.Code != "forbidden" {
				t.Errorf("an outsider's batch gives %+v", result)
			}
		}
		f.want(id, review.Pending, "support")

		f.Decide(f.sam, id, review.Reject)
		for _, outsider := range []policy.Actor{f.fay, f.admin, operator, f.agent} {
			f.Refused(failure(f.Reviews.Reopen(ctx, outsider, id, review.Reopening{})), "forbidden")
		}
		must(f.Reviews.Reopen(ctx, f.sam, id, review.Reopening{}))
		if vote := f.Decide(f.sam, id, review.Approve).Decision; vote.Team != "support" {
			t.Errorf("the vote was cast for %q", vote.Team)
		}
	})
}

func TestOutsidersCannotCancelATeamsReviewsOneByOneOrInBulk(t *testing.T) {
	eachRouting(t, func(t *testing.T, f routingFixture) {
		ctx := t.Context()
		inRun := func(r *review.Request) { r.RunID = "run" }
		otherAgent, operator := f.Agent("other"), f.Person("otto", policy.Operator)
		id := f.refund(100, inRun).ID
		for _, outsider := range []policy.Actor{f.fay, otherAgent, operator} {
			f.Refused(failure(f.Reviews.Cancel(ctx, outsider, id, "")), "forbidden")
		}
		for i, cancel := range []func() (int, error){
			func() (int, error) { return f.Reviews.CancelRun(ctx, otherAgent, "run", "") },
			func() (int, error) { return f.Reviews.CancelAgent(ctx, operator, "bot", "it loops") },
		} {
			f.Submit(f.agent, review.Request{Key: fmt.Sprint("no team ", i), Origin: f.Review(id).Origin})
			if counted := must(f.Reviews.CountPendingOf(ctx, operator, "bot")); counted != 1 || must(cancel()) != 1 {
				t.Errorf("cancellation %d does not take just the review with no team", i)
			}
			f.want(id, review.Pending, "support")
		}
		must(f.Reviews.CancelRun(ctx, f.agent, "run", ""))
		f.want(id, review.Cancelled, "support")

		forFay := f.refund(101, func(r *review.Request) { r.RequestedBy = "fay" }).ID
		must(f.Reviews.Cancel(ctx, f.fay, forFay, ""))
		must(f.Reviews.Cancel(ctx, f.admin, f.refund(102).ID, ""))
		id = f.refund(103).ID
		must(f.Reviews.CancelAgent(ctx, f.admin, "bot", "it loops"))
		f.want(id, review.Cancelled, "support")
	})
}

func TestARequestsOwnTeamAppliesOnlyWhereNoRuleNamesOne(t *testing.T) {
	eachRouting(t, func(t *testing.T, f routingFixture) {
		f.want(f.refund(100, func(r *review.Request) { r.Team = "finance" }).ID, review.Pending, "support")
		f.want(f.Submit(f.agent, review.Request{Key: "own", Team: "finance"}).ID, review.Pending, "finance")
		_, _, err := f.Reviews.Submit(t.Context(), f.agent, review.Request{Key: "k", Title: "t", Team: "legal"})
		f.Refused(err, "invalid")

		routed := len(f.Events("review.routed"))
		f.Decide(f.mia, f.Submit(f.agent, review.Request{Key: "none"}).ID, review.Approve)
		if len(f.Events("review.routed")) != routed {
			t.Error("a review with no team was routed")
		}
		checked := must(f.Gate.Check(t.Context(), f.agent, review.Request{Action: new(refundOf(2000))}))
		if checked.Team != "finance" {
			t.Errorf("a check gives %+v", checked)
		}
	})
}

func TestAVoteStopsCountingWhenItsAuthorLeavesTheTeam(t *testing.T) {
	eachRouting(t, func(_ *testing.T, f routingFixture) {
		id := f.refund(2000).ID
		flo := f.TeamMember("flo", "finance")
		f.Decide(f.fay, id, review.Approve)
		f.SetTeams(f.fay, "support")
		f.Decide(f.finn, id, review.Approve)
		f.want(id, review.Pending, "finance")
		f.Decide(flo, id, review.Approve)
		f.want(id, review.Approved, "finance")
	})
}

func TestAnEditHandsTheReviewToTheTeamThatTheRulesThenName(t *testing.T) {
	eachRouting(t, func(t *testing.T, f routingFixture) {
		id := f.refund(100).ID
		ballot := review.Ballot{Choice: review.Approve, Revision: 1, Args: refundOf(2000).Args}
		edited := must(f.Reviews.Decide(t.Context(), f.sam, id, ballot))
		if len(edited.Votes) > 0 || len(edited.Steps) > 0 || edited.Quorum != 2 {
			t.Errorf("after the edit: %+v", edited.Review)
		}
		f.want(id, review.Pending, "finance")
		f.Refused(f.vote(f.sam, id, review.Approve), "forbidden")
		f.Decide(f.fay, id, review.Approve)
		f.Decide(f.finn, id, review.Approve)
		f.OK(f.call(2000, id, ""))
	})
}

func TestANewerPolicyMovesPendingAndReopenedReviews(t *testing.T) {
	eachRouting(t, func(t *testing.T, f routingFixture) {
		voted, cancelled := f.refund(2000).ID, f.refund(100).ID
		f.Decide(f.fay, voted, review.Approve)
		must(f.Reviews.Cancel(t.Context(), f.agent, cancelled, ""))
		f.SetTeams(f.fay, "finance", "managers")

		f.Policy("teams: {support: {}, finance: {}, managers: {private: true}}\n" +
			"rules: [{name: all, when: 'true', team: managers}]")
		f.want(voted, review.Pending, "managers")
		if moved := f.Review(voted); len(moved.Votes) > 0 || !moved.Private || moved.Quorum != 2 {
			t.Errorf("after the move: %+v", moved.Review)
		}
		must(f.Reviews.Reopen(t.Context(), f.agent, cancelled, review.Reopening{}))
		f.want(cancelled, review.Pending, "managers")

		f.Policy(routingTeams) // With no rule, the reviews must not fall to everybody.
		f.want(voted, review.Pending, "managers")
		if !f.Review(voted).Private {
			t.Error("a later policy lifted privacy")
		}
	})
}

func TestALongQueueObeysANewerPolicyAtOnceAndTheSweepMovesItsRows(t *testing.T) {
	eachRouting(t, func(t *testing.T, f routingFixture) {
		var ids []string
		for amount := range 104 {
			ids = append(ids, f.refund(10+amount, func(r *review.Request) { r.Irreversibility = "" }).ID)
		}
		f.Advance(0)
		f.Policy(routingTeams + "rules: [{name: all, when: 'true', team: finance}]")
		var behind []string
		for _, id := range ids {
			if f.Review(id).Team == "support" {
				behind = append(behind, id)
			}
		}
		if len(behind) != 4 {
			t.Fatalf("%d rows are behind", len(behind))
		}
		f.Refused(f.vote(f.sam, behind[0], review.Reject), "forbidden")
		f.Advance(0)
		for _, id := range ids {
			f.want(id, review.Pending, "finance")
		}
	})
}

func TestAPolicyCannotDropATeamThatStillHasWork(t *testing.T) {
	eachRouting(t, func(t *testing.T, f routingFixture) {
		ctx := t.Context()
		refused := func(source, why string) {
			t.Helper()
			_, err := f.Policies.Apply(ctx, f.admin, []byte(source), policy.AnyVersion)
			if err == nil || !strings.Contains(err.Error(), why) || len(f.Events("policy.applied")) != 1 {
				t.Fatalf("%s gives %v, want %q", source, err, why)
			}
		}
		id := f.refund(100).ID
		must(f.Reviews.Escalate(ctx, f.sam, id, review.Escalation{}))
		refused("teams: {finance: {}, managers: {}}", "must keep support, which still has pending reviews")
		refused("teams: {finance: {}, support: {}}", "must keep managers, which still has pending reviews")
		f.Decide(f.sam, id, review.Reject)

		_, _, err := f.Budgets.Create(ctx, f.admin, budget.Request{Name: "b", Ceiling: new(money.Unit), Team: "finance"})
		f.OK(err)
		refused("{}", "must keep finance, which budget b belongs to")
		must(f.Budgets.SetTeam(ctx, f.admin, "b", ""))
		f.Policy("{}")
	})
}

func TestTheGateWantsTheApprovalOfTheRealCallsTeam(t *testing.T) {
	eachRouting(t, func(t *testing.T, f routingFixture) {
		f.Refused(f.call(100, "", ""), "approval_required")
		f.Refused(f.call(2, "", ""), "approval_required")
		f.OK(f.call(2, f.refund(2).ID, ""))

		f.Policy(routingTeams + `
rules:
  - {name: acme, when: vendor == "acme", team: finance}
  - {name: strict, when: vendor == "strict", team: support}
  - name: refunds
    when: action.args.amount > 50 && vendor != "strict"
    team: support
    escalate: [{after: 30m, team: managers}]`)
		bySupport := f.Decide(f.sam, f.refund(100).ID, review.Approve).ID
		byFayAlone := f.Decide(f.fay, f.refund(10).ID, review.Approve).ID
		f.Refused(f.call(100, bySupport, "acme"), "approval_required")
		f.Refused(f.call(100, "", "acme"), "approval_required")
		f.Refused(f.call(10, byFayAlone, "acme"), "approval_required")
		f.OK(f.call(100, bySupport, ""))

		forFinance := f.refund(11, func(r *review.Request) { r.Team = "finance" }).ID
		f.OK(f.call(11, f.Decide(f.fay, forFinance, review.Approve).ID, "acme"))

		byManagers := f.refund(200).ID
		must(f.Reviews.Escalate(t.Context(), f.sam, byManagers, review.Escalation{}))
		f.Decide(f.mia, byManagers, review.Approve)
		f.Refused(f.call(200, byManagers, "strict"), "approval_required") // That rule has no step to the managers.
		f.OK(f.call(200, byManagers, ""))
	})
}

func TestOnlyOwnersInABudgetsTeamAnswerForIt(t *testing.T) {
	eachRouting(t, func(t *testing.T, f routingFixture) {
		ctx := t.Context()
		owner := f.TeamMember("olga", "finance", policy.BudgetOwner)
		outsider := f.TeamMember("oscar", "support", policy.BudgetOwner)
		create := func(team string) error {
			_, _, err := f.Budgets.Create(ctx, owner, budget.Request{Name: "b", Ceiling: new(money.Unit), Team: team})
			return err
		}
		f.Refused(create("legal"), "invalid")
		f.OK(create("finance"))
		f.OK(create("finance"))
		f.Refused(create("support"), "key_reused")

		more := budget.TopUpRequest{Key: "more", Amount: money.Unit, Reason: "r"}
		asked := must(f.Budgets.TopUp(ctx, outsider, "b", more))
		f.want(asked.ReviewID, review.Pending, "finance")
		refund := budget.Adjustment{Key: "a", Kind: budget.Reduction, Amount: 1, Reason: "r"}
		ceilings := budget.CeilingsRequest{Key: "c", Ceiling: new(9 * money.Unit), Reason: "r"}
		for _, person := range []policy.Actor{outsider, f.admin} {
			f.Refused(failure(f.Budgets.Adjust(ctx, person, "b", refund)), "forbidden")
			f.Refused(failure(f.Budgets.ChangeCeilings(ctx, person, "b", ceilings)), "forbidden")
			f.Refused(failure(f.Budgets.Close(ctx, person, "b", budget.CloseRequest{Reason: "r"})), "forbidden")
		}
		f.Refused(failure(f.Budgets.SetTeam(ctx, outsider, "b", "support")), "forbidden")

		call := gate.Request{Key: "k", Action: review.Action{Name: "render"}, Budget: "b", Cost: new(5 * money.Unit)}
		f.Refused(failure(f.Gate.Begin(ctx, f.agent, call)), "budget_exhausted")
		escalation := must(f.Budgets.Get(ctx, owner, "b")).Escalation.ReviewID
		for _, person := range []policy.Actor{outsider, f.admin, f.fay} {
			f.Refused(f.vote(person, escalation, budget.Cancel), "forbidden")
		}
		add := review.Ballot{Choice: budget.AddBudget, Revision: 1, Amount: new(4 * money.Unit)}
		must(f.Reviews.Decide(ctx, owner, escalation, add))
		must(f.Gate.Begin(ctx, f.agent, call))

		must(f.Budgets.SetTeam(ctx, f.admin, "b", "support"))
		f.want(asked.ReviewID, review.Pending, "support")
		f.Refused(f.vote(owner, asked.ReviewID, budget.Cancel), "forbidden")
		must(f.Budgets.Adjust(ctx, outsider, "b", budget.Adjustment{Key: "a", Kind: budget.Charge, Amount: 1, Reason: "r"}))
	})
}
