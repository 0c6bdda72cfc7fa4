package review

import (
	"context"
	"reflect"
	"slices"

	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/store"
)

// previewSize is how many of the latest approvals a new policy is tried on.
const previewSize = 200

// Preview is what a new policy would have done to recent reviews.
type Preview struct {
	Tried   int
	Changes []Reruling
}

// Reruling is one review that two policies treat differently.
type Reruling struct {
	Review        Review
	Before, After policy.Ruling
}

// Preview runs a candidate policy and the one in force over the latest approvals. It changes nothing.
func (s *Service) Preview(ctx context.Context, actor policy.Actor, candidate *policy.Policy) (Preview, error) {
	return policy.Query(ctx, s.guard, actor, policy.Administer, func(r store.Reader) (Preview, error) {
		current, err := s.policies.Current(r, actor.Project)
		if err != nil {
			return Preview{}, err
		}
		// Appending '' hides the kind from the planner, which keeps it on the index by ID.
		recent, err := selectReviews(r, actor.Project, "kind || '' = 'approval' ORDER BY id DESC LIMIT ?", previewSize)
		if err != nil {
			return Preview{}, err
		}
		var preview Preview
		for _, review := range recent {
			content, found, err := readContent(r, review, review.Body)
			if err != nil {
				return Preview{}, err
			}
			if !found {
				continue
			}
			preview.Tried++
			facts := review.factsAsStated(content)
			before, after := current.Evaluate(facts), candidate.Evaluate(facts)
			if !sameRuling(before, after) {
				preview.Changes = append(preview.Changes, Reruling{Review: review, Before: before, After: after})
			}
		}
		return preview, nil
	})
}

func sameRuling(a, b policy.Ruling) bool {
	sameTerms := reflect.DeepEqual(a.Terms.Cost, b.Terms.Cost) &&
		a.Terms.Budget == b.Terms.Budget &&
		a.Terms.MaxAttempts == b.Terms.MaxAttempts &&
		(a.Terms.Refusal == nil) == (b.Terms.Refusal == nil)
	sameLimits := slices.EqualFunc(a.Limits, b.Limits, func(a, b policy.Limit) bool { return reflect.DeepEqual(a, b) })
	return sameTerms && sameLimits && sameEffects(a.Effects, b.Effects) && sameRoute(a.Route, b.Route)
}

func sameEffects(a, b policy.Effects) bool {
	sameRoles := slices.Equal(a.Roles, b.Roles)
	a.Roles, b.Roles = nil, nil
	return sameRoles && reflect.DeepEqual(a, b)
}

// sameRoute ignores which rule named the team.
func sameRoute(a, b policy.Assignment) bool {
	sameTeam := a.Team == b.Team && a.Private == b.Private
	return sameTeam && a.Timeout == b.Timeout && a.OnDeadline == b.OnDeadline && slices.Equal(a.Steps, b.Steps)
}
