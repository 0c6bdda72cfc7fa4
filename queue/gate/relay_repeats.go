package gate

import (
	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/queue/review"
)

// meetOwnAction deals with an earlier action that is this very call. Unless that settles the turn,
// the call may have become a retry.
func (r *relay) meetOwnAction() (turn Turn, settled bool, err error) {
	id, err := r.ownActionID()
	if id == "" || err != nil {
		return Turn{}, false, err
	}
	a, err := r.currentAction(id)
	if err != nil {
		return Turn{}, false, err
	}
	switch a.State() {
	case Running:
		return Turn{RunningID: id, shared: true}, true, nil
	case Unknown:
		return Turn{}, false, r.recover(a)
	case Succeeded, Failed:
	}
	stored, err := r.storedAnswer(a)
	if err != nil {
		return Turn{}, false, err
	}
	// A caller who waited for the action shares its end. Only one who comes later tries again after a passing failure.
	waited := r.After.shared || r.print.Key == ""
	switch {
	case a.State() == Failed && !waited && (stored == nil || stored.passing):
		return Turn{}, false, r.retryFailed(a)
	case stored != nil && stored.Answer != nil && a.Last().TokenID == r.actor.TokenID:
		return Turn{Stored: stored, Edited: a.Digest != r.digest}, true, nil
	case a.State() == Failed:
		return Turn{}, false, a.refusal("call_failed", "this call was made and failed, with no effect; make a new one")
	default:
		const detail = "this call has already succeeded, so it is not sent again; Sluice does not have its answer"
		return Turn{}, false, a.refusal("already_applied", detail)
	}
}

// ownActionID finds the action that has the caller's idempotency key. With no key, it is the one that the caller
// has waited for, or that has used the approval which the caller waited for.
func (r *relay) ownActionID() (string, error) {
	switch {
	case r.print.Key != "":
		earlier, found, err := relayedByKey(r, r.Stream(), r.print.Key)
		if found && (earlier.Work != r.print.Work || earlier.Variant != r.print.Variant) {
			const detail = "this Idempotency-Key was used for a different call; use a new key"
			return "", problem.New(problem.Invalid, "key_reused", detail)
		}
		return earlier.ActionID, err
	case r.After.shared:
		return r.After.RunningID, nil
	case r.After.ReviewID == "":
		return "", nil
	}
	approval, err := review.Find(r, r.Stream(), r.After.ReviewID)
	if approval.UsedBy == "" || err != nil {
		return "", err
	}
	a, err := Find(r, r.Stream(), approval.UsedBy)
	if !a.Relayed || a.Last().TokenID != r.actor.TokenID || err != nil {
		return "", err
	}
	return a.ActionID, nil
}

// meetLatestAction deals with the token's latest action that has the same name and arguments, in whatever run.
func (r *relay) meetLatestAction() (turn Turn, settled bool, err error) {
	latest, found, err := latestRelayed(r, r.Stream(), r.print.Work)
	if !found || err != nil {
		return Turn{}, false, err
	}
	a, err := r.currentAction(latest.ActionID)
	if err != nil {
		return Turn{}, false, err
	}
	sameVariant := latest.Variant == r.print.Variant
	sameCall := sameVariant && r.print.Key == "" && latest.RunID == r.print.RunID &&
		a.Last().TokenID == r.actor.TokenID
	switch state := a.State(); {
	case state == Running:
		// Even a different call waits, since this one may yet end as unknown, and then must block it.
		return Turn{RunningID: a.ActionID, shared: sameCall}, true, nil
	case state == Unknown && !r.isBlockedBy(a):
		return Turn{}, false, nil
	case state == Unknown && sameVariant:
		return Turn{}, false, r.recover(a)
	case state == Unknown:
		return Turn{}, false, a.refuseRepeat()
	case state == Failed && sameCall && latest.Key == "":
		stored, err := r.storedAnswer(a)
		if err != nil || (stored != nil && !stored.passing) {
			return Turn{}, false, err
		}
		return Turn{}, false, r.retryFailed(a)
	default:
		return Turn{}, false, nil
	}
}

func (r *relay) currentAction(id string) (Action, error) {
	a, err := Find(r, r.Stream(), id)
	if err != nil {
		return Action{}, err
	}
	return r.expireLease(a)
}

// isBlockedBy reports whether an unknown outcome of the same token still stands in the way. In its own run it always
// does. In any other it does for a day, because an agent that is restarted often has a new run.
func (r *relay) isBlockedBy(a Action) bool {
	return r.Now().Sub(a.Last().EndedAt) < review.WithoutRun || a.isSameWork(r.asker(), r.Now())
}

// recover makes the call a retry of an action in doubt, if the vendor will know it by its key.
// The gate then checks that the key is still valid and that an attempt is left.
func (r *relay) recover(a Action) error {
	if a.Recovery != Idempotent || r.Request.Recovery != Idempotent {
		return a.refuseRepeat()
	}
	args, _, err := argumentsOf(r, a) // The arguments of an action in doubt cannot be erased.
	r.retry = &Detail{Action: a, Arguments: args}
	return err
}

// retryFailed makes the call a further attempt at an action that surely had no effect, so that it needs no new
// approval. If the action cannot be sent as it was, the call stays a new one.
func (r *relay) retryFailed(a Action) error {
	if !a.AttemptsLeft() {
		return nil
	}
	if overtaken, err := r.isOvertaken(a.Last().ReviewID); overtaken || err != nil {
		return err
	}
	args, kept, err := argumentsOf(r, a)
	if kept && a.Recovery == r.Request.Recovery {
		r.retry = &Detail{Action: a, Arguments: args}
	}
	return err
}

func (a Action) refuseRepeat() error {
	const detail = "the same call was sent before, and nobody knows whether it took effect; " +
		"it is not sent again until an operator settles it"
	return a.refusal("outcome_unknown", detail)
}

// checkRejection refuses a call that a person has lately rejected, in whatever run of the token.
func (r *relay) checkRejection() error {
	rejected, found, err := r.asker().Rejection(r, r.Stream(), r.digest, r.Now())
	if !found || err != nil {
		return err
	}
	detail := "this call was " + rejected.Ending() + ", and was not sent"
	if note := rejected.Decision.Note; note != "" {
		detail += ": " + note
	}
	return problem.New(problem.Forbidden, "approval_rejected", "%s", detail).
		With("review_id", rejected.ID).
		With("note", rejected.Decision.Note)
}
