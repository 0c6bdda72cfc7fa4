package policy

import (
	"path"
	"slices"
	"strings"

	"github.com/sluice-console/sluice/internal/problem"
)

// ActorKind says what sort of caller an actor is. A machine has a single role, whose name is also its kind.
type ActorKind string

// The kinds that are not machines.
const (
	Person ActorKind = "person"
	Local  ActorKind = "local" // a command run with direct access to the database
)

// Actor is an authenticated caller in one project. Every command takes one as an argument.
type Actor struct {
	Kind    ActorKind
	Name    string
	Project string
	Roles   []Role
	Teams   []string // the teams that a person is in now; an admin is in none by default
	Allow   []string // glob patterns for the actions that it may request; empty allows all
	TokenID string   // empty for a browser session
	Trace   string   // from the request's traceparent header
}

// LocalActor is the admin that command-line tools act as. It is not a person, so it decides nothing.
func LocalActor(project string) Actor {
	return Actor{Kind: Local, Name: "cli", Project: project, Roles: []Role{Admin}}
}

// String returns the actor as the log records it, such as "person:dana".
func (a Actor) String() string { return string(a.Kind) + ":" + a.Name }

// NameOf returns the name in a recorded actor: "dana" for "person:dana".
func NameOf(recorded string) string {
	_, name, _ := strings.Cut(recorded, ":")
	return name
}

// IsPerson is true in the console and for a personal token.
func (a Actor) IsPerson() bool { return a.Kind == Person }

// IsMachine is true for agent, monitor and lab tokens.
func (a Actor) IsMachine() bool { return a.Kind != Person && a.Kind != Local }

// Can reports whether one of the actor's roles gives the permission.
func (a Actor) Can(permission Permission) bool {
	return slices.ContainsFunc(a.Roles, func(held Role) bool {
		return slices.Contains(grants()[held].permissions, permission)
	})
}

// Holds reports whether the actor has the role, or one that includes it.
func (a Actor) Holds(role Role) bool {
	return slices.ContainsFunc(a.Roles, func(held Role) bool { return slices.Contains(grants()[held].roles, role) })
}

// InTeam reports whether the actor is a member of the team. No role stands in for that.
func (a Actor) InTeam(team string) bool { return slices.Contains(a.Teams, team) }

// Need returns a forbidden problem unless the actor has the permission.
func (a Actor) Need(permission Permission) error {
	switch {
	case a.Can(permission):
		return nil
	case a.IsMachine():
		return forbidden("the %s token %s may not %s", a.Kind, a.Name, permission)
	default:
		return forbidden("%s may not %s in project %s; that takes the %s role",
			a.Name, permission, a.Project, RoleFor(permission))
	}
}

// InScope reports whether the actor's token covers an action's name.
func (a Actor) InScope(action string) bool {
	return len(a.Allow) == 0 || slices.ContainsFunc(a.Allow, func(pattern string) bool {
		matched, _ := path.Match(pattern, action) // a bad pattern matches nothing
		return matched
	})
}

// OutOfScope returns the error for an action whose name the actor's token does not cover.
func (a Actor) OutOfScope(action string) *problem.Error {
	return forbidden("the token %s is limited to %s, and may not ask for %s",
		a.Name, strings.Join(a.Allow, ", "), action)
}

func forbidden(format string, args ...any) *problem.Error {
	return problem.New(problem.Forbidden, "forbidden", format, args...)
}
