package client

import (
	"context"
	"encoding/json"
	"iter"
	"net/http"
	"net/url"
	"time"
)

// Allow goes in a Ballot that approves. It also approves later reviews of the same action, from the same token and
// in the same run. Only For is required.
type Allow struct {
	For   Duration `json:"for"`
	Count int      `json:"count,omitempty"` // how many later reviews; zero for any number
	Total Money    `json:"total,omitempty"` // how much they may put at risk in all
	// Same names the arguments that must keep their values. If it is nil, all must. If it is empty, none must.
	Same []string `json:"same,omitzero"`
}

// Allowance is a person's approval of more of the same, and what is left of it.
type Allowance struct {
	ID       string `json:"id"`
	State    string `json:"state"` // "active", "used_up", "expired", "revoked" or "ended"
	By       string `json:"by"`
	ReviewID string `json:"review_id"` // the review that was approved with it

	Agent  string          `json:"agent"`
	RunID  string          `json:"run_id"`
	Action string          `json:"action"`
	Same   []string        `json:"same,omitzero"`  // as in Allow
	Args   json.RawMessage `json:"args,omitempty"` // the values that must stay the same

	Count     int   `json:"count,omitempty"` // zero for any number
	Used      int   `json:"used"`
	CountLeft *int  `json:"count_left,omitempty"` // nil for any number
	Total     Money `json:"total,omitempty"`
	TotalLeft Money `json:"total_left,omitempty"`

	CreatedAt time.Time `json:"created_at"`
	ExpiresAt time.Time `json:"expires_at"`
	EndedAt   time.Time `json:"ended_at,omitzero"` // set if it was ended before it expired
	Reason    string    `json:"reason,omitempty"`  // what ended it
}

// AllowanceFilter picks allowances. The zero value is those in force.
type AllowanceFilter struct {
	State string // "all" adds those that have expired or been ended
	RunID string
	Words string
}

// Allowances lists allowances, latest first.
func (c *Client) Allowances(ctx context.Context, f AllowanceFilter) iter.Seq2[Allowance, error] {
	return pages[Allowance](ctx, c, "/allowances", url.Values{"state": {f.State}, "run_id": {f.RunID}, "q": {f.Words}})
}

// Allowance reads one allowance.
func (c *Client) Allowance(ctx context.Context, id string) (Allowance, error) {
	return get[Allowance](ctx, c, allowancePath(id))
}

// RevokeAllowance ends an allowance and its unused approvals. It takes the token of an approver or an operator.
// An allowance that is over already stays as it is.
func (c *Client) RevokeAllowance(ctx context.Context, id string) (Allowance, error) {
	return call[Allowance](ctx, c, request{method: http.MethodDelete, path: allowancePath(id)})
}

func allowancePath(id string) string { return "/allowances/" + url.PathEscape(id) }
