package views

import (
	"strings"

	"github.com/sluice-console/sluice/internal/words"
	"github.com/sluice-console/sluice/policy"
)

var roleMeanings = map[policy.Role]string{
	policy.Viewer:             "reads all work that is not private",
	policy.Approver:           "approves, rejects and answers",
	policy.Operator:           "handles incidents and unknown outcomes",
	policy.BudgetOwner:        "sets budgets and adds money",
	policy.ExperimentReviewer: "approves plans and reports",
	policy.Auditor:            "reads everything, changes nothing",
	policy.Admin:              "does all of these, and changes settings",
}

// RoleList names roles for a sentence, as in "approver, budget owner".
func RoleList(roles []policy.Role) string {
	return strings.ReplaceAll(policy.JoinRoles(roles), "-", " ")
}

func roleLabel(role policy.Role) string { return words.Capitalized(RoleList([]policy.Role{role})) }
