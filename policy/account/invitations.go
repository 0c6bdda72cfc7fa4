package account

import (
	"context"

	"github.com/sluice-console/sluice/internal/duration"
	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/store"
)

// InvitationLifetime is how long a link for choosing a password works.
const InvitationLifetime = 7 * duration.Day

var errDeadLink = problem.New(problem.NotFound, "link_expired",
	"this link has been used, replaced or has expired; ask an admin for a new one")

// Invite makes a new link with which a member chooses a password, for a lost invitation or
// a forgotten password. Earlier links stop working; the old password works until the link is used.
func (s *Service) Invite(ctx context.Context, actor policy.Actor, name string) (secret string, err error) {
	err = s.changeMember(ctx, actor, name, func(tx *store.Tx, member Member) error {
		if err := requireAdminOver(tx, actor, member.Name); err != nil {
			return err
		}
		if member.Disabled {
			return problem.New(problem.Conflict, "disabled",
				"%s is disabled, so a link would not work; enable them first", member.Name)
		}
		secret, err = invite(tx, member.Project, member.Name)
		return err
	})
	return secret, err
}

func invite(tx *store.Tx, project, name string) (string, error) {
	if err := tx.Exec("DELETE FROM secrets WHERE owner = ? AND purpose = ?", name, forInvitation); err != nil {
		return "", err
	}
	if err := tx.Append(project, Invited{name, tx.Now().Add(InvitationLifetime)}); err != nil {
		return "", err
	}
	return issueSecret(tx, forInvitation, name, InvitationLifetime)
}

// Invitee says whom an invitation is for, and in which projects. The link still works afterwards.
func (s *Service) Invitee(ctx context.Context, secret string) (Session, error) {
	name, err := s.linkOwner(ctx, forInvitation, secret)
	if err != nil {
		return Session{}, err
	}
	return activeSession(s.store.Read(ctx), name, s.store.Now())
}

// AcceptInvitation sets the person's password, uses up the link, and returns a new session.
func (s *Service) AcceptInvitation(ctx context.Context, secret, password string) (session string, err error) {
	name, err := s.linkOwner(ctx, forInvitation, secret)
	if err != nil {
		return "", err
	}
	hash, err := hashNewPassword(password)
	if err != nil {
		return "", err
	}
	err = s.doAs(ctx, asPerson(name), func(tx *store.Tx) error {
		// Another request may have used the link while the password was being hashed.
		_, valid, err := ownerOf(tx, forInvitation, secret, tx.Now())
		if err != nil {
			return err
		}
		if !valid {
			return errDeadLink
		}
		if err := resetPassword(tx, name, hash); err != nil {
			return err
		}
		session, err = startSession(tx, name, byPassword)
		return err
	})
	return session, err
}

func (s *Service) linkOwner(ctx context.Context, use purpose, secret string) (string, error) {
	owner, valid, err := ownerOf(s.store.Read(ctx), use, secret, s.store.Now())
	if err != nil {
		return "", err
	}
	if !valid {
		return "", errDeadLink
	}
	return owner, nil
}
