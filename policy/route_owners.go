package policy

import (
	"slices"
	"strings"
)

// NamesOwner reports whether the route lists the person among its owners. Names of people have no case.
func (r Route) NamesOwner(person string) bool {
	return slices.ContainsFunc(r.Owners, func(owner string) bool { return strings.EqualFold(owner, person) })
}

// CarriesToOwner reports whether some route could send an owner the private messages of these teams.
func CarriesToOwner(routes []Route, owner string, teams []string) bool {
	return slices.ContainsFunc(routes, func(r Route) bool {
		return r.NamesOwner(owner) && Carries([]Route{r}, teams)
	})
}
