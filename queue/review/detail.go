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
	AskedArgs json.RawMessage // what the agent sent, if a person has changed it
	Erased    bool
}

// WithContent reads the review's content.
func (r Review) WithContent(reader store.Reader) (Detail, error) {
	content, found, err := readContent(reader, r, r.Body)
	detail := Detail{Review: r, Content: content, Erased: !found}
	if err == nil && r.Edited() {
		content, _, err = readContent(reader, r, r.Asked.Body)
		detail.AskedArgs = content.Args
	}
	return detail, err
}

// ReadDetail reads a review by its ID, with its content.
func ReadDetail(r store.Reader, project, id string) (Detail, error) {
	review, err := Find(r, project, id)
	if err != nil {
		return Detail{}, err
	}
	return review.WithContent(r)
}

// Get returns a review as soon as it is no longer pending, or when wait is over.
func (s *Service) Get(ctx context.Context, actor policy.Actor, id string, wait time.Duration) (detail Detail, err error) {
	var review Review
	err = s.guard.Await(ctx, actor, policy.Read, id, min(wait, MaxWait), func(r store.Reader) (bool, error) {
		review, err = Find(r, actor.Project, id)
		return review.State != Pending, err
	})
	if err != nil {
		return Detail{}, err
	}
	return review.WithContent(s.guard.Store().Read(ctx))
}

// Standing is what one person can do about a review, and why they cannot do more.
type Standing struct {
	Options []Option // those that this person may choose now
	Limit   error    // why some or all are missing, or nil
}

// Standing tells a page which choices to offer. The command checks them all again.
func (s *Service) Standing(ctx context.Context, actor policy.Actor, review Review) (Standing, error) {
	kind, err := s.kindOf(review)
	if err != nil || review.State != Pending {
		return Standing{}, err
	}
	if limit := actor.Need(kind.Permission()); limit != nil {
		return Standing{Limit: limit}, nil //nolint:nilerr // the refusal is the answer
	}
	st := s.guard.Store()
	options, err := kind.Options(st.Read(ctx), review, st.Now())
	standing := Standing{Limit: review.MayGrant(actor)}
	for _, option := range options {
		if standing.Limit == nil || !option.Grants {
			standing.Options = append(standing.Options, option)
		}
	}
	return standing, err
}

// KindsFor lists the kinds of review that the actor can decide.
func (s *Service) KindsFor(actor policy.Actor) (kinds []KindName) {
	for _, name := range KindNames {
		if kind, ok := s.kinds[name]; ok && actor.Can(kind.Permission()) {
			kinds = append(kinds, name)
		}
	}
	return kinds
}
