package review

import (
	"cmp"

	"github.com/sluice-console/sluice/internal/risk"
	"github.com/sluice-console/sluice/store"
)

// Ask puts another slice's question in the queue, inside that slice's command. No rule or pressure
// applies and it never expires: a deadline only ranks it and marks it overdue. The key must be new for the kind.
func Ask(tx *store.Tx, terms Terms, content Content) (Review, error) {
	terms.Stated = cmp.Or(terms.Stated, risk.Costly)
	terms.OnDeadline = Escalate
	digest, err := digestOf([]string{string(terms.Kind), terms.Key, terms.About})
	if err != nil {
		return Review{}, err
	}
	opened := Opened{
		Terms:   terms,
		Demands: Demands{Irreversibility: terms.Stated, Quorum: 1},
		Version: Version{Digest: digest},
	}
	return open(tx, RoundOpened{Opened: opened}, content)
}

// Revise changes what a pending question says, so that a decision on the old revision is refused.
func Revise(tx *store.Tx, id, title string, content Content) error {
	body, err := putContent(tx, id, content)
	if err != nil {
		return err
	}
	return tx.AppendAs(store.SystemActor, id, Revised{Title: title, Body: body})
}

// Settle closes a question that events have answered, if it is still pending. Its kind's Close is not called.
func Settle(tx *store.Tx, id, choice, why string) error {
	return closeIfPending(tx, id, func(review Review) store.Payload {
		return Decided{Voted: Voted{Choice: choice, Note: why, Revision: review.Revision}, Automatic: true}
	})
}

// Withdraw cancels a question that no longer matters, if it is still pending.
func Withdraw(tx *store.Tx, id, reason string) error {
	return closeIfPending(tx, id, func(Review) store.Payload { return Withdrawn{reason} })
}

func closeIfPending(tx *store.Tx, id string, event func(Review) store.Payload) error {
	review, err := Find(tx, tx.Stream(), id)
	if err != nil {
		return err
	}
	if review.State != Pending {
		return nil
	}
	return tx.AppendAs(store.SystemActor, id, event(review))
}
