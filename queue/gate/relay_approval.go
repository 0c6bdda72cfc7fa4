package gate

import (
	"encoding/json"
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
	return slices.Contains(codes, problem.Code(err))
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
	if found && held.IsUnusedApproval() && (request.NeedsPerson == "" || held.ReadByPerson()) {
		turn, err := r.useApproval(held)
		if waited || (!wantsApproval(err) && r.unsendable == nil) {
			return turn, err
		}
	}
	if found && held.State == review.Approved && held.Edited() {
		request.Evidence = append(request.Evidence, r.explainLostEdit(held))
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
	const why = "the same call has since succeeded, so a new review asks whether to repeat it"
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
	return r.begin(approval.ID, detail.Content.Args)
}

var errEditOvertaken = errors.New("the call with those arguments has since succeeded, and would happen twice")

// checkEdit refuses changed arguments that cannot be sent, and keeps the cause in r.unsendable.
func (r *relay) checkEdit(approval review.Review, args json.RawMessage) error {
	overtaken, err := r.isEditOvertaken(approval)
	switch {
	case err != nil:
		return err
	case overtaken:
		r.unsendable = errEditOvertaken
	case r.CheckEdit != nil:
		r.unsendable = r.CheckEdit(args)
	}
	if r.unsendable == nil {
		return nil
	}
	const format = "%s changed the arguments to ones that cannot be sent (%v); call again to ask again"
	return refuse(conflict("edit_unsendable", format, approval.Decision.By, r.unsendable).With("review_id", approval.ID))
}

// explainLostEdit tells the next reviewer that the agent's own arguments are back after a person has changed them.
func (r *relay) explainLostEdit(approval review.Review) review.Evidence {
	text := "This call was approved before, with changed arguments. These are the agent's own again."
	if r.unsendable != nil && len(approval.SeenBy()) == 0 { // The new review may have other readers than a private one.
		text += " The changes could not be sent: " + r.unsendable.Error() + "."
	}
	return review.NewEvidence("Asked before", review.Text, text)
}

var errApprovedWithoutPerson = errors.New("a review that needs a person was approved as it was submitted")

// ask submits a review, and goes on through the gate if that is approved at once.
func (r *relay) ask(request review.Request) (Turn, error) {
	request.Key = ids.NewGatewayKey()
	asked, err := r.service.reviews.SubmitIn(r.Tx, r.actor, request)
	if err != nil {
		return Turn{}, err
	}
	held := CallHeld{Fingerprint: r.print}
	if asked.State == review.Pending {
		return Turn{ReviewID: asked.ID}, r.Append(asked.ID, held)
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
		if err := r.Append(asked.ID, held); err != nil {
			return Turn{}, err
		}
	}
	return turn, refusal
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
		request.Evidence = r.evidenceOf(r.retry.Action)
	}
	earlier, repeats, err := r.findRepeated()
	if err != nil {
		return review.Request{}, err
	}
	if repeats {
		request.Title = "Repeat: " + request.Title
		request.Summary = describeRepeat(earlier, r.Now())
		request.Evidence = r.evidenceOf(earlier)
		request.NeedsPerson = "This repeats a call that has succeeded."
		return request, nil
	}
	_, objected, err := r.asker().Objection(r, r.Stream(), r.digest, r.Now())
	if objected {
		request.NeedsPerson = "People were asked about this call before, and did not approve it as it was."
	}
	return request, err
}

func (r *relay) evidenceOf(earlier Action) []review.Evidence {
	page := r.ConsoleURL + Path(earlier.ActionID) + "?project=" + url.QueryEscape(earlier.Project)
	evidence := []review.Evidence{review.NewEvidence("The earlier call", review.Link, page)}
	if r.ConsoleURL == "" {
		evidence[0] = review.NewEvidence("The earlier call", review.Text, earlier.Key)
	}
	// The new review may have other readers than a private action has.
	if id := earlier.RemoteID(); id != "" && len(earlier.SeenBy()) == 0 {
		evidence = append(evidence, review.NewEvidence("What the vendor called it", review.Text, id))
	}
	return evidence
}
