package account

import (
	"fmt"
	"time"

	"github.com/sluice-console/sluice/policy"
)

// ProjectAdded records a new project.
type ProjectAdded struct {
	Project string `json:"project"`
}

// PersonAdded records a new person, who cannot sign in until they have joined.
type PersonAdded struct {
	Person string `json:"person"`
}

// PersonJoined records that a person has a new way to sign in.
type PersonJoined struct {
	Person string `json:"person"`
	Method string `json:"method"`
}

// PersonDisabled records that a person was shut out of every project.
type PersonDisabled struct {
	Person string `json:"person"`
}

// PersonEnabled records that a disabled person was let in again.
type PersonEnabled struct {
	Person string `json:"person"`
}

// Invited records that a link for choosing a password was made.
type Invited struct {
	Person    string    `json:"person"`
	ExpiresAt time.Time `json:"expires_at"`
}

// RolesSet records a person's roles in a project. With none, they have left it.
type RolesSet struct {
	Project string        `json:"project"`
	Person  string        `json:"person"`
	Roles   []policy.Role `json:"roles"`
}

// SignedIn records a new session.
type SignedIn struct {
	Method string `json:"method"`
}

// SignedOut records the end of a session.
type SignedOut struct{}

// TokenCreated records a token, but never its secret.
type TokenCreated struct {
	ID        string           `json:"id"`
	Project   string           `json:"project"`
	Name      string           `json:"name"`
	Kind      policy.ActorKind `json:"kind"`
	Person    string           `json:"person,omitempty"`
	Allow     []string         `json:"allow,omitempty"`
	ExpiresAt time.Time        `json:"expires_at,omitzero"`
}

// TokenRevoked records the end of a token.
type TokenRevoked struct {
	ID   string `json:"id"`
	Name string `json:"name"`
}

func (ProjectAdded) EventType() string   { return "project.added" }
func (PersonAdded) EventType() string    { return "person.added" }
func (PersonJoined) EventType() string   { return "person.joined" }
func (PersonDisabled) EventType() string { return "person.disabled" }
func (PersonEnabled) EventType() string  { return "person.enabled" }
func (Invited) EventType() string        { return "person.invited" }
func (RolesSet) EventType() string       { return "person.roles_set" }
func (SignedIn) EventType() string       { return "session.started" }
func (SignedOut) EventType() string      { return "session.ended" }
func (TokenCreated) EventType() string   { return "token.created" }
func (TokenRevoked) EventType() string   { return "token.revoked" }

func (e ProjectAdded) Describe() string { return "added the project " + e.Project }
func (e PersonAdded) Describe() string  { return "added " + e.Person }
func (e PersonJoined) Describe() string { return "set up " + e.Method + " sign-in for " + e.Person }
func (e Invited) Describe() string      { return "made a link for " + e.Person + " to choose a password" }
func (e SignedIn) Describe() string     { return "signed in by " + e.Method }
func (SignedOut) Describe() string      { return "signed out" }
func (e TokenCreated) Describe() string {
	if e.Person != "" {
		return fmt.Sprintf("created the token %s, which acts as %s", e.Name, e.Person)
	}
	return fmt.Sprintf("created the %s token %s", e.Kind, e.Name)
}
func (e TokenRevoked) Describe() string { return "revoked the token " + e.Name }

func (e PersonDisabled) Describe() string { return "disabled " + e.Person }
func (e PersonEnabled) Describe() string  { return "enabled " + e.Person }

func (e RolesSet) Describe() string {
	if len(e.Roles) == 0 {
		return "removed " + e.Person + " from the project"
	}
	return "made " + e.Person + " " + policy.JoinRoles(e.Roles)
}

// personSubject is the subject of events that belong to a person and to no one project.
func personSubject(name string) string { return asPerson(name) }
