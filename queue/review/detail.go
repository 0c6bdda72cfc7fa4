package review

import (
	"context"
	"encoding/json"
	"time"

	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/store"
)

// MaxWait is the longest that one call waits for a decision. Callers wait longer by calling again.
const MaxWait = 5 * time.Minute

// Detail is a review with its content.
type Detail struct {
	Review
	Content   Content
	AskedArgs json.RawMessage // These are the arguments that the agent sent, if a person has changed them.
	Answer    Values          // It is nil unless the review is a question that was answered.
	Erased    bool
}

// WithContent reads the review's content.
func (r Review) WithContent(reader store.Reader) (Detail, error) {
	content, found, err := readContent(reader, r, r.Body)
	if err != nil {
		return Detail{}, err
	}
	detail := Detail{Review: r, Content: content, Erased: !found}
	detail.Answer, err = readAnswer(reader, r)
	if err != nil {
		return Detail{}, err
	}
	if !r.Edited() {
		return detail, nil
	}
	asked, _, err := readContent(reader, r, r.Asked.Body)
	if err != nil {
		return Detail{}, err
	}
	detail.AskedArgs = asked.Args
	return detail, nil
}

// ReadDetail reads a review by its ID, with its content.
func ReadDetail(r store.Reader, project, id string) (Detail, error) {
	review, err := FindCaughtUp(r, project, id)
	if err != nil {
		return Detail{}, err
	}
	return review.WithContent(r)
}

// Get returns a review as soon as it is no longer pending, or when wait is over.
func (s *Service) Get(ctx context.Context, actor policy.Actor, id string, wait time.Duration) (Detail, error) {
	var review Review
	isClosed := func(r store.Reader) (closed bool, err error) {
		review, err = FindCaughtUp(r, actor.Project, id)
		return review.State != Pending, err
	}
	if err := s.guard.Await(ctx, actor, policy.Read, id, min(wait, MaxWait), isClosed); err != nil {
		return Detail{}, err
	}
	return review.WithContent(s.guard.Store().Read(ctx))
}
