package client

import (
	"context"
	"iter"
	"net/http"
	"net/url"
	"time"
)

// HaltRequest names one root trace, run, vendor or agent. With none, it is the whole project.
type HaltRequest struct {
	RootTraceID string `json:"root_trace_id,omitempty"`
	RunID       string `json:"run_id,omitempty"`
	Vendor      string `json:"vendor,omitempty"`
	Agent       string `json:"agent,omitempty"` // the name of its token
	Reason      string `json:"reason"`
}

// Halt is an operator's stop.
type Halt struct {
	HaltRequest
	ID string    `json:"id"`
	By string    `json:"by"`
	At time.Time `json:"at"`
	// Warning comes from Client.Halt if the project has never seen the target, whose name may be mistyped.
	Warning string `json:"warning,omitempty"`
}

// Halt stops all new actions for its target. Results are still accepted. It takes an operator's token.
func (c *Client) Halt(ctx context.Context, r HaltRequest) (Halt, error) {
	return post[Halt](ctx, c, "/halts", r)
}

// LiftHalt ends a halt. It takes an operator's token.
func (c *Client) LiftHalt(ctx context.Context, id string) error {
	_, err := call[struct{}](ctx, c, request{method: http.MethodDelete, path: "/halts/" + url.PathEscape(id)})
	return err
}

// Halts lists the halts in force.
func (c *Client) Halts(ctx context.Context) iter.Seq2[Halt, error] {
	return pages[Halt](ctx, c, "/halts", nil)
}
