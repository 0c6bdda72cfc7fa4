package sso

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/sluice-console/sluice/internal/check"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/policy/account"
)

// Grant gives the members of one of the provider's groups a role in a project, or else a place in one of its teams.
type Grant struct {
	Group   string
	Project string
	Role    policy.Role
	Team    string
}

// ParseGrant reads GROUP=ROLE, for the default project, or GROUP=PROJECT:ROLE. In place of ROLE it takes
// team/NAME. A group's name may itself hold = and :.
func ParseGrant(text string) (Grant, error) {
	split := strings.LastIndex(text, "=")
	group := strings.TrimSpace(text[:max(split, 0)])
	target := strings.TrimSpace(text[split+1:])
	project, role, named := strings.Cut(target, ":")
	if !named {
		project, role = account.DefaultProject, target
	}
	grant := Grant{Group: group, Project: project}
	err := cmp.Or(check.Required("the group", group), check.Name("the project", project))
	if team, isTeam := strings.CutPrefix(role, "team/"); isTeam {
		grant.Team = team
		err = cmp.Or(err, check.Name("the team", team))
	} else {
		grant.Role = policy.Role(role)
		err = cmp.Or(err, check.OneOf("the role", grant.Role, policy.PersonRoles...))
	}
	if err != nil {
		return Grant{}, fmt.Errorf("%q must be GROUP=ROLE or GROUP=PROJECT:ROLE, where ROLE may be team/NAME: %w", text, err)
	}
	return grant, nil
}

// rolesOf has an entry for every project that a grant of a role names, so that leaving a group takes its role away.
func rolesOf(grants []Grant, groups []string) map[string][]policy.Role {
	roles := map[string][]policy.Role{}
	for _, grant := range grants {
		if grant.Team != "" {
			continue
		}
		held := roles[grant.Project]
		if slices.Contains(groups, grant.Group) {
			held = append(held, grant.Role)
		}
		roles[grant.Project] = held
	}
	return roles
}

// teamsOf has an entry for every team that a grant names, so that leaving a group ends its membership.
func teamsOf(grants []Grant, groups []string) map[string]map[string]bool {
	teams := map[string]map[string]bool{}
	for _, grant := range grants {
		if grant.Team == "" {
			continue
		}
		if teams[grant.Project] == nil {
			teams[grant.Project] = map[string]bool{}
		}
		isIn := teams[grant.Project]
		isIn[grant.Team] = isIn[grant.Team] || slices.Contains(groups, grant.Group)
	}
	return teams
}
