package account

import (
	"slices"
	"time"

	"github.com/sluice-console/sluice/internal/check"
	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/store"
)

// TokenOwnerSet records the person whom an agent's token works for. It follows the token's TokenCreated.
// An owner hears of the token's reviews first, and has no more rights than before.
type TokenOwnerSet struct {
	ID    string `json:"id"`
	Name  string `json:"name"`
	Owner string `json:"owner"`
}

func (TokenOwnerSet) EventType() string { return "token.owner_set" }
func (e TokenOwnerSet) Describe() string {
	return "made " + e.Owner + " the owner of the token " + e.Name
}

func applyTokenOwner(w store.Writer, _ store.Event, set TokenOwnerSet) error {
	store.Forget(w, tokenKey(set.ID))
	return w.Exec("UPDATE tokens SET owned_by = ? WHERE id = ?", set.Owner, set.ID)
}

// checkOwner refuses an owner for anything but an agent, and one who is not an enabled member of the project.
func (n NewToken) checkOwner(r store.Reader, project string) error {
	if n.Owner == "" {
		return nil
	}
	if n.Role != policy.Agent {
		return problem.Field("owner", "applies only to agent tokens")
	}
	if err := check.Name("owner", n.Owner); err != nil {
		return err
	}
	member, found, err := findMember(r, project, n.Owner)
	switch {
	case err != nil:
		return err
	case !found:
		return problem.Field("owner", "must be a member of project %s, and %s is not", project, n.Owner)
	case member.Disabled:
		return problem.Field("owner", "cannot be %s, who is disabled", n.Owner)
	default:
		return nil
	}
}

// recordToken records a new token, and its owner if it has one.
func recordToken(tx *store.Tx, created TokenCreated, owner string) error {
	if err := tx.Append(created.Project, created); err != nil {
		return err
	}
	if owner == "" {
		return nil
	}
	return tx.Append(created.Project, TokenOwnerSet{ID: created.ID, Name: created.Name, Owner: owner})
}

// OwnerOf names the owner of the token that an actor presented, who may have left since. It is empty if there is none.
func OwnerOf(r store.Reader, actor policy.Actor) (string, error) {
	if !actor.IsMachine() || actor.TokenID == "" {
		return "", nil
	}
	token, err := tokenByID(r, actor.TokenID)
	return token.Owner, err
}

// EnabledMember reads a person of a project. found is false if they have left it or are disabled.
func EnabledMember(r store.Reader, project, name string) (member Member, found bool, err error) {
	member, found, err = findMember(r, project, name)
	return member, found && !member.Disabled, err
}

// AgentOwners lists, in order of name, the owners of the project's tokens that still work.
func AgentOwners(r store.Reader, project string, now time.Time) ([]string, error) {
	const query = selectTokens + "WHERE project = ? AND owned_by <> '' ORDER BY owned_by"
	tokens, err := store.All(r, scanToken, query, project)
	if err != nil {
		return nil, err
	}
	var owners []string
	for _, token := range tokens {
		if token.usable(now) == nil {
			owners = append(owners, token.Owner)
		}
	}
	return slices.Compact(owners), nil
}
