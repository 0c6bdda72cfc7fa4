package review_test

import (
	"slices"
	"testing"
	"time"

	"github.com/sluice-console/sluice/queue/review"
)

const askingTeams = `
teams: {art: {}, finance: {private: true}, managers: {}}
rules:
  - name: covers
    when: category == "cover"
    team: art
    timeout: 1h
    escalate: [{after: 30m, team: managers}]
  - name: large
    when: action.name == "pay" && action.args.amount > 1000
    team: finance
`

func TestAQuestionFollowsItsTeamEscalatesAndExpires(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		ada, mia := f.TeamMember("ada", "art"), f.TeamMember("mia", "managers")
		f.Policy(askingTeams)
		ask := func(key string) string {
			request := f.question(key, orderForm)
			request.Category = "cover"
			return f.Submit(f.agent, request).ID
		}
		first, second, third := ask("first"), ask("second"), ask("third")
		for team, want := range map[string]int{"art": 3, "": 0} {
			status, err := f.Pressure.For(team).Status(t.Context(), f.agent)
			f.OK(err)
			if status.Pending != want {
				t.Errorf("the load of team %q is %d, want %d", team, status.Pending, want)
			}
		}
		answer := f.answer(`{"cover":"a"}`)
		f.Refused(f.cast(f.dana, first, answer), "forbidden")
		f.Refused(f.cast(f.dana, first, review.Ballot{Choice: review.Reject}), "forbidden")
		f.Refused(f.cast(mia, first, answer), "forbidden")
		f.OK(f.cast(ada, first, answer))

		f.Advance(30 * time.Minute)
		f.OK(f.cast(mia, second, answer))
		f.Advance(30 * time.Minute)
		f.Refused(f.cast(ada, third, answer), "expired")
		if got := f.Review(third); got.Answer != nil {
			t.Errorf("an answer after the deadline was kept: %s", got.Answer)
		}
	})
}

func TestARoundCannotChooseItsJudges(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		fay := f.TeamMember("fay", "finance")
		f.TeamMember("ada", "art")
		f.TeamMember("mia", "managers")
		f.Policy(askingTeams)
		first := f.Submit(f.agent, proposal("v1", "5000", ""))
		sendBack := review.Ballot{Choice: review.RequestChanges, Revision: 1, Note: "Less"}
		f.Refused(f.cast(f.dana, first.ID, sendBack), "not_found")
		f.Decide(fay, first.ID, review.RequestChanges)

		request := proposal("v2", "5", first.ID)
		request.Team = "art"
		second := f.Submit(f.agent, request)
		if second.Team != "finance" || !second.Private {
			t.Fatalf("a round that no rule routes has %+v", second.Routing)
		}
		request = proposal("v3", "5", second.ID)
		request.Category = "cover"
		third := f.Submit(f.agent, request)
		if third.Team != "art" || !third.Private || !slices.Contains(third.Audience, "finance") {
			t.Errorf("a round that a rule gives to another team has %+v", third.Routing)
		}
	})
}

func TestRevisingNeitherHastensNorDelaysAnEscalation(t *testing.T) {
	each(t, func(_ *testing.T, f fixture) {
		ada, mia := f.TeamMember("ada", "art"), f.TeamMember("mia", "managers")
		f.Policy(askingTeams)
		propose := func(key, supersedes string) string {
			request := proposal(key, "5", supersedes)
			request.Category = "cover"
			return f.Submit(f.agent, request).ID
		}
		first := propose("v1", "")
		f.Advance(20 * time.Minute)
		f.Decide(ada, first, review.RequestChanges)
		f.Advance(5 * time.Hour)
		second := propose("v2", first)
		f.Advance(9 * time.Minute)
		f.Refused(f.cast(mia, second, approval(1)), "forbidden")
		f.Advance(time.Minute)
		f.Decide(mia, second, review.RequestChanges)

		third := propose("v3", second)
		f.OK(f.cast(mia, third, approval(1)))
		f.wantState(third, review.Approved)
	})
}
