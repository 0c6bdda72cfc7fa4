// Package account holds projects, people and their credentials. Its events go to a stream of
// their own, each with its project as the subject. Secrets are kept as hashes, outside the log.
package account

import (
	"context"
	"time"

	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/store"
)

// Stream is the log of accounts. No project can have this name.
const Stream = "_accounts"

// Service is the commands and queries about accounts.
type Service struct {
	store    *store.Store
	throttle *throttle
	uses     *tokenUses
}

// New registers the account events and tables.
func New(st *store.Store) *Service {
	registerTables(st.Schema())
	return &Service{store: st, throttle: newThrottle(), uses: newTokenUses()}
}

// Refresh implements policy.Refresh: it checks the actor's token again, and reads a person's roles and teams.
func Refresh(r store.Reader, actor policy.Actor, now time.Time) (policy.Actor, error) {
	if actor.Kind == policy.Local {
		return actor, requireProject(r, actor.Project)
	}
	if actor.TokenID != "" {
		token, err := tokenByID(r, actor.TokenID)
		if err != nil {
			return actor, err
		}
		if err := token.usable(now); err != nil {
			return actor, err
		}
		if actor.IsMachine() {
			return actor, nil
		}
	}
	return withRoles(r, actor, now)
}

func withRoles(r store.Reader, actor policy.Actor, now time.Time) (policy.Actor, error) {
	member, found, err := findMember(r, actor.Project, actor.Name)
	switch {
	case err != nil:
		return actor, err
	case !found || member.Disabled:
		return actor, unauthenticated("%s no longer has access to project %s", actor.Name, actor.Project)
	}
	actor.Roles = member.Roles
	actor.Teams = member.TeamsAt(now)
	return actor, nil
}

// do runs a command on the accounts stream for an actor who has the permission in their project.
func (s *Service) do(
	ctx context.Context, actor policy.Actor, permission policy.Permission, run func(*store.Tx, policy.Actor) error,
) error {
	return s.doAs(ctx, actor.String(), func(tx *store.Tx) error {
		current, err := Refresh(tx, actor, tx.Now())
		if err != nil {
			return err
		}
		if err := current.Need(permission); err != nil {
			return err
		}
		return run(tx, current)
	})
}

// doAs runs a command on the accounts stream in an actor's name. It checks no permission: the caller must.
// Only people change accounts, and revoking a token must not wait behind that token's flood.
func (s *Service) doAs(ctx context.Context, actor string, run func(*store.Tx) error) error {
	return s.store.Do(ctx, store.Command{Stream: Stream, Actor: actor, Priority: store.ForPerson, Run: run})
}

func asPerson(name string) string { return policy.Actor{Kind: policy.Person, Name: name}.String() }

func unauthenticated(format string, args ...any) error {
	return problem.New(problem.Unauthenticated, "unauthenticated", format, args...)
}
