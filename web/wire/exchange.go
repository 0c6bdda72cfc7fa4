package wire

import (
	"context"
	"net/http"

	"github.com/sluice-console/sluice/policy"
)

// Exchange is what Authenticate has learnt of a request, for the server's log and metrics.
// Handlers never read it: they get their actor as a result.
type Exchange struct {
	Actor policy.Actor // zero unless a token was accepted
	Waits bool         // it holds one of the token's slots for waiting
}

type exchangeKey struct{}

// Begin returns the request to serve in place of r. Call End when it has been answered.
func (t *Tokens) Begin(r *http.Request) (*http.Request, *Exchange) {
	exchange := &Exchange{}
	return r.WithContext(context.WithValue(r.Context(), exchangeKey{}, exchange)), exchange
}

// End gives back what the request held.
func (t *Tokens) End(exchange *Exchange) {
	if exchange.Waits {
		t.Waits.Release(exchange.Actor)
	}
}
