package main

import "testing"

func TestAScriptAsksATeamAndAMemberEscalates(t *testing.T) {
	f := newSiteFixture(t)
	f.Policy(`{teams: {ops: {}, leads: {}}, rules: [{name: all, when: "true", escalate: [{after: 1h, team: leads}]}]}`)
	olga := f.PersonalToken(f.TeamMember("olga", "ops"))
	lee := f.PersonalToken(f.TeamMember("lee", "leads"))
	f.agentRuns("ask", "--title", "Deploy?", "--team", "opps").endsSaying(1, "did you mean ops?")

	asking := f.agentRuns("ask", "--title", "Deploy?", "--team", "ops")
	id := f.opened(1).ID
	against(t, f.URL, lee, "", "review", "approve", id).endsSaying(1, "only the team ops decides this")
	against(t, f.URL, olga, "", "review", "show", id).endsSaying(0, "Team", "leads at 20")
	against(t, f.URL, olga, "", "review", "escalate", id).endsSaying(0, "escalated to leads: Deploy?")
	against(t, f.URL, lee, "", "review", "approve", id).endsSaying(0, "approved: Deploy?")
	asking.endsSaying(0, "approved by lee")
}
