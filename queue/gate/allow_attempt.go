package gate

import (
	"context"

	"github.com/sluice-console/sluice/internal/check"
	"github.com/sluice-console/sluice/policy"
)

// AllowAttempt lets a key that has failed all its attempts be tried once more. A repeat changes nothing.
func (s *Service) AllowAttempt(ctx context.Context, actor policy.Actor, id, note string) (Detail, error) {
	return s.updateAction(ctx, actor, policy.Operate, id, func(c command, _ policy.Actor, a Action) error {
		if err := check.Text("note", note, check.MaxNote); err != nil {
			return err
		}
		if a.State() != Failed {
			const format = "%s is %s, and only a failed action can be given another attempt"
			return refuse(conflict("not_failed", format, a.Label(), a.State()))
		}
		if a.AttemptsLeft() {
			return nil
		}
		if err := c.RequireSeen(a.Seen(), "%s has failed again since you read this page", a.Label()); err != nil {
			return refuse(err)
		}
		return c.Append(id, AttemptAllowed{Ref: a.Ref, Note: note})
	})
}

// Seen stands for the attempts that a page showed, for AllowAttempt. See store.WithSeen.
func (a Action) Seen() string { return a.Last().AttemptID }
