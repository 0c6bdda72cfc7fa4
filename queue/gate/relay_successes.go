package gate

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/sluice-console/sluice/internal/duration"
	"github.com/sluice-console/sluice/queue/review"
)

// repeatWindow is how long after a success the same call, with no idempotency key, needs a person.
const repeatWindow = 10 * time.Minute

// findRepeated lists the earlier successes that the caller may be repeating only because it never got the answer,
// the latest first. A key only shortens the list, so a review opened without one serves callers with one too.
func (r *relay) findRepeated() ([]Action, error) {
	if r.Harmless || r.Repeatable || r.vendorKnowsKey() {
		return nil, nil
	}
	repeated, err := r.findUnheardSuccesses()
	if err != nil {
		return nil, err
	}
	if r.print.Key == "" {
		inRun, err := latestSuccessesInRun(r, r.Stream(), r.print)
		if err != nil {
			return nil, err
		}
		isOld := func(a Action) bool { return r.Now().Sub(a.UpdatedAt) >= repeatWindow }
		repeated = append(repeated, slices.DeleteFunc(inRun, isOld)...)
	}
	slices.SortFunc(repeated, func(a, b Action) int {
		return cmp.Or(b.Last().GrantedAt.Compare(a.Last().GrantedAt), cmp.Compare(b.Seq, a.Seq))
	})
	return slices.CompactFunc(repeated, func(a, b Action) bool { return a.ActionID == b.ActionID }), nil
}

// vendorKnowsKey reports whether the call retries an unknown outcome, under a key that the vendor applies only once.
func (r *relay) vendorKnowsKey() bool { return r.retry != nil && r.retry.State() == Unknown }

// findUnheardSuccesses lists the successes of the same call, in any run, that their callers surely did not hear of.
func (r *relay) findUnheardSuccesses() ([]Action, error) {
	successes, err := latestSuccesses(r, r.Stream(), r.print.Work)
	if err != nil {
		return nil, err
	}
	var found []Action
	for _, a := range successes {
		unheard, err := r.isUnheardSuccess(a)
		if err != nil {
			return nil, err
		}
		if unheard {
			found = append(found, a)
		}
	}
	return found, nil
}

// isOvertaken reports whether the call repeats a success that a review did not show. Whoever approves that review
// does not know of the success, so the approval cannot send the call.
func (r *relay) isOvertaken(reviewID string) (bool, error) {
	repeated, err := r.findRepeated()
	if err != nil {
		return false, err
	}
	shown, err := r.showsAll(reviewID, repeated)
	return !shown, err
}

// showsAll reports whether a review shows each of some successes.
func (r *relay) showsAll(reviewID string, successes []Action) (bool, error) {
	if len(successes) == 0 {
		return true, nil
	}
	shown, err := successesShownBy(r, r.Stream(), reviewID)
	isUnseen := func(a Action) bool { return !slices.Contains(shown, a.ActionID) }
	return !slices.ContainsFunc(successes, isUnseen), err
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

// showRepeated is the evidence of the successes that a call repeats, and of the latest one if that is another.
func (r *relay) showRepeated(repeated []Action) ([]review.Evidence, error) {
	evidence := r.showSuccesses("The earlier call", repeated)
	successes, err := latestSuccesses(r, r.Stream(), r.print.Work)
	if len(successes) == 0 || err != nil {
		return evidence, err
	}
	return append(evidence, r.showSuccesses("It has succeeded again since", successes[:1])...), nil
}

// showSuccesses is the evidence of each success that the review which is being written does not show yet.
// After the first, each has only its link, which keeps the longest lists within a review's limit.
func (r *relay) showSuccesses(label string, successes []Action) (evidence []review.Evidence) {
	for _, a := range successes {
		if slices.Contains(r.shown, a.ActionID) {
			continue
		}
		r.shown = append(r.shown, a.ActionID)
		about := r.evidenceOf(label, a)
		if len(evidence) > 0 {
			about = about[:1]
		}
		evidence = append(evidence, about...)
	}
	return evidence
}

// describeRepeat tells a reviewer, in Markdown, of the call that this one repeats.
// The text is stored, so it must be true whenever it is read.
func (r *relay) describeRepeat(earlier Action) string {
	const format = "**This repeats a call that has succeeded.** The same call was sent %s before this one, at %s%s. " +
		"The agent may not have got the answer. Approve only if it should happen again."
	changed := ""
	if earlier.Digest != r.digest {
		changed = ", with a reviewer's changes"
	}
	sent := earlier.Last().GrantedAt
	return fmt.Sprintf(format, duration.Rough(r.Now().Sub(sent)), sent.Format("15:04 MST on 2 January"), changed)
}
