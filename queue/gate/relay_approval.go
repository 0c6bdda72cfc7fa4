package gate

import (
	"errors"
	"net/url"
	"slices"

	"github.com/sluice-console/sluice/internal/ids"
	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/internal/trace"
	"github.com/sluice-console/sluice/queue/review"
)

// wantsApproval reports whether a refusal of the gate is one that a new approval could overcome.
func wantsApproval(err error) bool {
	codes := []string{"approval_required", "approval_used", "approval_expired", "approval_mismatch", "context_stale"}
	return slices.Contains(codes, problem.Code(err)) || errors.Is(err, errEditRepeats)
}

// passWithApproval joins the call's review, uses its approval, or asks for one.
func (r *relay) passWithApproval() (Turn, error) {
	if err := r.checkHalts(); err != nil {
		return Turn{}, refuse(err)
	}
	held, found, err := r.heldReview()
	if err != nil {
		return Turn{}, err
	}
	if found && held.State == review.Pending {
		return Turn{ReviewID: held.ID}, nil
	}
	// A caller who has waited for a review learns how it ended. Only a later call asks again.
	waited := found && held.ID == r.After.ReviewID
	if waited && held.State != review.Approved {
		const format = "this call was not sent, because its review is %s; call again to ask again"
		return Turn{}, refuse(conflict("approval_required", format, held.Ending()).With("review_id", held.ID))
	}
	request, err := r.reviewRequest()
	if err != nil {
		return Turn{}, err
	}
	// A retry must send the arguments of its first attempt, which a reviewer in another run may have changed.
	fits := r.retry == nil || held.Digest == r.retry.Digest
	if found && fits && held.IsUnusedApproval() && (request.NeedsPerson == "" || held.ReadByPerson()) {
		turn, err := r.useApproval(held)
		spent := wantsApproval(err) || r.unsendable != nil
		// An edit that repeats a success gives way at once, or its approval would be good again when the success is old.
		asksAgain := errors.Is(err, errEditRepeats) || (spent && !waited)
		if !asksAgain {
			return turn, err
		}
	}
	if found && held.State == review.Approved && held.Edited() {
		request.Evidence = append(request.Evidence, r.explainLostEdit(held))
	}
	if len(r.repeatedByEdit) > 0 {
		request.Evidence = append(request.Evidence, r.explainRepeatByEdit()...)
	}
	return r.ask(request)
}

// checkHalts keeps people from being asked about work that is halted. The gate checks again before the grant.
func (r *relay) checkHalts() error {
	scope := haltScope{vendor: r.Request.Vendor, agents: []string{r.actor.Name}, origins: []trace.Origin{r.Request.Origin}}
	halt, halted, err := scope.findHalt(r, r.Stream(), r.service.roots)
	if halted {
		return halt.refusal()
	}
	return err
}

// heldReview finds the latest review that the gateway has opened for this call. One that the agent has submitted
// itself never counts, since the agent would have chosen its title and its facts. Nor does one that a success has
// overtaken, which is withdrawn if it is still pending.
func (r *relay) heldReview() (review.Review, bool, error) {
	id, err := heldReviewID(r, r.Stream(), r.print)
	if id == "" || err != nil {
		return review.Review{}, false, err
	}
	held, err := review.FindCurrent(r.Tx, id)
	if err != nil || !held.CanStillAct() {
		return held, err == nil, err
	}
	overtaken, err := r.isOvertaken(held.ID)
	if err != nil || !overtaken {
		return held, err == nil, err
	}
	const why = "the same call has succeeded, so a new review asks whether to repeat it"
	return review.Review{}, false, review.Withdraw(r.Tx, held.ID, why)
}

