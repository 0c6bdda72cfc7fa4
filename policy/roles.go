package policy

import (
	_ "embed"
	"slices"
	"strings"
	"sync"

	"github.com/casbin/casbin/v2"
	"github.com/casbin/casbin/v2/model"
	stringadapter "github.com/casbin/casbin/v2/persist/string-adapter"
)

// Role is a set of permissions that a person, or a machine's token, holds in one project.
type Role string

// The roles.
const (
	Viewer             Role = "viewer"
	Approver           Role = "approver"
	Operator           Role = "operator"
	BudgetOwner        Role = "budget-owner"
	ExperimentReviewer Role = "experiment-reviewer"
	Auditor            Role = "auditor"
	Admin              Role = "admin"

	Agent   Role = "agent"
	Monitor Role = "monitor"
	Lab     Role = "lab"
)

// The roles that people can hold, and those that machines can.
var (
	PersonRoles  = []Role{Viewer, Approver, Operator, BudgetOwner, ExperimentReviewer, Auditor, Admin}
	MachineRoles = []Role{Agent, Monitor, Lab}
)

// Permission is something that a role allows, worded to follow "may not".
type Permission string

// The permissions. grants.csv says which roles have them.
const (
	View              Permission = "use the console"
	Read              Permission = "read the project's work"
	Submit            Permission = "submit work"
	Approve           Permission = "decide approvals"
	Operate           Permission = "act on incidents and outcomes"
	OwnBudgets        Permission = "authorize budgets"
	ReviewExperiments Permission = "review experiments"
	Administer        Permission = "change settings"
	Audit             Permission = "read what only admins and auditors see"
	SendAlerts        Permission = "send alerts"
	ReadMetrics       Permission = "read metrics"
	SendReports       Permission = "send plans and reports"
	ReadExperiments   Permission = "read experiments"
)

const roleModel = `
[request_definition]
r = role, permission
[policy_definition]
p = role, permission
[role_definition]
g = _, _
[policy_effect]
e = some(where (p.eft == allow))
[matchers]
m = g(r.role, p.role) && r.permission == p.permission`

//go:embed grants.csv
var grantsCSV string

// grant lists the roles and permissions that one role gives, including those that it inherits.
type grant struct {
	roles       []Role
	permissions []Permission
}

// grants resolves every role through Casbin. It does so once, because what a role allows never changes.
var grants = sync.OnceValue(func() map[Role]grant {
	casbinModel := must(model.NewModelFromString(roleModel))
	enforcer := must(casbin.NewEnforcer(casbinModel, stringadapter.NewAdapter(grantsCSV)))
	resolved := map[Role]grant{}
	for _, role := range slices.Concat(PersonRoles, MachineRoles) {
		g := grant{roles: []Role{role}}
		for _, inherited := range must(enforcer.GetImplicitRolesForUser(string(role))) {
			g.roles = append(g.roles, Role(inherited))
		}
		for _, rule := range must(enforcer.GetImplicitPermissionsForUser(string(role))) {
			g.permissions = append(g.permissions, Permission(rule[1]))
		}
		resolved[role] = g
	}
	return resolved
})

// must panics on an error. Use it only on input that is embedded in the program, where an error is a bug.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// RoleFor names the least powerful role that gives a person the permission.
func RoleFor(permission Permission) Role {
	for _, role := range PersonRoles {
		if slices.Contains(grants()[role].permissions, permission) {
			return role
		}
	}
	return Admin
}

// JoinRoles lists roles for a sentence.
func JoinRoles(roles []Role) string {
	names := make([]string, len(roles))
	for i, role := range roles {
		names[i] = string(role)
	}
	return strings.Join(names, ", ")
}
