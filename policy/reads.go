package policy

import (
	"context"

	"github.com/sluice-console/sluice/store"
)

// InForce returns the policy of the actor's project, for code that needs its settings in order to show the
// project's work. Agents may read that work but not the policy itself, so do not send them the whole document.
func (p *Policies) InForce(ctx context.Context, actor Actor) (InForce, error) {
	return Query(ctx, p.guard, actor, Read, func(r store.Reader) (InForce, error) {
		return p.Current(r, actor.Project)
	})
}
