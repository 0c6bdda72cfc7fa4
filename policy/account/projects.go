package account

import (
	"context"
	"regexp"
	"slices"

	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/store"
)

// DefaultProject always exists.
const DefaultProject = "default"

var projectName = regexp.MustCompile(`^[a-z0-9][a-z0-9_-]{0,39}$`)

// AddProject lets an admin of any project start another, and makes them its admin.
func (s *Service) AddProject(ctx context.Context, actor policy.Actor, name string) error {
	return s.do(ctx, actor, policy.Administer, func(tx *store.Tx, actor policy.Actor) error {
		if !projectName.MatchString(name) {
			return problem.Field("name", "must be 1 to 40 lower-case letters, digits, - or _, starting with a letter or digit")
		}
		existing, err := Projects(tx)
		if err != nil {
			return err
		}
		if slices.Contains(existing, name) {
			return problem.New(problem.Conflict, "name_taken", "project %s already exists", name).At("name")
		}
		if err := tx.Append(name, ProjectAdded{name}); err != nil {
			return err
		}
		if !actor.IsPerson() {
			return nil
		}
		return tx.Append(name, RolesSet{Project: name, Person: actor.Name, Roles: []policy.Role{policy.Admin}})
	})
}

// Projects lists every project, the default first.
func Projects(r store.Reader) ([]string, error) {
	added, err := store.All(r, store.Column[string], "SELECT name FROM projects ORDER BY name")
	return append([]string{DefaultProject}, added...), err
}

func requireProject(r store.Reader, name string) error {
	projects, err := Projects(r)
	if err != nil {
		return err
	}
	if !slices.Contains(projects, name) {
		return problem.New(problem.NotFound, "not_found",
			"there is no project %q; add it with: sluice project add NAME", name)
	}
	return nil
}
