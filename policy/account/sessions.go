package account

import (
	"context"
	"time"

	"github.com/sluice-console/sluice/internal/check"
	"github.com/sluice-console/sluice/internal/duration"
	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/store"
)

// SessionLifetime is how long a sign-in lasts.
const SessionLifetime = 14 * duration.Day

// Ways to sign in, as the log names them.
const (
	byPassword = "password"
	byLink     = "link"
)

var errWrongPassword = problem.New(problem.Unauthenticated, "unauthenticated",
	"the name or the password is wrong").At("password")

// Session is a signed-in person, with the projects that they are in now.
type Session struct {
	Person      string
	Memberships []Member
	at          time.Time // when the session was read, which decides the teams that the person is in
}

// In returns the person as an actor in a project, if they are in it.
func (s Session) In(project string) (policy.Actor, bool) {
	for _, member := range s.Memberships {
		if member.Project == project {
			return member.ActorAt(s.at), true
		}
	}
	return policy.Actor{}, false
}

// Actors returns the person as an actor in each of their projects, the default first.
func (s Session) Actors() []policy.Actor {
	actors := make([]policy.Actor, len(s.Memberships))
	for i, member := range s.Memberships {
		actors[i] = member.ActorAt(s.at)
	}
	return actors
}

// SignIn checks a password and returns the secret of a new session. address is the caller's, for throttling.
func (s *Service) SignIn(ctx context.Context, name, password, address string) (session string, err error) {
	name = FoldName(name)
	err = s.withPassword(ctx, name, password, address, func(tx *store.Tx) error {
		session, err = startSession(tx, name, byPassword)
		return err
	})
	return session, err
}

// ChangePassword replaces the actor's own password, ends their sessions, and returns a new one.
func (s *Service) ChangePassword(
	ctx context.Context, actor policy.Actor, current, replacement, address string,
) (session string, err error) {
	hash, err := hashNewPassword(replacement)
	if err != nil {
		return "", err
	}
	err = s.withPassword(ctx, actor.Name, current, address, func(tx *store.Tx) error {
		session, err = joinWithPassword(tx, actor.Name, hash)
		return err
	})
	return session, err
}

// withPassword checks a password, and then runs a command in that person's name. The check is slow, so it is
// made outside the transaction. The command is refused if the password has been changed in the meantime.
func (s *Service) withPassword(ctx context.Context, name, password, address string, run func(*store.Tx) error) error {
	if check.Name("name", name) != nil {
		return errWrongPassword
	}
	checked, err := storedPassword(s.store.Read(ctx), name)
	if err != nil {
		return err
	}
	// Failures count against one password of the person. So a reset lifts a lockout in every process, whichever made it.
	target := digestOf(name + " " + checked)
	if err := s.throttle.begin(target, address, s.store.Now()); err != nil {
		return err
	}
	if !passwordMatches(checked, password) {
		return errWrongPassword
	}
	s.throttle.succeed(target, address)
	return s.doAs(ctx, asPerson(name), func(tx *store.Tx) error {
		current, err := storedPassword(tx, name)
		if err != nil {
			return err
		}
		if current != checked {
			return errWrongPassword
		}
		return run(tx)
	})
}

func startSession(tx *store.Tx, name, method string) (string, error) {
	if _, err := activeSession(tx, name, tx.Now()); err != nil {
		return "", err
	}
	if err := tx.AppendAs(asPerson(name), personSubject(name), SignedIn{method}); err != nil {
		return "", err
	}
	return issueSecret(tx, forSession, name, SessionLifetime)
}

func joinWithPassword(tx *store.Tx, name, hash string) (session string, err error) {
	if err := setPassword(tx, name, hash); err != nil {
		return "", err
	}
	return startSession(tx, name, byPassword)
}

// Session finds who holds a session's secret.
func (s *Service) Session(ctx context.Context, secret string) (Session, error) {
	r := s.store.Read(ctx)
	name, valid, err := ownerOf(r, forSession, secret, s.store.Now())
	if err != nil {
		return Session{}, err
	}
	if !valid {
		return Session{}, unauthenticated("sign in to go on")
	}
	return activeSession(r, name, s.store.Now())
}

func activeSession(r store.Reader, name string, now time.Time) (Session, error) {
	memberships, err := membershipsOf(r, name)
	if err != nil {
		return Session{}, err
	}
	session := Session{Person: name, Memberships: memberships, at: now}
	if len(memberships) == 0 || memberships[0].Disabled {
		return session, unauthenticated("%s has no access to any project; ask an admin", name)
	}
	return session, nil
}

// SignOut ends a session.
func (s *Service) SignOut(ctx context.Context, actor policy.Actor, secret string) error {
	return s.doAs(ctx, actor.String(), func(tx *store.Tx) error {
		if err := tx.Exec("DELETE FROM secrets WHERE digest = ? AND owner = ?", digestOf(secret), actor.Name); err != nil {
			return err
		}
		return tx.Append(personSubject(actor.Name), SignedOut{})
	})
}

// IssueSignInLink returns a secret that signs a member in, as often as wanted, until it expires.
// Only a process with the database can make one; the demo does.
func (s *Service) IssueSignInLink(
	ctx context.Context, project, name string, lifetime time.Duration,
) (secret string, err error) {
	err = s.changeMember(ctx, policy.LocalActor(project), name, func(tx *store.Tx, member Member) error {
		secret, err = issueSecret(tx, forSignInLink, member.Name, lifetime)
		return err
	})
	return secret, err
}

// SignInByLink returns the secret of a new session for the holder of a sign-in link.
func (s *Service) SignInByLink(ctx context.Context, secret string) (session string, err error) {
	name, err := s.linkOwner(ctx, forSignInLink, secret)
	if err != nil {
		return "", err
	}
	err = s.doAs(ctx, asPerson(name), func(tx *store.Tx) error {
		session, err = startSession(tx, name, byLink)
		return err
	})
	return session, err
}
