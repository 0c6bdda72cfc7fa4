package gateway

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/sluice-console/sluice/internal/exactjson"
	"github.com/sluice-console/sluice/queue/gate"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/web/gateway/meter"
	"github.com/sluice-console/sluice/web/wire"
)

// maxModelAnswer bounds an answer that is not streamed. The largest batch of embeddings is about half of it.
const maxModelAnswer = 64 << 20

// modelArguments are the arguments of a model call, as rules and people see them.
type modelArguments struct {
	Model           string `json:"model"`
	InputBytes      int64  `json:"input_bytes"`
	MaxOutputTokens int64  `json:"max_output_tokens"`
	Choices         int64  `json:"n"`
	Stream          bool   `json:"stream"`
	// Unbounded is true if the request's size and cap do not bound its cost.
	Unbounded bool   `json:"unbounded"`
	Digest    string `json:"digest"`
}

// modelCall is one metered call, from its price to its charge. Whichever way it ends, it is settled once, and before
// the caller has the end of its answer. So the caller's next call finds the hold released.
type modelCall struct {
	*request
	g      *Gateway
	toSend modelRequest
	stream bool
	tally  *meter.Tally
	grant  *gate.Answer

	sentAt time.Time
	// patience cuts the call off when the vendor has taken too long.
	patience *time.Timer
	// remoteID is the vendor's name for the request, which its support asks for.
	remoteID string
}

func (h modelHandler) serveMetered(r *request, api meter.API) error {
	c := &modelCall{request: r, g: h.g}
	relay, err := c.price(api, h.prices)
	if err != nil {
		return err
	}
	wire.DoneDecoding(r.Context())
	turn, err := h.g.admit(r.Context(), r.link, r.actor, relay)
	if err != nil {
		return err
	}
	c.grant = turn.Grant
	r.w.Header().Set("Sluice-Action-Id", c.grant.ActionID)

	ctx, release := h.g.detach(r.Context())
	defer release()
	stopRenewing := keepLease(ctx, c.grant.LeaseLeft, func(ctx context.Context) error {
		return h.g.q.Gate.RenewRelayed(ctx, r.actor, c.grant)
	})
	defer stopRenewing()
	return withAction(c.send(ctx), c.grant.ActionID)
}

// versionParameters are all that the query of a metered call may hold, since some servers merge it with the body.
var versionParameters = []string{"beta", "api-version"}

// price reads the request, and returns what to ask of the gate.
func (c *modelCall) price(api meter.API, prices priceList) (gate.Relay, error) {
	m, err := readModelRequest(c.request)
	if err != nil {
		return gate.Relay{}, err
	}
	for name := range m.query {
		if !slices.Contains(versionParameters, name) {
			return gate.Relay{}, ambiguous("the query has %.40q; give a model's settings in the body", name)
		}
	}
	asked, err := meter.Read(api, m.body)
	if err != nil {
		return gate.Relay{}, err
	}
	price, err := prices.priceFor(asked)
	if err != nil {
		return gate.Relay{}, err
	}
	quote, err := asked.Quote(price)
	if err != nil {
		return gate.Relay{}, err
	}
	args, err := exactjson.Marshal(modelArguments{
		Model:           asked.Model,
		InputBytes:      asked.Bytes,
		MaxOutputTokens: quote.OutputCap,
		Choices:         asked.Choices,
		Stream:          asked.Stream,
		Unbounded:       quote.Unbounded,
		Digest:          m.digest(c.request),
	})
	if err != nil {
		return gate.Relay{}, err
	}
	c.toSend = modelRequest{query: m.query, header: m.header, body: quote.Body}
	c.stream = asked.Stream
	c.tally = quote.Tally()

	// The amounts are copied, because a pointer into the quote would keep the prompt in memory.
	request := gate.Request{
		Action:      review.Action{Name: c.link.Name + "." + string(api), Args: args},
		Vendor:      c.link.Name,
		Budget:      c.link.Budget,
		Cost:        new(quote.Hold),
		Estimate:    new(quote.Estimate),
		MaxAttempts: 1,
		Origin:      c.origin,
	}
	return gate.Relay{Request: request, Title: "A call to a model at " + c.link.Name, Harmless: true}, nil
}

var errCallerLeft = errors.New("the caller left")

// send makes the call, settles it and answers. ctx ends only when the server stops.
//
// A stream is cut off when its caller leaves, which stops the vendor's work. A plain call is seen through, since the
// vendor would charge for it anyway, and its answer has the real usage.
func (c *modelCall) send(ctx context.Context) error {
	sending, cutOff := context.WithCancelCause(ctx)
	defer cutOff(nil)
	c.patience = time.AfterFunc(c.link.Timeout.Std(), func() { cutOff(os.ErrDeadlineExceeded) })
	defer c.patience.Stop()
	ignoreCaller := func() bool { return false }
	if c.stream {
		ignoreCaller = context.AfterFunc(c.Context(), func() { cutOff(errCallerLeft) })
		defer ignoreCaller()
	}

	answer, err := c.roundTrip(sending)
	if err != nil {
		return c.endUnanswered(ctx, err)
	}
	defer answer.Body.Close()
	c.remoteID = requestIDOf(answer.Header)
	switch isStream := strings.HasPrefix(strings.ToLower(answer.Header.Get("Content-Type")), "text/event-stream"); {
	case !isErrorOrSuccess(answer.StatusCode):
		why := fmt.Sprintf("%s sent status %d, and Sluice follows no redirect", c.link.Name, answer.StatusCode)
		c.settleFailure(ctx, why, false)
		return wire.NewProblem(http.StatusBadGateway, "upstream_failed", why)
	case isStream && answer.StatusCode < http.StatusBadRequest:
		return c.relayStream(ctx, answer, ignoreCaller)
	default:
		return c.relayWhole(ctx, answer)
	}
}

