package review

import (
	"cmp"
	"context"
	"slices"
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

// Comments returns a page of a review's remarks. The first page has the latest, and Next leads to earlier ones.
// Within a page the oldest is first.
func (s *Service) Comments(
	ctx context.Context, actor policy.Actor, id string, paging store.Paging,
) (store.Page[Comment], error) {
	return policy.Query(ctx, s.guard, actor, policy.Read, func(r store.Reader) (store.Page[Comment], error) {
		if _, err := Find(r, actor.Project, id); err != nil {
			return store.Page[Comment]{}, err
		}
		return s.readComments(r, actor.Project, id, paging)
	})
}

func (s *Service) readComments(r store.Reader, project, id string, paging store.Paging) (store.Page[Comment], error) {
	var page store.Page[Comment]
	before, err := paging.CursorNumber()
	if err != nil {
		return page, err
	}
	search := store.Search{Subject: id, TypePrefix: Commented{}.EventType(), Before: before, Limit: paging.Size()}
	events, next, err := store.SearchLog(r, project, search)
	if err != nil {
		return page, err
	}
	for _, e := range slices.Backward(events) {
		payload, _ := s.guard.Store().Schema().Decode(e) // An event that cannot be decoded is skipped.
		if commented, ok := payload.(Commented); ok {
			page.Items = append(page.Items, Comment{By: e.Actor, At: e.Time, Text: commented.Text})
		}
	}
	if next > 0 {
		page.Next = store.NumberCursor(next)
	}
	return page, nil
}
