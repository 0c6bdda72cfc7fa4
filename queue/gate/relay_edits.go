package gate

import (
	"encoding/json"
	"errors"

	"github.com/sluice-console/sluice/queue/review"
)

// A reviewer's changes turn a call into another one, which has a history of its own. So before changed arguments are
// sent, they meet the token's earlier calls as if the agent had sent them.

// errEditRepeats means that changed arguments would repeat a success which their reviewer was not shown.
// The caller never gets it, since Relay asks again.
var errEditRepeats = errors.New("the changed call would repeat one that has succeeded")

var errEditRejected = errors.New("a person has rejected the call with those arguments")

// checkEdit refuses changed arguments that cannot be sent, and keeps the cause in r.unsendable.
func (r *relay) checkEdit(approval review.Review, args json.RawMessage) error {
	if r.CheckEdit == nil {
		return nil
	}
	r.unsendable = r.CheckEdit(args)
	if r.unsendable == nil {
		return nil
	}
	const format = "%s changed the arguments to ones that cannot be sent (%v); call again to ask again"
	return refuse(conflict("edit_unsendable", format, approval.Decision.By, r.unsendable).With("review_id", approval.ID))
}

// beginApproved is begin for arguments that a person may have changed. It serves a first attempt and a retry alike.
func (r *relay) beginApproved(approval review.Review, args json.RawMessage) (Turn, error) {
	if approval.Digest == r.digest || r.vendorKnowsKey() {
		return r.begin(approval.ID, args)
	}
	digest, err := r.digestOfSent(args)
	if err != nil {
		return Turn{}, err
	}
	if digest == r.digest { // The changes only left out what was empty.
		return r.begin(approval.ID, args)
	}
	// Changes that can no longer be sent must not keep the agent's own call waiting.
	if !r.Now().Before(approval.ValidUntil) {
		return Turn{}, refuse(conflict("approval_expired", "the approval of this call has expired; call again to ask again"))
	}
	edited := *r
	edited.digest = digest
	edited.print.Work = workOf(r.actor, digest)
	if err := r.checkEditNotRejected(approval, &edited); err != nil {
		return Turn{}, err
	}
	if turn, waits, err := edited.meetUnsettled(); waits || err != nil {
		return turn, err
	}
	if err := r.checkEditNotRepeated(approval, &edited); err != nil {
		return Turn{}, err
	}
	return r.begin(approval.ID, args)
}

// digestOfSent is the digest that the call would have if its agent had sent these arguments.
func (r *relay) digestOfSent(args json.RawMessage) (digest string, err error) {
	if r.NormalizeEdit != nil {
		args, err = r.NormalizeEdit(args)
		if err != nil {
			return "", err
		}
	}
	return review.Action{Name: r.Request.Action.Name, Args: args}.Digest()
}

// checkEditNotRejected refuses changes that make a call which is blocked by a rejection. The agent's own call is not
// blocked, so it may be asked again.
func (r *relay) checkEditNotRejected(approval review.Review, edited *relay) error {
	_, rejected, err := r.asker().Rejection(r, r.Stream(), edited.digest, r.Now())
	if !rejected || err != nil {
		return err
	}
	r.unsendable = errEditRejected
	const format = "this call was not sent, because %s changed it and %v; call again to ask again"
	return refuse(conflict("approval_required", format, approval.Decision.By, r.unsendable).With("review_id", approval.ID))
}

// checkEditNotRepeated fails with errEditRepeats, and keeps in r.repeatedByEdit what the next review may show.
// That is nothing after a private approval: the next review may be public, and the success would give the changes away.
func (r *relay) checkEditNotRepeated(approval review.Review, edited *relay) error {
	repeated, err := edited.findRepeated()
	if err != nil {
		return err
	}
	shown, err := r.showsAll(approval.ID, repeated)
	if shown || err != nil {
		return err
	}
	if len(approval.SeenBy()) == 0 {
		r.repeatedByEdit = repeated
	}
	return errEditRepeats
}

// meetUnsettled makes a changed call wait while the same call runs, and refuses it while that one's outcome is unknown.
// It never becomes a retry of that call, since its approval is for an action of its own.
func (r *relay) meetUnsettled() (turn Turn, waits bool, err error) {
	latest, found, err := latestRelayed(r, r.Stream(), r.print.Work)
	if !found || err != nil {
		return Turn{}, false, err
	}
	a, err := r.currentAction(latest.ActionID)
	switch {
	case err != nil:
		return Turn{}, false, err
	case a.State() == Running:
		return Turn{RunningID: a.ActionID}, true, nil
	case a.State() == Unknown && r.isBlockedBy(a):
		return Turn{}, false, refuse(a.refuseRepeat())
	default:
		return Turn{}, false, nil
	}
}

// explainLostEdit tells the next reviewer that the agent's own arguments are back after a person has changed them.
func (r *relay) explainLostEdit(approval review.Review) review.Evidence {
	text := "This call was approved before, with changed arguments. These are the agent's own again."
	if r.unsendable != nil && len(approval.SeenBy()) == 0 { // The new review may have other readers than a private one.
		text += " The changes could not be sent: " + r.unsendable.Error() + "."
	}
	return review.NewEvidence("Asked before", review.Text, text)
}

// explainRepeatByEdit shows the next reviewer the successes that the last changes would have repeated.
func (r *relay) explainRepeatByEdit() []review.Evidence {
	const text = "With those changes, it would repeat a call that has succeeded. " +
		"Make them again only if that call should happen again."
	why := review.NewEvidence("Why it was not sent", review.Text, text)
	return append([]review.Evidence{why}, r.showSuccesses("The call that it would repeat", r.repeatedByEdit)...)
}