// roundTrip sends the request, and then lets go of the prompt: a stream may last far longer than it took to send.
func (c *modelCall) roundTrip(ctx context.Context) (*http.Response, error) {
	defer wire.ReleaseBody(c.Context())
	outbound, err := c.toSend.outbound(ctx, c.request)
	c.toSend = modelRequest{}
	if err != nil {
		return nil, &sendError{cause: err}
	}
	c.sentAt = time.Now()
	return c.link.RoundTrip(outbound)
}

// endUnanswered settles a call whose answer did not come, or did not come whole, and returns what to tell the caller.
func (c *modelCall) endUnanswered(ctx context.Context, err error) error {
	callerLeft := (c.stream && c.Context().Err() != nil) || errors.Is(err, errCallerLeft)
	if surelyNotSent(err) {
		detail := fmt.Sprintf("%s could not be reached (%s), so nothing was sent", c.link.Name, describeFailure(err))
		c.settleFailure(ctx, detail, callerLeft)
		return wire.NewProblem(http.StatusBadGateway, "upstream_unreachable", detail)
	}
	cause := gate.BrokeOff
	switch {
	case callerLeft:
		cause = gate.CallerLeft
	case ctx.Err() != nil:
		cause = gate.ServerStopped
	}
	c.settle(ctx, cause)
	detail := fmt.Sprintf("the answer of %s is not complete (%s)", c.link.Name, describeFailure(err))
	return wire.NewProblem(http.StatusBadGateway, "upstream_failed", detail)
}

// timeoutStatuses come from something in front of a model that has stopped waiting for it. The model may have run on,
// and be paid for. Vendors do not charge for any other error.
var timeoutStatuses = []int{http.StatusRequestTimeout, http.StatusGatewayTimeout, 524}

// relayWhole passes on an answer that is not a stream.
func (c *modelCall) relayWhole(ctx context.Context, answer *http.Response) error {
	status := answer.StatusCode
	body, err := io.ReadAll(io.LimitReader(answer.Body, maxModelAnswer+1))
	switch {
	case slices.Contains(timeoutStatuses, status):
		c.settle(ctx, gate.BrokeOff)
	case status >= http.StatusBadRequest:
		c.settleFailure(ctx, fmt.Sprintf("%s answered with status %d.", c.link.Name, status), isCallersFault(status))
	case err != nil:
		return c.endUnanswered(ctx, err)
	default:
		c.tally.Answer(body)
		c.settle(ctx, gate.NoUsage)
	}
	if len(body) > maxModelAnswer {
		const format = "%s answered with more than the %d MiB that Sluice passes on; ask for less at once"
		detail := fmt.Sprintf(format, c.link.Name, maxModelAnswer>>20)
		return wire.NewProblem(http.StatusBadGateway, "answer_too_large", detail)
	}
	beginAnswer(c.w, status, answer.Header)
	_, _ = c.w.Write(body) // If the caller has gone, nobody is left to tell.
	return nil
}

// settle charges what the tally has counted. The cause is recorded only if that has no usage.
func (c *modelCall) settle(ctx context.Context, cause string) {
	charge := c.tally.Charge(time.Since(c.sentAt))
	metering := gate.Metering{Result: gate.Result{Outcome: gate.Succeeded, Cost: &charge.Cost}}
	switch {
	case charge.Usage == nil:
		metering.EstimatedFor = cause
	case charge.Estimated:
		metering.EstimatedFor = gate.OtherRate
	default:
		metering.Result.Result, _ = exactjson.Marshal(charge.Usage) // Its fields are numbers.
	}
	c.record(ctx, metering)
}

// settleFailure releases the hold of a call that cost nothing. The evidence must hold none of the vendor's words.
func (c *modelCall) settleFailure(ctx context.Context, evidence string, callersFault bool) {
	result := gate.Result{Outcome: gate.Failed}
	result.Evidence, _ = exactjson.Marshal(evidence) // A string always encodes.
	c.record(ctx, gate.Metering{Result: result, CallersFault: callersFault})
}

// record stores how the call ended. If it cannot, the lease lapses and the grant's estimate is charged.
func (c *modelCall) record(ctx context.Context, metering gate.Metering) {
	metering.RemoteID = c.remoteID
	err := keepTrying(ctx, func(ctx context.Context) error {
		return c.g.q.Gate.SettleMetered(ctx, c.actor, c.grant, metering)
	})
	if err != nil {
		c.g.q.Store.Logger().Error("the cost of a model call could not be recorded, so its estimate will be charged",
			"project", c.actor.Project, "action_id", c.grant.ActionID, "error", err)
	}
}

var requestID = regexp.MustCompile(`^[\w-]{1,100}$`)

func requestIDOf(header http.Header) string {
	for _, name := range []string{"X-Request-Id", "Request-Id"} {
		if id := header.Get(name); requestID.MatchString(id) {
			return id
		}
	}
	return ""
}
