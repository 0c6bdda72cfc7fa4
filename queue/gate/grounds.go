package gate

import (
	"context"

	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/store"
)

// Grounds is what the log shows of the policy under which an action passed the gate.
// The log does not list the rules that matched, and today's policy may have other rules, so Grounds names none of them.
type Grounds struct {
	// FirstVersion and LastVersion are the versions of the policy at the first attempt and at the latest.
	FirstVersion, LastVersion int
	// CountedBy names the rules whose up_to counted the action, because it came with no approval.
	CountedBy []string
}

// Grounds reads the grounds of an action that the actor has read.
func (s *Service) Grounds(ctx context.Context, actor policy.Actor, a Action) (Grounds, error) {
	return policy.Query(ctx, s.guard, actor, policy.Read, func(r store.Reader) (g Grounds, err error) {
		if g.FirstVersion, err = versionAtAttempt(r, actor.Project, a.ActionID, 0); err != nil {
			return Grounds{}, err
		}
		if g.LastVersion, err = versionAtAttempt(r, actor.Project, a.ActionID, len(a.Attempts)-1); err != nil {
			return Grounds{}, err
		}
		const query = "SELECT data FROM events WHERE stream = ? AND subject = ? AND type = ? ORDER BY seq"
		g.CountedBy, err = store.All(r, scanCountingRule, query, actor.Project, a.ActionID, Counted{}.EventType())
		return g, err
	})
}

// versionAtAttempt is the version of the policy under which the attempt with this index was granted.
func versionAtAttempt(r store.Reader, project, id string, index int) (int, error) {
	const query = "SELECT seq FROM events WHERE stream = ? AND subject = ? AND type = ? ORDER BY seq LIMIT 1 OFFSET ?"
	seq, err := store.Value[int64](r, query, project, id, Granted{}.EventType(), index)
	if err != nil {
		return 0, err
	}
	return policy.VersionAt(r, project, seq)
}

func scanCountingRule(row store.Row) (string, error) {
	var counted Counted
	err := row.Scan(store.JSON(&counted))
	return counted.Rule, err
}
