package review_test

import (
	"encoding/json"
	"testing"

	"github.com/sluice-console/sluice/queue/review"
)

func TestAnEditThatIsNoVoteGivesNoAllowance(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		f.Policy(`
teams: {support: {}, finance: {}}
rules:
  - {name: payments, when: 'action.args.command == "pay"', team: finance}
  - {name: the-rest, when: 'true', team: support}`)
		f.SetTeams(f.dana, "support")
		asked := f.Submit(f.agent, bash(npmTest, func(r *review.Request) { r.Editable = true }))
		ballot := allowing(anHour())
		ballot.Args = json.RawMessage(`{"command": "pay"}`)
		f.Refused(f.cast(f.dana, asked.ID, ballot), "invalid")
		if after := f.Review(asked.ID); after.Edited() || after.GaveAllowance != "" {
			t.Errorf("the refused ballot left revision %d and allowance %q", after.Revision, after.GaveAllowance)
		}

		f.SetTeams(f.dana, "support", "finance")
		f.wantPerson(bash(`{"command": "pay"}`), "")
	})
}

func TestAPersonWhoTakesBackTheApprovalEndsItsAllowance(t *testing.T) {
	each(t, func(_ *testing.T, f fixture) {
		ctx := f.T.Context()
		mistake := f.allow(bash(npmTest), anHour())
		unused := f.wantCovered(bash(npmTest))
		f.OK(errorOf(f.Reviews.Cancel(ctx, f.dana, mistake.ID, "I misread it")))
		f.Refused(f.pass(unused), "approval_expired")
		f.wantPerson(bash(npmTest), "")

		// An agent that no longer needs the first approval takes back nobody's word.
		const ls = `{"command": "ls"}`
		spare := f.allow(bash(ls), anHour())
		f.OK(errorOf(f.Reviews.Cancel(ctx, f.agent, spare.ID, "not needed")))
		f.wantCovered(bash(ls))
	})
}

func TestAnAllowanceWhoseTotalIsSpentCoversNothingMore(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		allow := anyArguments()
		allow.Total = dollars(5)
		first := f.allow(bash(npmTest, costing(1)), allow)
		f.wantCovered(bash(npmTest, costing(5)))
		if state := f.allowance(first.GaveAllowance).State; state != review.AllowanceUsedUp {
			t.Fatalf("the allowance is %s", state)
		}
		f.wantPerson(bash(`{"command": "make"}`, costing(0)), "only $0.00 is left")
	})
}
