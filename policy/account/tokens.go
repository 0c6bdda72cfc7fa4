package account

import (
	"cmp"
	"context"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/sluice-console/sluice/internal/check"
	"github.com/sluice-console/sluice/internal/ids"
	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/store"
)

// tokenPrefix lets people and secret scanners recognise a token.
const tokenPrefix = "sluice_"

// Token is a credential for the API, in one project.
type Token struct {
	TokenCreated
	CreatedBy string    `json:"created_by"`
	CreatedAt time.Time `json:"created_at"`
	// Owner is the person whom an agent works for. OwnerLeft, which only lists fill in, is like MakerLeft.
	Owner     string `json:"owner,omitempty"`
	OwnerLeft bool   `json:"owner_left,omitempty"`
	// LastUsedAt is zero if no use is on record. Only lists fill in this field and the next.
	LastUsedAt time.Time `json:"last_used_at,omitzero"`
	// MakerLeft is true of a machine's token whose creator is disabled, or no longer in the project.
	MakerLeft bool `json:"maker_left,omitempty"`
	revoked   bool
}

// FullName tells a token from others of the same name: it is dana:laptop for a personal token, and else the name.
func (t TokenCreated) FullName() string {
	if t.Person == "" {
		return t.Name
	}
	return t.Person + ":" + t.Name
}

// NewToken describes a token: a machine's, with Role, or a personal one, with Person.
type NewToken struct {
	Name     string
	Role     policy.Role
	Person   string
	Owner    string // only for an agent, and optional
	Allow    []string
	Lifetime time.Duration // zero for no expiry
}

const selectTokens = `SELECT id, project, name, kind, person, allow,
	created_by, created_at, tokens.expires_at, revoked_at <> 0, owned_by FROM tokens `

func scanToken(row store.Row) (t Token, err error) {
	err = row.Scan(&t.ID, &t.Project, &t.Name, &t.Kind, &t.Person, store.JSON(&t.Allow),
		&t.CreatedBy, &t.CreatedAt, &t.ExpiresAt, &t.revoked, &t.Owner)
	return t, err
}

// Expired reports whether the token's lifetime is over.
func (t Token) Expired(now time.Time) bool { return !t.ExpiresAt.IsZero() && !now.Before(t.ExpiresAt) }

func (t Token) usable(now time.Time) error {
	switch {
	case t.ID == "" || t.revoked:
		return unauthenticated("the token is not known, or has been revoked")
	case t.Expired(now):
		return unauthenticated("the token %s expired at %s; create a new one", t.Name, t.ExpiresAt.Format(time.RFC3339))
	default:
		return nil
	}
}

// Authenticate finds who presents a token.
func (s *Service) Authenticate(ctx context.Context, presented string) (policy.Actor, error) {
	digest := digestOf(strings.TrimPrefix(presented, tokenPrefix))
	token, err := store.Shared(ctx, s.store, "token/"+digest, func(r store.Reader) (Token, error) {
		const query = selectTokens + "JOIN secrets ON owner = id WHERE digest = ? AND purpose = ?"
		token, _, err := store.One(r, scanToken, query, digest, forToken)
		return token, err
	})
	if err != nil {
		return policy.Actor{}, err
	}
	if err := token.usable(s.store.Now()); err != nil {
		return policy.Actor{}, err
	}
	s.uses.note(token.ID, s.store.Now())
	actor := policy.Actor{
		Kind:    token.Kind,
		Name:    cmp.Or(token.Person, token.Name),
		Project: token.Project,
		Allow:   token.Allow,
		TokenID: token.ID,
	}
	if actor.IsPerson() {
		return withRoles(s.store.Read(ctx), actor, s.store.Now())
	}
	actor.Roles = []policy.Role{policy.Role(token.Kind)}
	return actor, nil
}

// CreateToken returns the token, which is never shown again. Only an admin can create a machine's token.
// In the console a personal token is only ever one's own, or an admin could vote twice.
func (s *Service) CreateToken(ctx context.Context, actor policy.Actor, request NewToken) (token string, err error) {
	request.Person = FoldName(request.Person)
	request.Owner = FoldName(request.Owner)
	err = s.do(ctx, actor, permissionOver(actor, request.Person), func(tx *store.Tx, actor policy.Actor) error {
		if err := request.validate(); err != nil {
			return err
		}
		if err := request.checkHolder(tx, actor); err != nil {
			return err
		}
		if err := request.checkOwner(tx, actor.Project); err != nil {
			return err
		}
		namesakes, err := findTokens(tx, actor.Project, request.Name)
		if err != nil {
			return err
		}
		if slices.ContainsFunc(namesakes, request.clashesWith) {
			return problem.New(problem.Conflict, "name_taken",
				"a token named %s exists; revoke it or choose another name", request.Name).At("name")
		}
		created := TokenCreated{
			ID:      ids.New(),
			Project: actor.Project,
			Name:    request.Name,
			Kind:    cmp.Or(policy.ActorKind(request.Role), policy.Person),
			Person:  request.Person,
			Allow:   request.Allow,
		}
		if request.Lifetime > 0 {
			created.ExpiresAt = tx.Now().Add(request.Lifetime)
		}
		secret, err := issueSecret(tx, forToken, created.ID, 0)
		if err != nil {
			return err
		}
		token = tokenPrefix + secret
		return recordToken(tx, created, request.Owner)
	})
	if err != nil {
		return "", err
	}
	return token, nil
}

// permissionOver is what it takes to manage a token that belongs to person, or to no person.
func permissionOver(actor policy.Actor, person string) policy.Permission {
	if actor.IsPerson() && person == actor.Name {
		return policy.View
	}
	return policy.Administer
}