// useApproval goes through the gate with the arguments that were approved.
func (r *relay) useApproval(approval review.Review) (Turn, error) {
	detail, err := approval.WithContent(r)
	if err != nil {
		return Turn{}, err
	}
	if detail.Erased {
		return Turn{}, refuse(conflict("approval_required", "what was approved has been erased; call again to ask again"))
	}
	if approval.Edited() {
		if err := r.checkEdit(approval, detail.Content.Args); err != nil {
			return Turn{}, err
		}
	}
	return r.beginApproved(approval, detail.Content.Args)
}

var errApprovedWithoutPerson = errors.New("a review that needs a person was approved as it was submitted")

// ask submits a review, and goes on through the gate if that is approved at once.
func (r *relay) ask(request review.Request) (Turn, error) {
	request.Key = ids.NewGatewayKey()
	asked, err := r.service.reviews.SubmitIn(r.Tx, r.actor, request)
	if err != nil {
		return Turn{}, err
	}
	if asked.State == review.Pending {
		return Turn{ReviewID: asked.ID}, r.recordHeld(asked.ID)
	}
	if request.NeedsPerson != "" {
		return Turn{}, errApprovedWithoutPerson
	}
	turn, refusal := r.begin(asked.ID, request.Action.Args)
	switch {
	case wantsApproval(refusal):
		request.NeedsPerson = "The gate did not accept an automatic approval of this call."
		return r.ask(request)
	case isRefusal(refusal):
		// The next call takes this approval, so that a limit does not count the same call twice.
		if err := r.recordHeld(asked.ID); err != nil {
			return Turn{}, err
		}
	}
	return turn, refusal
}

// recordHeld makes a new review the call's own, and records which successes it shows.
func (r *relay) recordHeld(reviewID string) error {
	if err := r.Append(reviewID, CallHeld{Fingerprint: r.print}); err != nil {
		return err
	}
	if len(r.shown) == 0 {
		return nil
	}
	return r.Append(reviewID, SuccessesShown{ActionIDs: r.shown})
}

// reviewRequest describes the call for people, and says whether one of them must decide.
func (r *relay) reviewRequest() (review.Request, error) {
	action := r.Request.Action
	request := review.Request{
		Title:           r.Title,
		Action:          &action,
		Irreversibility: r.Request.Irreversibility,
		BudgetRisk:      r.Request.Cost,
		Editable:        r.CheckEdit != nil && !r.Harmless && r.retry == nil,
		Origin:          r.Request.Origin,
		Relayed:         review.Relayed{Vendor: r.Request.Vendor, Budget: r.Request.Budget},
	}
	if r.retry != nil {
		action.Args = r.retry.Arguments
		request.Summary = "This call was sent before, and its outcome is unknown. Its approval has ended. " +
			"It would go again under the same key, which the vendor applies only once."
		request.Evidence = r.evidenceOf("The earlier call", r.retry.Action)
	}
	repeated, err := r.findRepeated()
	if err != nil {
		return review.Request{}, err
	}
	if len(repeated) > 0 {
		request.Title = "Repeat: " + request.Title
		request.Summary = r.describeRepeat(repeated[0])
		request.Evidence, err = r.showRepeated(repeated)
		request.NeedsPerson = "This repeats a call that has succeeded."
		return request, err
	}
	_, objected, err := r.asker().Objection(r, r.Stream(), r.digest, r.Now())
	if objected {
		request.NeedsPerson = "People were asked about this call before, and did not approve it as it was."
	}
	return request, err
}

func (r *relay) evidenceOf(label string, earlier Action) []review.Evidence {
	page := r.ConsoleURL + Path(earlier.ActionID) + "?project=" + url.QueryEscape(earlier.Project)
	evidence := []review.Evidence{review.NewEvidence(label, review.Link, page)}
	if r.ConsoleURL == "" {
		evidence[0] = review.NewEvidence(label, review.Text, earlier.Key)
	}
	// The new review may have other readers than a private action has.
	if id := earlier.RemoteID(); id != "" && len(earlier.SeenBy()) == 0 {
		evidence = append(evidence, review.NewEvidence("What the vendor called it", review.Text, id))
	}
	return evidence
}
