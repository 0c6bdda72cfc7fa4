package review

import (
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/store"
)

// BulkCancelStarted is the second version of BulkChangeStarted. It is for a cancellation by somebody who is no admin,
// in a project with teams. Of the reviews that have a team, it selects only those that Canceller asked for.
type BulkCancelStarted struct {
	BulkChangeStarted
	Canceller string `json:"canceller"`
}

// EventVersion tells this shape from that of BulkChangeStarted.
func (BulkCancelStarted) EventVersion() int { return 2 }

func (e BulkCancelStarted) Describe() string {
	return e.BulkChangeStarted.Describe() + ", except those that others had asked of a team"
}

// cancelledBy narrows a selection to the reviews that the actor may cancel in bulk.
func (s *Service) cancelledBy(tx *store.Tx, actor policy.Actor, e BulkChangeStarted) (BulkChangeStarted, error) {
	if actor.Can(policy.Administer) {
		return e, nil
	}
	rules, err := s.policies.Current(tx, tx.Stream())
	if err != nil {
		return e, err
	}
	if len(rules.Teams) > 0 {
		e.canceller = actor.String()
	}
	return e, nil
}

// event is what the log records of the selection.
func (e BulkChangeStarted) event() store.Payload {
	if e.canceller == "" {
		return e
	}
	return BulkCancelStarted{BulkChangeStarted: e, Canceller: e.canceller}
}

// isSparedFrom reports whether a bulk cancellation leaves the review to its team. An empty canceller spares nothing.
func (r Review) isSparedFrom(canceller string) bool {
	return canceller != "" && r.Team != "" && !r.askedBy(canceller)
}