func (n NewToken) validate() error {
	switch {
	case (n.Role == "") == (n.Person == ""):
		return problem.Field("role", "or a person is required, and not both")
	case len(n.Allow) > 0 && n.Role != policy.Agent:
		return problem.Field("allow", "applies only to agent tokens")
	}
	for _, pattern := range n.Allow {
		if _, err := path.Match(pattern, ""); err != nil || check.Key("allow", pattern) != nil {
			return problem.Field("allow", "must be action names with * for any part, such as render.*, not %.40q", pattern)
		}
	}
	if n.Role != "" {
		return cmp.Or(check.Name("name", n.Name), check.OneOf("role", n.Role, policy.MachineRoles...))
	}
	return check.Name("name", n.Name)
}

// clashesWith reports whether a token of the same name stands in the way. Only two people's tokens may share a name,
// so that a name alone always finds a machine's token.
func (n NewToken) clashesWith(namesake Token) bool {
	return n.Person == "" || namesake.Person == "" || n.Person == namesake.Person
}

func (n NewToken) checkHolder(r store.Reader, actor policy.Actor) error {
	if n.Person == "" {
		return nil
	}
	if actor.IsPerson() && n.Person != actor.Name {
		return problem.New(problem.Forbidden, "forbidden", "only %s can create a personal token for %s", n.Person, n.Person)
	}
	_, found, err := findMember(r, actor.Project, n.Person)
	if err != nil {
		return err
	}
	if !found {
		return problem.Missing("person", n.Person)
	}
	return nil
}

// RevokeToken ends a token at once. If the actor may manage several of that name, it takes the token's FullName.
func (s *Service) RevokeToken(ctx context.Context, actor policy.Actor, name string) error {
	return s.do(ctx, actor, policy.View, func(tx *store.Tx, actor policy.Actor) error {
		tokens, err := findTokens(tx, actor.Project, name)
		if err != nil {
			return err
		}
		tokens = manageable(actor, tokens)
		if len(tokens) == 0 {
			// The permission is checked first, so that only an admin learns which names exist.
			if err := actor.Need(policy.Administer); err != nil {
				return err
			}
			return problem.Missing("token", name)
		}
		token := tokens[0]
		if len(tokens) > 1 {
			return problem.New(problem.Conflict, "ambiguous_name",
				"%d people have a token named %s; say whose, as in %s", len(tokens), name, token.FullName())
		}
		const replaced = "the token that you saw is revoked already, and %s has made a new one named %s"
		if err := tx.RequireSeen(token.ID, replaced, policy.NameOf(token.CreatedBy), token.Name); err != nil {
			return err
		}
		return revoke(tx, token)
	})
}

func revoke(tx *store.Tx, token Token) error {
	if err := tx.Exec("DELETE FROM secrets WHERE owner = ? AND purpose = ?", token.ID, forToken); err != nil {
		return err
	}
	return tx.Append(token.Project, TokenRevoked{token.ID, token.Name})
}

func revokeTokensOf(tx *store.Tx, member Member) error {
	return revokeWhere(tx, "WHERE project = ? AND person = ? AND revoked_at = 0", member.Project, member.Name)
}

// revokeWhere revokes the tokens that a WHERE clause selects.
func revokeWhere(tx *store.Tx, where string, args ...any) error {
	tokens, err := store.All(tx, scanToken, selectTokens+where, args...)
	if err != nil {
		return err
	}
	for _, token := range tokens {
		if err := revoke(tx, token); err != nil {
			return err
		}
	}
	return nil
}

type tokenKey string

// tokenByID reads a token, or the zero Token if there is none. The answer is kept by store.Recall.
// On PostgreSQL a revocation can commit while a project's batch runs, and that batch will not see it.
// This affects only requests that were authenticated before the revocation was answered.
func tokenByID(r store.Reader, id string) (Token, error) {
	return store.Recall(r, tokenKey(id), func() (Token, error) {
		token, _, err := store.One(r, scanToken, selectTokens+"WHERE id = ?", id)
		return token, err
	})
}

// findTokens reads the unrevoked tokens that have a name, or a FullName.
func findTokens(r store.Reader, project, name string) ([]Token, error) {
	const named = selectTokens + "WHERE project = ? AND name = ? AND revoked_at = 0 "
	if person, short, isFull := strings.Cut(name, ":"); isFull {
		return store.All(r, scanToken, named+"AND person = ?", project, short, FoldName(person))
	}
	return store.All(r, scanToken, named+"ORDER BY person", project, name)
}

// CanHaveActed reports whether a name is that of a member of the project, of a machine's token there, or of the
// holder of a personal one. Revoked tokens count too.
func CanHaveActed(r store.Reader, project, name string) (bool, error) {
	_, isMember, err := findMember(r, project, name)
	if err != nil || isMember {
		return isMember, err
	}
	const query = selectTokens + "WHERE project = ? AND (person = ? OR (person = '' AND name = ?)) LIMIT 1"
	_, found, err := store.One(r, scanToken, query, project, name, name)
	return found, err
}

// RevokePersonalTokens ends the actor's own tokens in every project.
func (s *Service) RevokePersonalTokens(ctx context.Context, actor policy.Actor) error {
	return s.do(ctx, actor, policy.View, func(tx *store.Tx, actor policy.Actor) error {
		return revokeEveryTokenOf(tx, actor.Name)
	})
}

func revokeEveryTokenOf(tx *store.Tx, name string) error {
	memberships, err := membershipsOf(tx, name)
	if err != nil {
		return err
	}
	for _, member := range memberships {
		if err := revokeTokensOf(tx, member); err != nil {
			return err
		}
	}
	return nil
}
