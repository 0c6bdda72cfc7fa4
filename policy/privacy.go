package policy

import (
	"context"
	"slices"
	"strings"

	"github.com/sluice-console/sluice/store"
)

// Privacy says who may see a piece of a private team's work, besides admins and auditors. Its zero value is public.
type Privacy struct {
	Teams []string `json:"teams,omitempty"`
	// Askers are people and tokens, as the log records an actor.
	Askers []string `json:"askers,omitempty"`
}

// IsZero reports whether the work is public.
func (p Privacy) IsZero() bool { return len(p.Teams) == 0 }

// With admits whoever either of the two admits. It changes neither.
func (p Privacy) With(other Privacy) Privacy {
	return Privacy{Teams: union(p.Teams, other.Teams), Askers: union(p.Askers, other.Askers)}
}

func union(a, b []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b))))
}

// Operators is how an audience names everybody who may act on outcomes.
const Operators = "role:operator"

// teamPrefix starts a team's name in an audience. No kind of actor is called "team".
const teamPrefix = "team:"

// Audience is the privacy as the store enforces it.
func (p Privacy) Audience() store.Audience {
	if p.IsZero() {
		return nil
	}
	var audience store.Audience
	for _, team := range p.Teams {
		audience = append(audience, teamPrefix+team)
	}
	return append(audience, p.Askers...)
}

// TeamsIn lists the teams of an audience.
func TeamsIn(audience store.Audience) []string {
	var teams []string
	for _, member := range audience {
		if team, isTeam := strings.CutPrefix(member, teamPrefix); isTeam {
			teams = append(teams, team)
		}
	}
	return teams
}

// names lists every name by which an audience can admit the actor.
func (a Actor) names() []string {
	names := []string{a.String()}
	for _, team := range a.Teams {
		names = append(names, teamPrefix+team)
	}
	if a.Can(Operate) {
		names = append(names, Operators)
	}
	return names
}

// Sees reports whether the actor may see what has this audience. A command must ask, since its transaction reads
// everything. A query need not: see [Actor.View].
func (a Actor) Sees(audience store.Audience) bool {
	return len(audience) == 0 || a.Can(Audit) || audience.Admits(a.names())
}

// View returns a reader that leaves out what the actor may not see. The guard hands out no other kind to a query.
func (a Actor) View(r store.Reader) store.Reader {
	if a.Can(Audit) {
		return r
	}
	return store.As(r, a.names())
}

// Snapshot is [Guard.Read] on one unchanging state of the database. See [store.Store.Snapshot].
func (g *Guard) Snapshot(ctx context.Context, actor Actor, permission Permission, read func(store.Reader) error) error {
	if err := actor.Need(permission); err != nil {
		return err
	}
	return g.store.Snapshot(ctx, func(r store.Reader) error { return read(actor.View(r)) })
}
