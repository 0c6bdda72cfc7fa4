package review

import (
	"slices"
	"strings"

	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/store"
)

// Privacy says who may see the review. It is zero for a public one.
func (r Review) Privacy() policy.Privacy {
	if !r.Private {
		return policy.Privacy{}
	}
	askers := r.SharedWith
	// An outcome is asked about by whichever command finds the lease ended, and that may be any agent's.
	if r.Kind != Outcome {
		askers = append(slices.Clone(askers), r.SubmittedBy)
	}
	return policy.Privacy{Teams: r.Audience, Askers: askers}
}

// SeenBy implements store.Restricted. Any operator may settle an unknown outcome, so they all see its review while it
// is pending. Afterwards only the one who decided it does.
func (r Review) SeenBy() store.Audience {
	audience := r.Privacy().Audience()
	if len(audience) == 0 || r.Kind != Outcome {
		return audience
	}
	if r.State == Pending {
		return append(audience, policy.Operators)
	}
	for _, vote := range r.Votes {
		audience = append(audience, policy.Actor{Kind: policy.Person, Name: vote.By}.String())
	}
	return audience
}

// FindVisible is FindCurrent for a review that a caller names. One that they may not see is not found.
func FindVisible(tx *store.Tx, actor policy.Actor, id string) (Review, error) {
	review, err := FindCurrent(tx, id)
	if err != nil {
		return Review{}, err
	}
	return review.ifSeenBy(actor)
}

// FindNamed is FindVisible for a command that acts on the review, which must first follow the policy: see Reroute.
func (s *Service) FindNamed(tx *store.Tx, actor policy.Actor, id string) (Review, error) {
	review, err := s.Reroute(tx, id)
	if err != nil {
		return Review{}, err
	}
	return review.ifSeenBy(actor)
}

func (r Review) ifSeenBy(actor policy.Actor) (Review, error) {
	if !actor.Sees(r.SeenBy()) {
		return Review{}, problem.Missing("review", r.ID)
	}
	return r, nil
}

// MadePrivate records that a review is as private as the work that it asks about. A review that belongs to a private
// team needs no such event: see Routed.
type MadePrivate struct {
	policy.Privacy
}

func (MadePrivate) EventType() string { return "review.made_private" }

func (e MadePrivate) Describe() string {
	return "made the review private to " + strings.Join(e.Teams, ", ")
}

func (e MadePrivate) apply(r *Review, _ store.Event) {
	both := e.With(policy.Privacy{Teams: r.Audience, Askers: r.SharedWith})
	r.Private = true
	r.Audience = both.Teams
	r.SharedWith = both.Askers
}

// MakePrivate hides a review that another slice has asked. It does nothing if privacy is zero.
func MakePrivate(tx *store.Tx, id string, privacy policy.Privacy) error {
	if privacy.IsZero() {
		return nil
	}
	return tx.AppendAs(store.SystemActor, id, MadePrivate{privacy})
}

func registerPrivacy(schema *store.Schema) {
	projectChange[MadePrivate](schema)
	registerFilePrivacy(schema)
}

// restrict keeps the audience of a review's events and files in step with its own.
func restrict(w store.Writer, before, after Review) error {
	if slices.Equal(before.SeenBy(), after.SeenBy()) {
		return nil
	}
	return store.Restrict(w, after.Project, after.ID, after.SeenBy())
}
