package review

import (
	"cmp"
	"context"
	"slices"

	"github.com/sluice-console/sluice/policy"
)

// Standing is what one person can do about a review, and why they cannot do more.
type Standing struct {
	Options     []Option // This person may choose these now.
	Limit       error    // It says why some or all options are missing. It is nil if nothing limits this person.
	CanEscalate bool     // This person may take the next step now.
}

// Standing tells a page which choices to offer. Decide checks them all again.
func (s *Service) Standing(ctx context.Context, actor policy.Actor, review Review) (Standing, error) {
	kind, err := s.kindOf(review)
	if err != nil {
		return Standing{}, err
	}
	if review.State != Pending {
		return Standing{}, nil
	}
	if limit := cmp.Or(actor.Need(kind.Permission()), review.RequireTeam(actor)); limit != nil {
		return Standing{Limit: limit}, nil //nolint:nilerr // The refusal is part of the answer.
	}
	st := s.guard.Store()
	options, err := kind.Options(st.Read(ctx), review, st.Now())
	if err != nil {
		return Standing{}, err
	}
	standing := Standing{Limit: review.MayGrant(actor)}
	standing.CanEscalate = len(review.Steps) > 0 && review.mayEscalate(actor) == nil
	if slices.ContainsFunc(options, func(o Option) bool { return o.OpenToAsker }) {
		standing.Limit = nil
	}
	for _, option := range options {
		if standing.Limit == nil || !option.Grants {
			standing.Options = append(standing.Options, option)
		}
	}
	return standing, nil
}

// KindsFor lists the kinds of review that the actor can decide.
func (s *Service) KindsFor(actor policy.Actor) []KindName {
	var names []KindName
	for _, name := range KindNames {
		if kind, ok := s.kinds[name]; ok && actor.Can(kind.Permission()) {
			names = append(names, name)
		}
	}
	return names
}
