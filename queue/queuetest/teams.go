package queuetest

import (
	"strings"
	"time"

	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/policy/account"
)

// TeamMember adds a member who is in teams, which are given with commas between them: "support,finance".
// With no roles, they are an approver.
func (w *World) TeamMember(name, teams string, roles ...policy.Role) policy.Actor {
	w.T.Helper()
	if len(roles) == 0 {
		roles = []policy.Role{policy.Approver}
	}
	return w.SetTeams(w.Person(name, roles...), strings.Split(teams, ",")...)
}

// SetTeams replaces a member's teams, and returns the actor that they are now. Commands see the change in any copy
// of the actor, but reads trust the actor that they are given.
func (w *World) SetTeams(person policy.Actor, teams ...string) policy.Actor {
	w.T.Helper()
	w.OK(w.Accounts.SetTeams(w.T.Context(), w.Local(), person.Name, account.InTeams(teams...)))
	return w.Refreshed(person)
}

// Refreshed returns the actor with the roles and teams that it has now, as a new request would.
func (w *World) Refreshed(actor policy.Actor) policy.Actor {
	w.T.Helper()
	actor, err := account.Refresh(w.Read(), actor, w.Store.Now())
	w.OK(err)
	return actor
}

// Away marks a member away, from now for a while.
func (w *World) Away(person policy.Actor, d time.Duration) {
	w.T.Helper()
	w.OK(w.Accounts.GoAway(w.T.Context(), person, w.Store.Now().Add(d)))
}
