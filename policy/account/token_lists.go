package account

import (
	"context"
	"slices"

	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/store"
)

// selectListedTokens is selectTokens for unrevoked tokens, with their last use and who has left.
const selectListedTokens = `SELECT id, project, name, kind, person, allow, created_by, created_at, expires_at,
	coalesce(used_at, 0),
	person = '' AND created_by LIKE 'person:%' AND NOT EXISTS (
		SELECT 1 FROM memberships m JOIN people p ON p.name = m.person
		WHERE m.project = tokens.project AND 'person:' || m.person = tokens.created_by AND p.disabled = 0),
	owned_by, owned_by <> '' AND NOT EXISTS (
		SELECT 1 FROM memberships m JOIN people p ON p.name = m.person
		WHERE m.project = tokens.project AND m.person = tokens.owned_by AND p.disabled = 0)
	FROM tokens LEFT JOIN token_uses ON token = id WHERE revoked_at = 0 `

func (s *Service) listTokens(ctx context.Context, conditions string, args ...any) ([]Token, error) {
	unsaved := s.uses.snapshot()
	scan := func(row store.Row) (t Token, err error) {
		err = row.Scan(&t.ID, &t.Project, &t.Name, &t.Kind, &t.Person, store.JSON(&t.Allow),
			&t.CreatedBy, &t.CreatedAt, &t.ExpiresAt, &t.LastUsedAt, &t.MakerLeft, &t.Owner, &t.OwnerLeft)
		if unsaved[t.ID].After(t.LastUsedAt) {
			t.LastUsedAt = unsaved[t.ID]
		}
		return t, err
	}
	return store.All(s.store.Read(ctx), scan, selectListedTokens+conditions, args...)
}

// Tokens lists the unrevoked tokens that the actor may see: all for an admin or an auditor, else their own.
func (s *Service) Tokens(ctx context.Context, actor policy.Actor) ([]Token, error) {
	tokens, err := s.listTokens(ctx, "AND project = ? ORDER BY name, person", actor.Project)
	if err != nil {
		return nil, err
	}
	if actor.Can(policy.Audit) {
		return tokens, nil
	}
	return manageable(actor, tokens), nil
}

func manageable(actor policy.Actor, tokens []Token) []Token {
	return slices.DeleteFunc(tokens, func(t Token) bool { return !actor.Can(permissionOver(actor, t.Person)) })
}

// TokensMadeBy lists the machines' tokens that a person created and that still work, in every project where the actor
// is an admin or an auditor. The person has seen their secrets, and neither disabling nor removing the person
// stops them.
func (s *Service) TokensMadeBy(ctx context.Context, actor policy.Actor, name string) ([]Token, error) {
	if err := actor.Need(policy.Audit); err != nil {
		return nil, err
	}
	made, err := s.listTokens(ctx, "AND person = '' AND created_by = ? ORDER BY project, name", asPerson(FoldName(name)))
	if err != nil {
		return nil, err
	}
	memberships, err := membershipsOf(s.store.Read(ctx), actor.Name)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(made, func(t Token) bool {
		auditsThere := func(m Member) bool { return m.Project == t.Project && m.Actor().Can(policy.Audit) }
		maySee := actor.Kind == policy.Local || slices.ContainsFunc(memberships, auditsThere)
		return !maySee || t.Expired(s.store.Now())
	}), nil
}
