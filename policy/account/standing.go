package account

import (
	"context"
	"time"

	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/store"
)

// Standing says whether a member can sign in, and if not, why.
type Standing int

// The standings of a member.
const (
	CanSignIn        Standing = iota // They have a password, or an identity at the provider.
	ShutOut                          // They are disabled.
	HoldsInvitation                  // They have not used their invitation, which still works.
	InvitationRanOut                 // They have no way to sign in.
)

// Advice tells an admin what a member who was added with no new link must do. It continues the member's name.
func (s Standing) Advice() string {
	switch s {
	case ShutOut:
		return "is disabled, and cannot sign in until they are enabled."
	case HoldsInvitation:
		return "has not yet accepted their earlier invitation. That link now opens this project too."
	case InvitationRanOut:
		return "has no password and no link that works. An admin of all their projects can make a new link."
	default:
		return "already has an account, and needs no link."
	}
}

// StandingOf tells an admin whether a member of their project can sign in.
func (s *Service) StandingOf(ctx context.Context, actor policy.Actor, name string) (Standing, error) {
	if err := actor.Need(policy.Administer); err != nil {
		return 0, err
	}
	return standingOf(s.store.Read(ctx), actor.Project, FoldName(name), s.store.Now())
}

func standingOf(r store.Reader, project, name string, now time.Time) (Standing, error) {
	member, found, err := findMember(r, project, name)
	if err != nil {
		return 0, err
	}
	if !found {
		return 0, problem.Missing("person", name)
	}
	bound, err := HasIdentity(r, name)
	if err != nil {
		return 0, err
	}
	const query = "SELECT 1 FROM secrets WHERE owner = ? AND purpose = ? AND expires_at > ? LIMIT 1"
	invited, err := store.Value[bool](r, query, name, forInvitation, now)
	switch {
	case err != nil:
		return 0, err
	case member.Disabled:
		return ShutOut, nil
	case member.Joined || bound:
		return CanSignIn, nil
	case invited:
		return HoldsInvitation, nil
	default:
		return InvitationRanOut, nil
	}
}

// renewInvitation invites a member who has no way to sign in, and otherwise returns "". A link opens every project
// that its person is in, so an actor who is not an admin in all of them gets none.
func renewInvitation(tx *store.Tx, actor policy.Actor, name string) (string, error) {
	standing, err := standingOf(tx, actor.Project, name, tx.Now())
	if err != nil || standing != InvitationRanOut {
		return "", err
	}
	err = requireAdminOver(tx, actor, name)
	if problem.Is(err, problem.Forbidden) {
		return "", nil
	}
	if err != nil {
		return "", err
	}
	return invite(tx, actor.Project, name)
}
