package client

import (
	"cmp"
	"context"
	"crypto/rand"
	"iter"
	"net/url"
	"time"
)

// Begin asks the gate once, and waits for nothing. Gate does the waiting, heartbeats and reporting for you.
func (c *Client) Begin(ctx context.Context, r ActionRequest) (Grant, error) {
	r.AttemptID = cmp.Or(r.AttemptID, rand.Text())
	return c.lease(ctx, "/actions", r)
}

// Heartbeat renews a grant's lease.
func (c *Client) Heartbeat(ctx context.Context, g Grant) (Grant, error) {
	return c.lease(ctx, actionPath(g.ID)+"/heartbeat", map[string]string{"attempt_id": g.AttemptID})
}

// lease posts a request that is answered with a grant. It counts the lease from the moment of sending,
// so that the lease ends here no later than it does on the server.
func (c *Client) lease(ctx context.Context, path string, body any) (Grant, error) {
	sent := time.Now()
	grant, err := post[Grant](ctx, c, path, body)
	grant.LeaseEnd = sent.Add(seconds(grant.LeaseSeconds))
	return grant, err
}

func seconds(s float64) time.Duration { return time.Duration(s * float64(time.Second)) }

// ReportResult says how a grant's attempt ended. Say Failed only if the effect surely did not happen.
func (c *Client) ReportResult(ctx context.Context, g Grant, outcome ActionState, result Result) (ActionRecord, error) {
	return c.changeAction(ctx, g.ID, "/result", struct {
		Outcome   ActionState `json:"outcome"`
		AttemptID string      `json:"attempt_id"`
		Result
	}{outcome, g.AttemptID, result})
}

// ReportFinding settles an unknown outcome with what the vendor says.
func (c *Client) ReportFinding(ctx context.Context, actionID string, f Finding) (ActionRecord, error) {
	return c.changeAction(ctx, actionID, "/finding", f)
}

// AllowAttempt lets a key that has failed all its attempts be tried once more. It takes an operator's token.
func (c *Client) AllowAttempt(ctx context.Context, actionID, reason string) (ActionRecord, error) {
	return c.changeAction(ctx, actionID, "/allow-attempt", map[string]string{"reason": reason})
}

// MarkUnknown ends a running attempt's lease, so that its outcome can be settled. It takes an operator's token.
func (c *Client) MarkUnknown(ctx context.Context, actionID, attemptID, reason string) (ActionRecord, error) {
	return c.changeAction(ctx, actionID, "/mark-unknown", map[string]string{"attempt_id": attemptID, "reason": reason})
}

func (c *Client) changeAction(ctx context.Context, id, verb string, body any) (ActionRecord, error) {
	return post[ActionRecord](ctx, c, actionPath(id)+verb, body)
}

func actionPath(id string) string { return "/actions/" + url.PathEscape(id) }

// Action reads an action as it is now.
func (c *Client) Action(ctx context.Context, id string) (ActionRecord, error) {
	return get[ActionRecord](ctx, c, actionPath(id))
}

// Actions lists actions, latest first.
func (c *Client) Actions(ctx context.Context, f ActionFilter) iter.Seq2[ActionRecord, error] {
	return pages[ActionRecord](ctx, c, "/actions", url.Values{
		"state":  {string(f.State)},
		"run_id": {f.RunID},
		"vendor": {f.Vendor},
		"budget": {f.Budget},
		"key":    {f.Key},
	})
}
