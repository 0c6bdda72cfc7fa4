package wire

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/sluice-console/sluice/internal/clock"
	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/policy"
)

func TestATokenWithTooManyOpenRequestsIsHungUpOnAndNobodyElseIs(t *testing.T) {
	t.Parallel()
	const waits = 5000
	tokens := NewTokens(nil, clock.System{}, Limits{Waits: waits})
	send := func(sender policy.Actor, r *http.Request) (exchange *Exchange, hungUp bool, err error) {
		response := httptest.NewRecorder()
		r, exchange = tokens.Begin(r)
		exchange.Pace(response)
		err = tokens.admit(r, sender)
		return exchange, response.Header().Get("Connection") == "close", err
	}
	admit := func(what string, sender policy.Actor, r *http.Request) *Exchange {
		exchange, hungUp, err := send(sender, r)
		if err != nil || hungUp {
			t.Fatalf("%s got %v, and hung up is %t", what, err, hungUp)
		}
		return exchange
	}
	refuse := func(sender policy.Actor, r *http.Request, kind problem.Kind) {
		exchange, hungUp, err := send(sender, r)
		if !problem.Is(err, kind) || !hungUp {
			t.Fatalf("one request too many got %v, and hung up is %t", err, hungUp)
		}
		tokens.End(exchange)
	}
	read := httptest.NewRequest(http.MethodGet, "/api/v1/reviews", nil)
	poll := httptest.NewRequest(http.MethodGet, "/api/v1/reviews/1?wait=30s", nil)
	script := dana
	script.TokenID = "script"

	for _, looping := range []policy.Actor{agent("looping"), script} {
		var last *Exchange
		for range mostOpenRequests {
			last = admit("a request within the limit", looping, read)
		}
		refuse(looping, post("/api/v1/reviews", nil), problem.Unavailable)
		refuse(looping, read, problem.Unavailable)
		admit("its result", looping, post("/api/v1/actions/1/result", nil))
		admit("its halt", looping, post("/api/v1/halts", nil))
		for range waits {
			admit("its long poll", looping, poll)
		}
		refuse(looping, poll, problem.Throttled)
		admit("another agent", agent("quiet"), read)
		admit("a person's other token", dana, post("/api/v1/reviews/1/decision", nil))

		tokens.End(last)
		admit("a request after one has ended", looping, read)
	}
}
