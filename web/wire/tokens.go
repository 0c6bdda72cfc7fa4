package wire

import (
	"net/http"
	"strings"

	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/internal/trace"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/policy/account"
)

// Tokens authenticates programs. Cookies count for nothing here, so no page elsewhere can forge a call.
type Tokens struct {
	accounts *account.Service
}

// NewTokens returns the one Tokens that a server's endpoints share.
func NewTokens(accounts *account.Service) *Tokens { return &Tokens{accounts: accounts} }

// Authenticate finds who made a request, from its bearer token.
// Senders that know only basic authentication give the token as the password.
func (t *Tokens) Authenticate(r *http.Request) (policy.Actor, error) {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if _, password, basic := r.BasicAuth(); basic {
		token = password
	} else if !strings.EqualFold(scheme, "Bearer") {
		return policy.Actor{}, problem.New(problem.Unauthenticated, "unauthenticated", "send a token, as Authorization: Bearer TOKEN")
	}
	actor, err := t.accounts.Authenticate(r.Context(), strings.TrimSpace(token))
	actor.Trace = trace.FromTraceparent(r.Header.Values("Traceparent")...)
	return actor, err
}
