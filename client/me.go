package client

import (
	"context"
	"net/http"
)

// Caller is who holds a token.
type Caller struct {
	Kind    string   `json:"kind"` // person, agent, monitor or lab
	Name    string   `json:"name"` // the person's, or else the token's
	Project string   `json:"project"`
	Roles   []string `json:"roles"`
}

// Me finds out whose token the client has.
func (c *Client) Me(ctx context.Context) (Caller, error) {
	return call[Caller](ctx, c, request{method: http.MethodGet, path: "/me"})
}
