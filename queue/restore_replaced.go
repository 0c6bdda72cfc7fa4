package queue

import (
	"context"

	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/policy/account"
	"github.com/sluice-console/sluice/queue/gate"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/store"
)

// ForgottenAction went through the gate after a backup was made, so that a restore knows nothing of that attempt.
type ForgottenAction struct {
	gate.Ref
	State gate.State `json:"state"`
}

func forgottenActions(restored, replaced store.Reader, project string) ([]ForgottenAction, error) {
	forgotten := []ForgottenAction{}
	err := replaced.Each(func(row store.Row) error {
		later, err := store.Record[gate.Action](row)
		if err != nil {
			return err
		}
		earlier, _, err := gate.FindByKey(restored, project, later.Key)
		if err != nil {
			return err
		}
		if len(later.Attempts) > len(earlier.Attempts) {
			forgotten = append(forgotten, ForgottenAction{later.Ref, later.State()})
		}
		return nil
	}, "SELECT record FROM actions WHERE project = ? ORDER BY seq", project)
	return forgotten, err
}

// repeatKeyRevocations revokes again each signing key that the replaced data shows as revoked.
func (q *Queue) repeatKeyRevocations(ctx context.Context, replaced store.Reader, done *Restoration) error {
	projects, err := account.Projects(q.Store.Read(ctx))
	if err != nil {
		return err
	}
	for _, project := range projects {
		names, err := q.Experiments.RepeatRevocations(ctx, project, replaced)
		if err != nil {
			return err
		}
		for _, name := range names {
			done.Repeated = append(done.Repeated, "revoked the signing key "+name+" of project "+project)
		}
	}
	return nil
}

// repeatErasures erases again what the replaced data shows was erased after the backup.
func (q *Queue) repeatErasures(ctx context.Context, replaced store.Reader, done *Restoration) error {
	projects, err := account.Projects(q.Store.Read(ctx))
	if err != nil {
		return err
	}
	for _, project := range projects {
		for e, err := range store.ScanLog(replaced, project, store.Search{TypePrefix: review.Erased{}.EventType()}) {
			if err != nil {
				return err
			}
			if err := q.repeatErasure(ctx, project, e.Subject, done); err != nil {
				return err
			}
		}
		if err := q.repeatActionErasures(ctx, replaced, project); err != nil {
			return err
		}
	}
	return nil
}

const erasedAfterBackup = "it was erased after the backup that was restored"

// repeatActionErasures erases again the actions' content that reviews.keep_content took after the backup. It leaves an
// action that is not settled in the backup. Its review is then among those that are still to erase.
func (q *Queue) repeatActionErasures(ctx context.Context, replaced store.Reader, project string) error {
	for e, err := range store.ScanLog(replaced, project, store.Search{TypePrefix: gate.Erased{}.EventType()}) {
		if err != nil {
			return err
		}
		left, err := store.OwnersWithBodies(q.Store.Read(ctx), project, e.Subject)
		if err != nil {
			return err
		}
		if !left[e.Subject] {
			continue
		}
		err = q.Guard.Do(ctx, policy.LocalActor(project), policy.Administer, func(tx *store.Tx, _ policy.Actor) error {
			action, err := gate.Find(tx, project, e.Subject)
			if err != nil {
				return err
			}
			needed, err := action.NeedsContent(tx)
			if err != nil {
				return err
			}
			if needed {
				return nil
			}
			return gate.EraseContent(tx, action, erasedAfterBackup)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (q *Queue) repeatErasure(ctx context.Context, project, id string, done *Restoration) error {
	detail, err := review.ReadDetail(q.Store.Read(ctx), project, id)
	switch {
	case problem.Is(err, problem.NotFound): // It was submitted after the backup.
		return nil
	case err != nil:
		return err
	case detail.Erased:
		return nil
	}
	_, err = q.Erase(ctx, policy.LocalActor(project), id, erasedAfterBackup)
	switch {
	case problem.Is(err, problem.Conflict):
		done.StillToErase = append(done.StillToErase, id)
	case err != nil:
		return err
	default:
		done.Repeated = append(done.Repeated, "erased review "+id)
	}
	return nil
}
