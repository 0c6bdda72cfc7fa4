package budget

import (
	"time"

	"github.com/sluice-console/sluice/internal/money"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/store"
)

// RefundIn records a refund within another slice's command, which must have authorized the actor and must give a new
// key. As with a top-up, it is a request in the queue unless the actor is an owner and within the policy's limit.
func (s *Service) RefundIn(tx *store.Tx, actor policy.Actor, name string, c Change) (Receipt, error) {
	b, err := findAt(tx, tx.Stream(), name, tx.Now())
	if err != nil {
		return Receipt{}, err
	}
	c.Kind = Refund
	if err := c.validate(b, tx.Now()); err != nil {
		return Receipt{}, err
	}
	if err := s.authorizeOrRequest(tx, actor, b, c); err != nil {
		return Receipt{}, err
	}
	return FindReceipt(tx, b.Project, name, c.Key)
}

// MostFreedAlone is the largest refund or top-up that an actor can record in a budget without waiting for an owner.
func (s *Service) MostFreedAlone(r store.Reader, actor policy.Actor, name string, now time.Time) (money.Amount, error) {
	b, err := Find(r, actor.Project, name)
	if err != nil || !b.IsOwner(actor) {
		return 0, err
	}
	return s.roomUnderLimit(r, b, now)
}

// FindReceipt says what has become of the top-up or adjustment with a key. It is zero if there is none.
func FindReceipt(r store.Reader, project, name, key string) (Receipt, error) {
	use, err := findKeyUse(r, project, name, key)
	if err != nil || use == (keyUse{}) {
		return Receipt{}, err
	}
	return use.receipt(), nil
}
