package client

import (
	"context"
	"fmt"
	"iter"
	"net/http"
	"net/url"
	"time"
)

// Ask submits a review and waits until it is no longer pending. A rejection is not an error:
// look at the review's State. If ctx ends first the review stays in the queue, and asking again resumes the wait.
func (c *Client) Ask(ctx context.Context, r ReviewRequest) (Review, error) {
	review, err := c.Submit(ctx, r)
	if err != nil {
		return review, err
	}
	if review.State != Pending {
		return review, nil
	}
	decided, err := c.Wait(ctx, review.ID)
	if err != nil {
		return review, err
	}
	return decided, nil
}

// Submit puts a review in the queue. While reviewers are behind, a reversible one
// with no admission waits here until it is let in.
func (c *Client) Submit(ctx context.Context, r ReviewRequest) (Review, error) {
	submit := request{method: http.MethodPost, path: "/reviews", body: r, waitOut: []string{"paused"}}
	review, err := call[Review](ctx, c, submit)
	if err != nil {
		return review, err
	}
	if review.ID == "" {
		return review, fmt.Errorf("sluice: the answer from %s is not Sluice's", c.url)
	}
	return review, nil
}

// Wait returns a review as soon as it is no longer pending.
func (c *Client) Wait(ctx context.Context, id string) (Review, error) {
	for {
		review, err := call[Review](ctx, c, request{method: http.MethodGet, path: reviewPath(id), wait: pollFor})
		if err != nil {
			return review, err
		}
		if review.State != Pending {
			return review, nil
		}
		if err := sleep(ctx, firstBackoff); err != nil { // a server that is shutting down answers at once
			return review, err
		}
	}
}

// Review reads a review as it is now.
func (c *Client) Review(ctx context.Context, id string) (Review, error) {
	return get[Review](ctx, c, reviewPath(id))
}

// Reviews lists reviews: pending ones in queue order, others latest first.
func (c *Client) Reviews(ctx context.Context, f ReviewFilter) iter.Seq2[Review, error] {
	return pages[Review](ctx, c, "/reviews", url.Values{
		"state":      {string(f.State)},
		"kind":       {f.Kind},
		"category":   {f.Category},
		"team":       {f.Team},
		"run_id":     {f.RunID},
		"key":        {f.Key},
		"q":          {f.Words},
		"agent":      {f.Agent},
		"owner":      {f.Owner},
		"action":     {f.Action},
		"decider":    {f.Decider},
		"outcome":    {string(f.Outcome)},
		"min_amount": {f.MinAmount},
		"max_amount": {f.MaxAmount},
		"from":       {timeParameter(f.From)},
		"to":         {timeParameter(f.To)},
	})
}

// timeParameter writes a time for a query, and the zero time as nothing.
func timeParameter(at time.Time) string {
	if at.IsZero() {
		return ""
	}
	return at.UTC().Format(time.RFC3339Nano)
}

// Decide casts a vote. It takes a personal token.
func (c *Client) Decide(ctx context.Context, id string, ballot Ballot) (Review, error) {
	return c.changeReview(ctx, id, "/decision", ballot)
}

// Cancel withdraws a pending review, or an approval that has not been used.
func (c *Client) Cancel(ctx context.Context, id, reason string) (Review, error) {
	return c.changeReview(ctx, id, "/cancel", map[string]string{"reason": reason})
}

// Reopening says what is different as a review returns to the queue. All of it is optional.
type Reopening struct {
	Timeout Duration          `json:"timeout,omitempty"`
	Inputs  map[string]string `json:"inputs,omitempty"`
	Note    string            `json:"note,omitempty"`
}

// Reopen puts an expired, stale or cancelled review back in the queue.
func (c *Client) Reopen(ctx context.Context, id string, r Reopening) (Review, error) {
	return c.changeReview(ctx, id, "/reopen", r)
}

// Comment adds a remark to a review's history. After a lost reply it may appear twice.
func (c *Client) Comment(ctx context.Context, id, text string) (Review, error) {
	return c.changeReview(ctx, id, "/comments", map[string]string{"text": text})
}

func (c *Client) changeReview(ctx context.Context, id, verb string, body any) (Review, error) {
	return post[Review](ctx, c, reviewPath(id)+verb, body)
}

func reviewPath(id string) string { return "/reviews/" + url.PathEscape(id) }

// CancelRun cancels a run's pending reviews and unused approvals.
func (c *Client) CancelRun(ctx context.Context, runID, reason string) error {
	_, err := post[struct{}](ctx, c, "/runs/cancel", map[string]string{"run_id": runID, "reason": reason})
	return err
}

// CancelAgentReviews cancels the pending reviews of the agent whose token has this name, and counts them.
// It takes an operator's token.
func (c *Client) CancelAgentReviews(ctx context.Context, agent, reason string) (int, error) {
	type answer struct {
		Cancelled int `json:"cancelled"`
	}
	got, err := post[answer](ctx, c, "/agents/cancel-reviews", map[string]string{"agent": agent, "reason": reason})
	return got.Cancelled, err
}

// Input names the version of something that work is made from.
type Input struct {
	Name     string `json:"name"`
	Version  string `json:"version"`
	Rollback bool   `json:"rollback,omitempty"` // allows a return to a superseded version
}

// SetInput makes a version current. Reviews and unused approvals that named another become stale.
func (c *Client) SetInput(ctx context.Context, input Input) error {
	_, err := call[struct{}](ctx, c, request{method: http.MethodPut, path: "/inputs", body: input})
	return err
}

// Upload stores a file of up to 16 MiB, and returns the ID to give as the content of evidence of type "file",
// or as the File of a question's option.
func (c *Client) Upload(ctx context.Context, name string, content []byte) (id string, err error) {
	file, err := call[struct {
		ID string `json:"id"`
	}](ctx, c, request{method: http.MethodPost, path: "/files", query: url.Values{"name": {name}}, body: content})
	return file.ID, err
}

// ApplyPolicy replaces the project's policy with a YAML or JSON document. It takes an admin's personal token.
func (c *Client) ApplyPolicy(ctx context.Context, source []byte) error {
	_, err := call[struct{}](ctx, c, request{method: http.MethodPut, path: "/policy", body: source})
	return err
}
