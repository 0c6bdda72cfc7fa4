package account

import (
	"context"

	"github.com/sluice-console/sluice/internal/duration"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/store"
)

// NeedsSetUp reports whether Sluice has no people yet.
func NeedsSetUp(r store.Reader) (bool, error) {
	someone, err := store.Value[bool](r, "SELECT 1 FROM people LIMIT 1")
	if err != nil {
		return false, err
	}
	return !someone, nil
}

// IssueSetUpLink returns a secret with which the first admin is made, or "" once anybody exists.
func (s *Service) IssueSetUpLink(ctx context.Context) (secret string, err error) {
	err = s.doAs(ctx, store.SystemActor, func(tx *store.Tx) error {
		needed, err := NeedsSetUp(tx)
		if err != nil {
			return err
		}
		if !needed {
			return nil
		}
		secret, err = issueSecret(tx, forSetUp, "", duration.Day)
		return err
	})
	return secret, err
}

// CheckSetUpLink fails unless the link can still be used. The link still works afterwards.
func (s *Service) CheckSetUpLink(ctx context.Context, secret string) error {
	if _, err := s.linkOwner(ctx, forSetUp, secret); err != nil {
		return err
	}
	return requireNobody(s.store.Read(ctx))
}

// SetUp makes the first person, an admin of every project so far, and returns their session.
func (s *Service) SetUp(ctx context.Context, secret, name, password string) (session string, err error) {
	if err := s.CheckSetUpLink(ctx, secret); err != nil {
		return "", err
	}
	hash, err := hashNewPassword(password)
	if err != nil {
		return "", err
	}
	name = FoldName(name)
	err = s.doAs(ctx, asPerson(name), func(tx *store.Tx) error {
		if err := requireNobody(tx); err != nil {
			return err
		}
		projects, err := Projects(tx)
		if err != nil {
			return err
		}
		for _, project := range projects {
			if _, err := addMember(tx, project, name, []policy.Role{policy.Admin}); err != nil {
				return err
			}
		}
		session, err = joinWithPassword(tx, name, hash)
		return err
	})
	return session, err
}

func requireNobody(r store.Reader) error {
	needed, err := NeedsSetUp(r)
	if err != nil {
		return err
	}
	if !needed {
		return errDeadLink
	}
	return nil
}
