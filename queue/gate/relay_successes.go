package gate

import (
	"fmt"
	"time"

	"github.com/sluice-console/sluice/internal/duration"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/store"
)

// repeatWindow is how long after a success the same call, with no idempotency key, needs a person.
const repeatWindow = 10 * time.Minute

// findRepeated finds an earlier success that the caller may be repeating only because it never got the answer.
func (r *relay) findRepeated() (earlier Action, found bool, err error) {
	vendorKnowsKey := r.retry != nil && r.retry.State() == Unknown
	if r.Harmless || r.Repeatable || vendorKnowsKey {
		return Action{}, false, nil
	}
	unheard, found, err := r.findUnheardSuccess()
	if r.print.Key != "" || err != nil {
		return unheard, found, err
	}
	inRun, exists, err := latestSuccess(r, r.Stream(), r.print)
	if exists && inRun.Seq > unheard.Seq && r.Now().Sub(inRun.UpdatedAt) < repeatWindow {
		return inRun, true, err
	}
	return unheard, found, err
}

// findUnheardSuccess finds the latest success of the same call, in any run, that its caller surely did not hear of.
func (r *relay) findUnheardSuccess() (Action, bool, error) {
	successes, err := latestSuccesses(r, r.Stream(), r.print.Work)
	if err != nil {
		return Action{}, false, err
	}
	for _, a := range successes {
		if unheard, err := r.isUnheardSuccess(a); unheard || err != nil {
			return a, unheard, err
		}
	}
	return Action{}, false, nil
}

// isEditOvertaken is isOvertaken for the call that an approval with changed arguments would send.
func (r *relay) isEditOvertaken(approval review.Review) (bool, error) {
	edited := *r
	edited.print.Work = workOf(r.actor, approval.Digest)
	return edited.isOvertaken(approval.ID)
}

// isOvertaken reports whether the call repeats a success that became known only after a review was opened, or an
// action was first granted. Whoever approved that did not know of the success, so the approval cannot send the call.
func (r *relay) isOvertaken(reviewOrActionID string) (bool, error) {
	earlier, repeats, err := r.findRepeated()
	if !repeats || err != nil {
		return false, err
	}
	const firstEvent = "SELECT seq FROM events WHERE stream = ? AND subject = ? ORDER BY seq LIMIT 1"
	began, err := store.Value[int64](r, firstEvent, r.Stream(), reviewOrActionID)
	if err != nil {
		return false, err
	}
	const lastOutcome = "SELECT seq FROM events WHERE stream = ? AND subject = ? AND type IN (?, ?) " +
		"ORDER BY seq DESC LIMIT 1"
	known, err := store.Value[int64](r, lastOutcome,
		r.Stream(), earlier.ActionID, Reported{}.EventType(), Found{}.EventType())
	return known > began, err
}

// isUnheardSuccess reports whether a success is recent, and its caller surely did not get the answer then.
// Such a caller may have been restarted, and now have a new run or a new key.
func (r *relay) isUnheardSuccess(a Action) (bool, error) {
	age := r.Now().Sub(a.UpdatedAt)
	switch {
	case a.Last().State != Succeeded: // The success was found out afterwards.
		return age < review.WithoutRun, nil
	case age >= repeatWindow:
		return false, nil
	}
	kept, err := r.receiptOf(a)
	return kept != nil && kept.CallerLeft, err
}

// describeRepeat tells a reviewer, in Markdown, of the call that this one repeats.
// The text is stored, so it must be true whenever it is read.
func describeRepeat(earlier Action, now time.Time) string {
	const format = "**This repeats a call that has succeeded.** The same call, with the same arguments, was sent " +
		"%s before this one, at %s. The agent may not have got the answer. " +
		"Approve only if it should happen a second time."
	sent := earlier.Last().GrantedAt
	return fmt.Sprintf(format, duration.Rough(now.Sub(sent)), sent.Format("15:04 MST on 2 January"))
}
