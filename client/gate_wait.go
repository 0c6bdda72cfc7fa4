package client

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"time"
)

// GateRefusal is what the gate's refusals add to an Error. Each has only the members that apply to it.
type GateRefusal struct {
	ActionID         string  `json:"action_id"`  // the action that is in the way
	AttemptID        string  `json:"attempt_id"` // its latest attempt, with lookup_required
	OutcomeReviewID  string  `json:"outcome_review_id"`
	SettlesInSeconds float64 `json:"settles_in_seconds"`
	// Choice comes with budget_exhausted, once an owner has answered: switch_approach, reduce_scope or cancel.
	Choice    string   `json:"choice"`
	Fallbacks []string `json:"fallbacks"` // with vendor_open
}

// RefusalOf reads those members from the refusal in err's chain, if there is one.
func RefusalOf(err error) (members GateRefusal) {
	if refusal, ok := errors.AsType[*Error](err); ok {
		_ = json.Unmarshal(refusal.Body, &members) // a proxy's answer has none
	}
	return members
}

// awaitGrant asks until the gate gives a grant that still has time, the stored result,
// or a refusal that waiting will not lift.
func (c *Client) awaitGrant(ctx context.Context, r ActionRequest) (Grant, error) {
	r.AttemptID = rand.Text()
	for {
		grant, err := c.Begin(ctx, r)
		switch {
		case err == nil && grant.Proceed && time.Until(grant.LeaseEnd) < seconds(grant.LeaseSeconds)/2:
			// The answer was long in coming, so ask how much of the lease is really left.
		case Code(err) == "attempt_closed":
			// The grant's reply was lost until its lease had ended, so only this worker knows that it made no call.
			unheard := Grant{ActionRecord: ActionRecord{ID: RefusalOf(err).ActionID}, AttemptID: r.AttemptID}
			result := Result{Evidence: "The grant came too late, and no call was made."}
			if _, err := c.ReportResult(ctx, unheard, Failed, result); err != nil {
				return Grant{}, err
			}
			r.AttemptID = rand.Text()
		case err == nil && !grant.Proceed && grant.State != Succeeded:
			return Grant{}, fmt.Errorf("sluice: the answer from %s is not Sluice's: it has no grant and no result", c.url)
		case err == nil:
			return grant, nil
		default:
			if err := c.waitOutRefusal(ctx, r, err); err != nil {
				return Grant{}, err
			}
		}
	}
}

// waitOutRefusal waits for whatever may lift the refusal in err. It returns nil when it is worth asking again.
func (c *Client) waitOutRefusal(ctx context.Context, r ActionRequest, err error) error {
	refusal, refused := errors.AsType[*Error](err)
	members := RefusalOf(err)
	var poll string
	switch {
	case !refused:
		return err
	case refusal.Code == "lookup_required" && r.Lookup != nil:
		return c.lookUp(ctx, r, members, err)
	case r.NoWait:
		return err
	case refusal.Code == "budget_held":
		return orEnded(sleep(ctx, max(refusal.RetryAfter, firstBackoff)), err)
	case refusal.Code == "budget_exhausted" && members.Choice == "":
		return orEnded(c.waitForBudget(ctx, refusal.ReviewID), err)
	case refusal.Code == "outcome_unknown":
		poll = reviewPath(members.OutcomeReviewID)
	case refusal.Code == "in_flight", refusal.Code == "lookup_required":
		poll = actionPath(members.ActionID)
	default:
		return err
	}
	if _, ended := call[struct{}](ctx, c, request{method: http.MethodGet, path: poll, wait: pollFor}); ended != nil {
		return orEnded(ended, err)
	}
	return orEnded(sleep(ctx, firstBackoff), err) // a server that is shutting down answers at once
}

// privateBudgetPause is how often an agent asks the gate again while it cannot see the question that it waits for.
const privateBudgetPause = 2 * time.Second

// waitForBudget waits for an owner to answer. A private team's question is seen only by the agent that first hit the
// ceiling, so any other just pauses.
func (c *Client) waitForBudget(ctx context.Context, reviewID string) error {
	_, err := call[struct{}](ctx, c, request{method: http.MethodGet, path: reviewPath(reviewID), wait: pollFor})
	if refusal, refused := errors.AsType[*Error](err); refused && refusal.Status == http.StatusNotFound {
		return sleep(ctx, privateBudgetPause)
	}
	if err != nil {
		return err
	}
	return sleep(ctx, firstBackoff) // a server that is shutting down answers at once
}

// orEnded returns nil if a wait ran its course. If the wait ended with an error,
// it returns that error together with the refusal that was being waited out.
func orEnded(ended, refusal error) error {
	if ended == nil {
		return nil
	}
	return errors.Join(refusal, ended)
}

// lookUp asks the vendor about an unknown outcome, and reports the finding. It returns nil when it is worth asking
// the gate again. It believes "applied" at any time, but "not applied" only from a lookup that began after
// the settle time, because until then the first call may still reach the vendor.
func (c *Client) lookUp(ctx context.Context, r ActionRequest, members GateRefusal, refusal error) error {
	finding, err := r.Lookup(ctx)
	if err != nil {
		return errors.Join(refusal, err)
	}
	if !finding.Applied && members.SettlesInSeconds > 0 {
		if r.NoWait {
			return refusal
		}
		return orEnded(sleep(ctx, min(seconds(members.SettlesInSeconds), pollFor)), refusal)
	}
	finding.AttemptID = members.AttemptID
	_, err = c.ReportFinding(ctx, members.ActionID, finding)
	if overtaken, ok := errors.AsType[*Error](err); ok && overtaken.Status == http.StatusConflict {
		return orEnded(sleep(ctx, firstBackoff), refusal)
	}
	return err
}
