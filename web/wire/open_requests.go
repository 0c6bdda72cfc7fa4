package wire

import (
	"net/http"
	"time"

	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/policy"
)

// mostOpenRequests is how many requests a token may have open, apart from waits. Each costs about 50 kB,
// even while it waits unread for a turn. A lower limit would do harm: a refused caller connects again at once,
// and thousands that do so keep people waiting behind them to be accepted.
const mostOpenRequests = 10_000

// openRequests counts each token's open requests. Urgent ones are counted apart, so that a flood of other work
// cannot keep out a result or a halt.
type openRequests struct {
	urgent, others *Slots
}

func newOpenRequests() openRequests {
	return openRequests{urgent: NewSlots(mostOpenRequests), others: NewSlots(mostOpenRequests)}
}

// take counts a request until Tokens.End, or refuses it and has its connection closed.
func (o openRequests) take(r *http.Request, exchange *Exchange) error {
	slots := o.others
	if isUrgent(r) {
		slots = o.urgent
	}
	// A person's tokens are counted apart here, so that their script cannot lock them out of the command line.
	token := policy.Actor{Project: exchange.Actor.Project, Name: exchange.Actor.TokenID}
	if !slots.Take(token) {
		exchange.closeConnection()
		const format = "this token already has %d requests open; send fewer at once, and try again"
		return problem.New(problem.Unavailable, "overloaded", format, mostOpenRequests).After(time.Second)
	}
	exchange.releaseSlot = func() { slots.Release(token) }
	return nil
}

// closeConnection makes the server hang up after its answer, since an idle connection takes memory too.
func (e *Exchange) closeConnection() { e.response.Header().Set("Connection", "close") }
