package wire

import (
	"context"
	"net/http"
	"strings"
	"time"

	"golang.org/x/time/rate"

	"github.com/sluice-console/sluice/internal/clock"
	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/internal/trace"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/policy/account"
)

// Tokens authenticates programs and holds them to their limits.
// Cookies count for nothing here, so no page elsewhere can forge a call.
type Tokens struct {
	// Waits counts the open long polls.
	Waits *Slots
	// OnFlood, if set, is told of a token that floods, at most once a minute, with its count of excess requests.
	OnFlood func(ctx context.Context, flooder policy.Actor, excess int)

	accounts *account.Service
	clock    clock.Clock
	limiter  rateLimiter
	memory   *memory
	floods   *floodWatch
	open     openRequests
}

// NewTokens returns the one Tokens that a server's endpoints share.
func NewTokens(accounts *account.Service, clock clock.Clock, limits Limits) *Tokens {
	return &Tokens{
		Waits:    NewSlots(limits.Waits),
		accounts: accounts,
		clock:    clock,
		limiter:  rateLimiter{perSecond: limits.RequestsPerSecond, buckets: map[holder]*rate.Limiter{}},
		memory:   newMemory(),
		floods:   newFloodWatch(),
		open:     newOpenRequests(),
	}
}

// Authenticate finds who made a request, from its bearer token, and counts the request against them.
func (t *Tokens) Authenticate(r *http.Request) (policy.Actor, error) {
	token, presented := presentedToken(r)
	if !presented {
		return policy.Actor{}, problem.New(problem.Unauthenticated, "unauthenticated",
			"send a token, as Authorization: Bearer TOKEN")
	}
	actor, err := t.accounts.Authenticate(r.Context(), token)
	if err != nil {
		return policy.Actor{}, err
	}
	actor.Trace = trace.FromTraceparent(r.Header.Values("Traceparent")...)
	if err := t.admit(r, actor); err != nil {
		return policy.Actor{}, err
	}
	return actor, nil
}

// PresentedToken returns the token that Authenticate has accepted. It is a secret, and must not be stored or logged.
func PresentedToken(r *http.Request) string {
	token, _ := presentedToken(r)
	return token
}

// presentedToken reads a bearer token. Senders that know only basic authentication give it as the password.
func presentedToken(r *http.Request) (token string, presented bool) {
	if key := r.Header.Get("X-Api-Key"); key != "" && isForGateway(r) && r.Header.Get("Authorization") == "" {
		return strings.TrimSpace(key), true
	}
	if _, password, basic := r.BasicAuth(); basic {
		return strings.TrimSpace(password), true
	}
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	return strings.TrimSpace(token), strings.EqualFold(scheme, "Bearer")
}

func (t *Tokens) admit(r *http.Request, actor policy.Actor) error {
	exchange, served := r.Context().Value(exchangeKey{}).(*Exchange)
	if !served || exchange.Actor.TokenID != "" { // a request counts once, however often it is authenticated
		return nil
	}
	exchange.Actor = actor
	refusal := t.holdToLimits(r, exchange)
	t.watchForFlood(r.Context(), exchange, refusal != nil)
	if refusal != nil {
		return refusal
	}
	return exchange.takeTurn(r)
}

func (t *Tokens) holdToLimits(r *http.Request, exchange *Exchange) error {
	actor := exchange.Actor
	if t.limiter.perSecond > 0 && !reportsAnAttempt(r) && !t.limiter.allow(actor, t.clock.Now()) {
		return limited(r, "%s may make %d requests a second; slow down, or raise the server's --rate-limit",
			actor.Name, t.limiter.perSecond)
	}
	if !mayWait(r) {
		return t.open.take(r, exchange)
	}
	exchange.Waits = t.Waits.Take(actor)
	if !exchange.Waits {
		exchange.closeConnection()
		return limited(r, "%s already has %d waits open; wait on /events for many at once, or raise the server's --max-waits",
			actor.Name, t.Waits.limit)
	}
	return nil
}

// limited answers senders of alerts and spans with 503, since Alertmanager drops what gets a 429.
func limited(r *http.Request, format string, args ...any) error {
	kind := problem.Throttled
	if strings.HasPrefix(r.URL.Path, "/api/v1/alerts") || r.URL.Path == "/v1/traces" {
		kind = problem.Unavailable
	}
	return problem.New(kind, "rate_limited", format, args...).After(time.Second)
}

// reportsAnAttempt is true of calls that no rate limit turns away: without them a known outcome would become unknown.
func reportsAnAttempt(r *http.Request) bool {
	path := r.URL.Path
	return r.Method == http.MethodPost && strings.HasPrefix(path, "/api/v1/actions/") &&
		(strings.HasSuffix(path, "/result") || strings.HasSuffix(path, "/heartbeat"))
}

// mayWait counts every call to MCP or the gateway, since nothing in its address says whether it waits.
func mayWait(r *http.Request) bool {
	return r.URL.Path == "/mcp" || isForGateway(r) || (r.URL.RawQuery != "" && r.URL.Query().Has("wait"))
}

// GatewayPrefix starts the gateway's paths, where a token may also come as X-Api-Key.
const GatewayPrefix = "/gateway/"

func isForGateway(r *http.Request) bool { return strings.HasPrefix(r.URL.Path, GatewayPrefix) }
