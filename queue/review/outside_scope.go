package review

import (
	"strings"

	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/store"
)

// AskedOutsideScope records that a limited token asked with no action, so that its patterns could check nothing.
// It follows Opened.
type AskedOutsideScope struct {
	Allow []string `json:"allow"`
}

func (AskedOutsideScope) EventType() string { return "review.outside_scope" }

func (e AskedOutsideScope) Describe() string {
	return "found that this names no action, and its token is limited to " + strings.Join(e.Allow, ", ")
}

func (e AskedOutsideScope) apply(r *Review, _ store.Event) { r.OutsideScope = e.Allow }

// markOutsideScope is for a review that was just opened. One with an action outside the scope was refused before.
func markOutsideScope(tx *store.Tx, actor policy.Actor, review Review) (Review, error) {
	if actor.InScope(review.Action) {
		return review, nil
	}
	return observe(tx, review.ID, AskedOutsideScope{Allow: actor.Allow})
}
