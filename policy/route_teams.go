package policy

import (
	"cmp"
	"fmt"
	"path"
	"slices"

	"github.com/sluice-console/sluice/internal/check"
	"github.com/sluice-console/sluice/internal/problem"
)

// NamesAny reports whether the route lists one of the teams.
func (r Route) NamesAny(teams []string) bool {
	return slices.ContainsFunc(r.Teams, func(team string) bool { return slices.Contains(teams, team) })
}

// Carries reports whether some route could send the private messages of these teams.
func Carries(routes []Route, teams []string) bool {
	return slices.ContainsFunc(routes, func(r Route) bool { return r.Timing() != SendNever && r.NamesAny(teams) })
}

// filtersWork reports whether the route has conditions that only a review, an action or a budget can meet.
func (r Route) filtersWork() bool {
	return len(r.Kinds)+len(r.Irreversibility)+len(r.Teams)+len(r.Owners)+len(r.Categories)+len(r.Actions) > 0
}

func (o Occurrence) isAboutWork() bool { return o.Kind != "" || o.Action != "" || len(o.Teams) > 0 }

// takesWork reports whether the review, action or budget meets every such condition.
func (r Route) takesWork(o Occurrence) bool {
	coversAction := func(pattern string) bool {
		matched, _ := path.Match(pattern, o.Action) // Parse has already refused a malformed pattern.
		return matched && o.Action != ""
	}
	return passesFilter(r.Kinds, o.Kind) &&
		passesFilter(r.Irreversibility, o.Irreversibility) &&
		passesFilter(r.Categories, o.Category) &&
		(len(r.Teams) == 0 || r.NamesAny(o.Teams)) &&
		(len(r.Owners) == 0 || r.NamesOwner(o.Owner)) &&
		(len(r.Actions) == 0 || slices.ContainsFunc(r.Actions, coversAction))
}

// checkRouteConditions checks each route's teams, categories and actions. A misspelt team would silence a route.
func (p *Policy) checkRouteConditions() error {
	checkTeam := func(field, name string) error { return cmp.Or(check.Required(field, name), p.CheckTeam(field, name)) }
	for i, route := range p.Notifications.Routes {
		field := fmt.Sprintf("notifications.routes[%d]", i)
		err := cmp.Or(
			checkEntries(field+".teams", route.Teams, checkTeam),
			checkEntries(field+".categories", route.Categories, check.Key),
			checkEntries(field+".actions", route.Actions, checkActionPattern),
		)
		if err != nil {
			return err
		}
	}
	return nil
}

func checkActionPattern(field, pattern string) error {
	if _, err := path.Match(pattern, ""); err != nil || check.Key(field, pattern) != nil {
		return problem.Field(field, "must be an action's name, with * for any part, such as refund.*")
	}
	return nil
}
