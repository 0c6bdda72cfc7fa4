package review

import (
	"cmp"
	"context"
	"time"

	"github.com/sluice-console/sluice/internal/check"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/store"
)

// Comment is a remark on a review.
type Comment struct {
	By   string    `json:"by" doc:"Kind and name, such as person:dana or agent:render."`
	At   time.Time `json:"at"`
	Text string    `json:"text"`
}

// Comment adds a remark to a review's history. If its author has claimed the review, it renews the claim.
func (s *Service) Comment(ctx context.Context, actor policy.Actor, id, text string) (Detail, error) {
	return s.change(ctx, actor, id, func(tx *store.Tx, actor policy.Actor, review Review) error {
		if err := requireSubmitter(tx, actor, review.Terms); err != nil {
			return err
		}
		if err := cmp.Or(check.Required("text", text), check.Text("text", text, check.MaxNote)); err != nil {
			return err
		}
		if err := tx.Append(id, Commented{text}); err != nil {
			return err
		}
		if actor.IsPerson() && review.ClaimedBy(tx.Now()) == actor.Name {
			return s.claim(tx, id)
		}
		return nil
	})
}

// Comments returns all of a review's remarks, oldest first.
func (s *Service) Comments(ctx context.Context, actor policy.Actor, id string) ([]Comment, error) {
	var all []Comment
	paging := store.Paging{Limit: store.MaxLimit}
	for {
		page, err := s.CommentPage(ctx, actor, id, paging)
		if err != nil {
			return nil, err
		}
		all = append(all, page.Items...)
		if page.Next == "" {
			return all, nil
		}
		paging.Cursor = page.Next
	}
}

// CommentPage returns a page of a review's remarks, oldest first.
func (s *Service) CommentPage(
	ctx context.Context, actor policy.Actor, id string, paging store.Paging,
) (store.Page[Comment], error) {
	return policy.Query(ctx, s.guard, actor, policy.Read, func(r store.Reader) (store.Page[Comment], error) {
		if _, err := Find(r, actor.Project, id); err != nil {
			return store.Page[Comment]{}, err
		}
		events, err := store.SubjectEvents(r, actor.Project, id, Commented{}.EventType(), paging)
		if err != nil {
			return store.Page[Comment]{}, err
		}
		page := store.Page[Comment]{Next: events.Next}
		for _, e := range events.Items {
			payload, _ := s.guard.Store().Schema().Decode(e) // An event that cannot be decoded is skipped.
			if commented, ok := payload.(Commented); ok {
				page.Items = append(page.Items, Comment{By: e.Actor, At: e.Time, Text: commented.Text})
			}
		}
		return page, nil
	})
}
