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
		var later gate.Action
		if err := row.Scan(store.JSON(&later)); err != nil {
			return err
		}
		earlier, _, err := gate.FindByKey(restored, project, later.Key)
		if len(later.Attempts) > len(earlier.Attempts) {
			forgotten = append(forgotten, ForgottenAction{later.Ref, later.State()})
		}
		return err
	}, "SELECT record FROM actions WHERE project = ? ORDER BY seq", project)
	return forgotten, err
}

// repeatKeyRevocations revokes again each signing key that the replaced data shows as revoked.
func (q *Queue) repeatKeyRevocations(ctx context.Context, replaced store.Reader, done *Restoration) error {
	projects, err := account.Projects(q.Store.Read(ctx))
	for i := 0; i < len(projects) && err == nil; i++ {
		var names []string
		names, err = q.Experiments.RepeatRevocations(ctx, projects[i], replaced)
		for _, name := range names {
			done.Repeated = append(done.Repeated, "revoked the signing key "+name+" of project "+projects[i])
		}
	}
	return err
}

// repeatErasures erases again what the replaced data shows was erased after the backup.
func (q *Queue) repeatErasures(ctx context.Context, replaced store.Reader, done *Restoration) error {
	projects, err := account.Projects(q.Store.Read(ctx))
	if err != nil {
		return err
	}
	for _, project := range projects {
		for e, err := range store.ScanLog(replaced, project, store.Search{TypePrefix: review.Erased{}.EventType()}) {
			if err == nil {
				err = q.repeatErasure(ctx, project, e.Subject, done)
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

func (q *Queue) repeatErasure(ctx context.Context, project, id string, done *Restoration) error {
	detail, err := review.ReadDetail(q.Store.Read(ctx), project, id)
	if problem.Is(err, problem.NotFound) || detail.Erased {
		return nil
	}
	switch _, err = q.Erase(ctx, policy.LocalActor(project), id, "it was erased after the backup that was restored"); {
	case problem.Is(err, problem.Conflict):
		done.StillToErase = append(done.StillToErase, id)
		return nil
	case err == nil:
		done.Repeated = append(done.Repeated, "erased review "+id)
	}
	return err
}
