package queue

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/sluice-console/sluice/internal/duration"
	"github.com/sluice-console/sluice/policy/account"
	"github.com/sluice-console/sluice/queue/gate"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/store"
)

const (
	// retentionEvery is the least rest between two passes. They are no sweeps, because looking for shared uploads and
	// purging the database's files cost as much for one review as for hundreds.
	retentionEvery = time.Minute
	// retentionRest times the length of a pass is the least rest after it, which bounds its share of the server.
	retentionRest = 20
	// retentionRestart is how often the walk starts again at the oldest review, since a late finding can add content
	// to an action that it has passed.
	retentionRestart = 24 * time.Hour
	retentionPage    = 500
)

// retention erases what is older than a policy's reviews.keep_content. It walks the closed reviews from the oldest on.
// Each command decides for itself, so any number of processes may run it, and what it remembers is safe to lose.
type retention struct {
	q *Queue

	mu sync.Mutex
	// doneUpTo has, for each project, the MovedSeq up to which no closed review has content left.
	doneUpTo  map[string]int64
	startedAt time.Time
	// mustPurge is set from an erasure until the database's files have been purged.
	mustPurge bool
}

func (k *retention) run(ctx context.Context) {
	ctx = store.WithCaller(ctx, "retention")
	for {
		started := time.Now()
		if err := k.q.EraseOldContent(ctx); err != nil && ctx.Err() == nil {
			k.q.Store.Logger().Warn("could not erase old content, and will try again", "error", err)
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(max(retentionEvery, retentionRest*time.Since(started))):
		}
	}
}

// EraseOldContent applies reviews.keep_content once in every project, as Run does about once a minute.
// A project that fails does not stop the others.
func (q *Queue) EraseOldContent(ctx context.Context) error {
	k := q.retention
	k.mu.Lock()
	defer k.mu.Unlock()
	if now := q.Store.Now(); now.Sub(k.startedAt).Abs() >= retentionRestart {
		k.doneUpTo = map[string]int64{}
		k.startedAt = now
	}
	projects, err := account.Projects(q.Store.Read(ctx))
	if err != nil {
		return err
	}
	var failures error
	for _, project := range projects {
		failures = errors.Join(failures, k.walk(ctx, project))
	}
	if !k.mustPurge {
		return failures
	}
	err = q.Store.Purge(ctx)
	k.mustPurge = err != nil
	return errors.Join(failures, err)
}

func (k *retention) walk(ctx context.Context, project string) error {
	r := k.q.Store.Read(ctx)
	rules, err := k.q.Policies.Current(r, project)
	if err != nil {
		return err
	}
	if rules.Reviews.KeepContent == nil {
		return nil
	}
	keep := rules.Reviews.KeepContent.Std()
	now := k.q.Store.Now()
	before, err := store.FirstSeqAt(r, project, now.Add(-keep))
	if err != nil {
		return err
	}
	allDone := true
	for after := k.doneUpTo[project]; ; {
		page, err := review.ClosedBetween(r, project, after, before, retentionPage)
		if err != nil {
			return err
		}
		if len(page) == 0 {
			return nil
		}
		due, someStay, err := dueForErasure(r, page, keep, now)
		if err != nil {
			return err
		}
		if err := k.erase(ctx, project, due, rules.Version); err != nil {
			return err
		}
		after = page[len(page)-1].MovedSeq
		allDone = allDone && !someStay
		if allDone {
			k.doneUpTo[project] = after
		}
	}
}

// dueForErasure picks the reviews that have content to erase now, their own or their action's.
// someStay reports whether others have content that must wait.
func dueForErasure(
	r store.Reader, page []review.Review, keep time.Duration, now time.Time,
) (due []string, someStay bool, err error) {
	var owners []string
	for _, closed := range page {
		owners = append(owners, closed.ID, closed.UsedBy)
	}
	left, err := store.OwnersWithBodies(r, page[0].Project, owners...)
	if err != nil {
		return nil, false, err
	}
	for _, closed := range page {
		if !left[closed.ID] && !left[closed.UsedBy] {
			continue
		}
		stays, err := contentStays(r, closed, keep, now)
		if err != nil {
			return nil, false, err
		}
		if stays {
			someStay = true
		} else {
			due = append(due, closed.ID)
		}
	}
	return due, someStay, nil
}

// contentStays keeps a review and its action together, until both have been at rest for as long as content is kept.
func contentStays(r store.Reader, closed review.Review, keep time.Duration, now time.Time) (bool, error) {
	if closed.NeedsContent(keep, now) {
		return true, nil
	}
	if closed.UsedBy == "" {
		return false, nil
	}
	action, err := gate.Find(r, closed.Project, closed.UsedBy)
	if err != nil {
		return false, err
	}
	if now.Before(action.UpdatedAt.Add(keep)) {
		return true, nil
	}
	return action.NeedsContent(r)
}

// erase takes the reviews in pieces. It stops if the policy is no longer the version by which they were picked.
func (k *retention) erase(ctx context.Context, project string, ids []string, policyVersion int) error {
	if len(ids) == 0 {
		return nil
	}
	group, err := review.NewErasureGroup(k.q.Store.Read(store.WithLongReads(ctx)), project, ids)
	if err != nil {
		return err
	}
	k.mustPurge = true
	for len(ids) > 0 {
		var rest []string
		piece := func(tx *store.Tx) error {
			rules, err := k.q.Policies.Current(tx, project)
			if err != nil {
				return err
			}
			if rules.Version != policyVersion {
				return errors.New("the policy changed meanwhile")
			}
			if err := group.CatchUp(tx); err != nil {
				return err
			}
			keep := *rules.Reviews.KeepContent
			rest, err = store.Piece(ids, func(id string) error { return eraseIfOld(tx, group, id, keep) })
			return err
		}
		if err := k.q.Store.DoAsSystem(ctx, project, piece); err != nil {
			return err
		}
		ids = rest
	}
	return nil
}

func eraseIfOld(tx *store.Tx, group *review.ErasureGroup, id string, keep duration.Duration) error {
	closed, err := review.FindCurrent(tx, id)
	if err != nil {
		return err
	}
	stays, err := contentStays(tx, closed, keep.Std(), tx.Now())
	if err != nil {
		return err
	}
	if stays { // It has been reopened, or its action has moved, since it was picked.
		return nil
	}
	reason := "the policy keeps content for " + keep.String()
	if err := group.Erase(tx, id, reason); err != nil {
		return err
	}
	if closed.UsedBy == "" {
		return nil
	}
	action, err := gate.Find(tx, tx.Stream(), closed.UsedBy)
	if err != nil {
		return err
	}
	return gate.EraseContent(tx, action, reason)
}
