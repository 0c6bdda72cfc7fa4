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

// Comments returns the remarks among a review's latest events, oldest first.
func (s *Service) Comments(ctx context.Context, actor policy.Actor, id string) ([]Comment, error) {
	return policy.Query(ctx, s.guard, actor, policy.Read, func(r store.Reader) ([]Comment, error) {
		if _, err := Find(r, actor.Project, id); err != nil {
			return nil, err
		}
		events, err := latestEvents(r, actor.Project, id)
		if err != nil {
			return nil, err
		}
		var comments []Comment
		for _, e := range events {
			payload, _ := s.guard.Store().Schema().Decode(e) // An event that cannot be decoded is skipped.
			if commented, ok := payload.(Commented); ok {
				comments = append(comments, Comment{By: e.Actor, At: e.Time, Text: commented.Text})
			}
		}
		return comments, nil
	})
}

// latestEvents reads a review's last store.MaxLimit events, oldest first. Unlike store.History it goes on
// past store.PageBytes, because the list of comments has no cursor.
func latestEvents(r store.Reader, project, id string) ([]store.Event, error) {
	var events []store.Event
	search := store.Search{Subject: id, Limit: store.MaxLimit}
	for search.Limit > 0 {
		page, next, err := store.SearchLog(r, project, search)
		if err != nil {
			return nil, err
		}
		events = append(events, page...)
		if next == 0 {
			break
		}
		search.Before = next
		search.Limit -= len(page)
	}
	slices.Reverse(events)
	return events, nil
}
