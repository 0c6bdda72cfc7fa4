package wire

import (
	"context"
	"net/http"

	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/store"
)

// Exchange is what Authenticate has learnt of a request, for the server's log and metrics, and what the request holds.
// Handlers never read it: they get their actor as a result.
type Exchange struct {
	Actor policy.Actor // zero unless a token was accepted
	Waits bool         // it holds one of the token's slots for waiting

	// releaseSlot is nil unless openRequests has counted the request.
	releaseSlot func()
	// open is set while the request counts among its token's open ones. See floodWatch.
	open     bool
	response http.ResponseWriter // nil until Pace
	memory   *memory
	// These are nil unless the request has reserved from that allowance of its lane.
	turn, body, decoding, answer *reservation
	answerSize                   int // the most that LimitReads has reserved
}

type exchangeKey struct{}

// Begin returns the request to serve in place of r. Call End when it has been answered.
func (t *Tokens) Begin(r *http.Request) (*http.Request, *Exchange) {
	exchange := &Exchange{memory: t.memory}
	ctx := store.WithCaller(r.Context(), callerOf(r))
	return r.WithContext(context.WithValue(ctx, exchangeKey{}, exchange)), exchange
}

// callerOf names a request's share of the database's connections: its token's, or else its browser's.
// It goes by what was presented, since finding out who that is already takes a read.
func callerOf(r *http.Request) string {
	if token, presented := presentedToken(r); presented {
		return "token " + token
	}
	return "browser " + r.Header.Get("Cookie")
}

// exchangeOf finds what Begin made. A request that no server has begun gets an exchange that shares nothing.
func exchangeOf(ctx context.Context) *Exchange {
	if exchange, served := ctx.Value(exchangeKey{}).(*Exchange); served {
		return exchange
	}
	return &Exchange{memory: newMemory()}
}

// Answering gives back the turn and the memory for decoding. The server calls it as the answer begins.
// The body's own reservation stays until End, and stands for an answer that echoes the body.
func (e *Exchange) Answering() {
	e.decoding.release()
	e.turn.release()
}

// PrepareToWait gives back the memory for decoding before a request waits for a person, and reports whether it may
// wait. A request with a large body may not, since it would keep that body in memory all the while.
func PrepareToWait(ctx context.Context) bool {
	exchange := exchangeOf(ctx)
	if exchange.body != nil {
		return false
	}
	exchange.decoding.release()
	return true
}

// DoneDecoding gives back the memory for decoding before a request waits for a vendor. The body's own stays.
func DoneDecoding(ctx context.Context) { exchangeOf(ctx).decoding.release() }

// ReleaseBody gives back the memory of a body that has been passed on, before an answer that may stream for minutes.
// The caller must keep no reference to the body.
func ReleaseBody(ctx context.Context) {
	exchange := exchangeOf(ctx)
	exchange.body.release()
	exchange.body = nil
}

// LimitReads returns the context in which to read the answer to a request that changes nothing.
// A read of a large file or page then waits for memory as a large body does, and holds it until End.
func LimitReads(r *http.Request, reader policy.Actor) context.Context {
	exchange := exchangeOf(r.Context())
	return store.WithReserver(r.Context(), func(size int) (err error) {
		if size <= exchange.answerSize {
			return nil
		}
		// Two requests that waited for more while they held some could wait for each other.
		exchange.answer.release()
		exchange.answerSize = 0
		answers := exchange.memory.laneFor(r, reader).answers
		exchange.answer, err = answers.reserve(r.Context(), holderOf(reader), int64(size))
		if err != nil {
			return err
		}
		exchange.answerSize = size
		return nil
	})
}

// KeepAnswer gives back the memory for reading, but for an answer of size bytes that is ready to send.
func KeepAnswer(ctx context.Context, size int) { exchangeOf(ctx).answer.shrink(int64(size)) }

// End gives back what the request held.
func (t *Tokens) End(exchange *Exchange) {
	exchange.turn.release()
	exchange.decoding.release()
	exchange.body.release()
	exchange.answer.release()
	if exchange.releaseSlot != nil {
		exchange.releaseSlot()
	}
	if exchange.open {
		t.floods.open.Release(exchange.Actor)
	}
	if exchange.Waits {
		t.Waits.Release(exchange.Actor)
	}
}
