package review

import (
	"cmp"
	"context"
	"errors"

	"github.com/sluice-console/sluice/internal/check"
	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/store"
)

// Erased records that a review's content is gone. The log keeps its digests, so the chain still holds.
type Erased struct {
	Reason string   `json:"reason"`
	Files  []string `json:"files,omitempty"` // No other review named these uploads, so they were erased too.
}

func (Erased) EventType() string  { return "review.erased" }
func (e Erased) Describe() string { return store.WithNote("erased the review's content", e.Reason) }

// registerErasure registers the event. Call it at start-up.
func registerErasure(schema *store.Schema) {
	store.Project(schema, func(w store.Writer, e store.Event, erased Erased) error {
		for _, id := range erased.Files {
			if err := w.Exec("DELETE FROM files WHERE project = ? AND id = ?", e.Stream, id); err != nil {
				return err
			}
		}
		return nil
	})
}

// Erase deletes every version of a review's content, and the files that only it names. An approval that could
// still lead to its action is cancelled, since nobody can see any more what it is for.
//
// eraseCopies erases what later slices have copied from the review, and may refuse. A repeat of Erase records
// nothing, but it does finish a purge of the database's files that had to wait.
func (s *Service) Erase(
	ctx context.Context, actor policy.Actor, id, reason string, eraseCopies func(*store.Tx, Review) error,
) (Detail, error) {
	const mostSearches = 20
	for range mostSearches {
		detail, err := s.searchAndErase(ctx, actor, id, reason, eraseCopies)
		if errors.Is(err, errSearchAgain) {
			continue
		}
		if err != nil {
			return Detail{}, err
		}
		return detail, s.guard.Store().Purge(ctx)
	}
	return Detail{}, errSearchAgain
}

func (s *Service) searchAndErase(
	ctx context.Context, actor policy.Actor, id, reason string, eraseCopies func(*store.Tx, Review) error,
) (Detail, error) {
	var files ownFiles
	if actor.Can(policy.Administer) { // The search is costly, and the command will refuse anyone else.
		if err := files.search(s.guard.Store().Read(ctx), actor.Project, id); err != nil {
			return Detail{}, err
		}
	}
	return s.change(ctx, actor, id, func(tx *store.Tx, actor policy.Actor, review Review) error {
		if err := policy.Require(tx, actor, policy.Administer, review.Origin); err != nil {
			return err
		}
		err := cmp.Or(check.Required("reason", reason), check.Text("reason", reason, check.MaxNote), review.CanErase())
		if err != nil {
			return err
		}
		_, found, err := readContent(tx, review, review.Body)
		if err != nil {
			return err
		}
		if !found {
			return nil // It was erased before.
		}
		if err := files.catchUp(tx, review.Project, id); err != nil {
			return err
		}
		if err := eraseCopies(tx, review); err != nil {
			return err
		}
		return erase(tx, review, Erased{Reason: reason, Files: files.ids})
	})
}

// CanErase says why the review's content must stay for now, or returns nil.
func (r Review) CanErase() error {
	if r.State == Pending && !r.Kind.FromAgent() {
		return problem.New(problem.Conflict, "still_needed",
			"a review of kind %s ends only with a decision, which needs its content; decide it first", r.Kind)
	}
	return nil
}

func erase(tx *store.Tx, review Review, erased Erased) error {
	if review.CanStillAct() {
		if err := tx.Append(review.ID, Withdrawn{"its content was erased"}); err != nil {
			return err
		}
	}
	return eraseBodies(tx, review.ID, erased)
}

func eraseBodies(tx *store.Tx, id string, erased Erased) error {
	for _, owner := range append([]string{id}, erased.Files...) {
		if err := tx.EraseBodies(owner); err != nil {
			return err
		}
	}
	return tx.Append(id, erased)
}
