package web_test

import "net/url"

var routingAccess = []accessRule{
	{"POST /api/v1/reviews/:id/escalate", approvers, onReview("/api/v1", "/escalate", nil)},
	{"POST /reviews/:id/escalate", approvers, onReview("", "/escalate", nil)},
	{"PUT /api/v1/budgets/:name/team", "admin", onBudget("/api/v1", "/team", `{"team": ""}`)},
	{"POST /budgets/:name/team", "admin", onBudget("", "/team", url.Values{"team": {""}})},
}

// budgetTeamForm opens a budget's page in a project that has a team.
func budgetTeamForm(f *fixture) (string, edits) {
	f.Policy("teams: {leads: {}}")
	path, _ := onBudget("", "", nil)(f)
	return path, edits{"team": "leads"}
}
