package gate

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/store"
)

// IsPrivate reports whether the action is a private team's work.
func (a Action) IsPrivate() bool { return !a.Privacy.IsZero() }

// SeenBy implements store.Restricted. Operators see a private action while it is in doubt, since they must settle it.
func (a Action) SeenBy() store.Audience {
	audience := a.Privacy.Audience()
	if a.IsPrivate() && a.InDoubt() {
		return append(audience, policy.Operators)
	}
	return audience
}

// MadePrivate records who may see an action. It follows the grant of the attempt that made the action private, or that
// brought it to more people. No event takes anybody out again.
type MadePrivate struct {
	Ref
	Privacy policy.Privacy `json:"privacy"`
}

func (MadePrivate) EventType() string { return "action.made_private" }

func (e MadePrivate) Describe() string {
	return "made " + e.Key + " private to " + strings.Join(e.Privacy.Teams, ", ")
}

func (e MadePrivate) apply(a *Action, _ store.Event) { a.Privacy = e.Privacy }

// restrict keeps the audience of an action's events and files in step with its own.
func restrict(w store.Writer, before, after Action) error {
	if slices.Equal(before.SeenBy(), after.SeenBy()) {
		return nil
	}
	return store.Restrict(w, after.Project, after.ActionID, after.SeenBy())
}

// privacy gathers every reason for which the call is private: the rule that gives it to a private team, its approval,
// its earlier attempts, and an action that it stands in for or undoes.
func (c *call) privacy() policy.Privacy {
	privacy := c.inherited
	if route := c.ruling.Route; route.Private {
		privacy = privacy.With(policy.Privacy{Teams: []string{route.Team}})
	}
	if c.approval != nil && c.approval.Private {
		privacy = privacy.With(c.approval.Privacy())
	}
	if c.earlier != nil && c.earlier.IsPrivate() {
		privacy = privacy.With(c.earlier.Privacy)
	}
	if privacy.IsZero() {
		return policy.Privacy{}
	}
	askers := []string{c.actor.String()}
	if c.earlier != nil {
		askers = append(askers, c.earlier.Attempts[0].By)
	}
	return privacy.With(policy.Privacy{Askers: askers})
}

// recordPrivacy makes the action that has just been granted private, if the call is.
func (c *call) recordPrivacy() error {
	privacy := c.privacy()
	if privacy.IsZero() {
		return nil
	}
	if c.earlier != nil && slices.Equal(c.earlier.Privacy.Audience(), privacy.Audience()) {
		return nil
	}
	made := MadePrivate{Ref: c.terms.Ref, Privacy: privacy}
	if err := c.AppendAs(store.SystemActor, c.terms.ActionID, made); err != nil {
		return err
	}
	if c.earlier == nil || !c.earlier.Escalated {
		return nil
	}
	return review.MakePrivate(c.Tx, c.earlier.OutcomeReviewID, privacy)
}

// mayBuildOn reports whether the caller may repeat an action, stand in for it or undo it. An operator's sight of an
// action in doubt is not enough, since each of those would let them see it for good.
func (c *call) mayBuildOn(a Action) bool { return c.actor.Sees(a.Privacy.Audience()) }

// refuseHiddenReview stops a call on which a private review bears, and says nothing about that review.
func refuseHiddenReview() *problem.Error {
	return conflict("approval_required", "a person must approve this call; ask for a review, and send its id as review_id")
}

// attachEvidence shows the uploads that a worker's evidence names to whoever may see the action.
func (c command) attachEvidence(actor policy.Actor, a Action, evidence json.RawMessage) error {
	var list []review.Evidence
	if json.Unmarshal(evidence, &list) != nil {
		return nil //nolint:nilerr // Evidence may be any JSON, and only a list like a review's names uploads.
	}
	return review.AttachFiles(c.Tx, actor, a.ActionID, a.IsPrivate(), review.Content{Evidence: list}.Uploads())
}
