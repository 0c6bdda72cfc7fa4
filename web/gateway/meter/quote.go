package meter

import (
	"cmp"
	"strconv"

	"github.com/sluice-console/sluice/internal/money"
	"github.com/sluice-console/sluice/internal/problem"
)

// These turn sizes into the tokens of an estimate. They lean high: English has about four bytes to a token.
const (
	bytesPerToken    = 3
	usualImageTokens = 2_000
)

// Quote is a request with its price, ready to be sent.
type Quote struct {
	// Body is what to send. It differs from the request only where that had no output cap, or asked for no usage.
	Body []byte
	// OutputCap is the cap in Body, or zero.
	OutputCap int64
	// Unbounded is true if the request's size and cap do not bound its cost, so that the price's MaxCall is held.
	Unbounded bool
	// Hold is the most that the call can cost.
	Hold money.Amount
	// Estimate is what to charge if nothing is ever learnt of the answer. It is at most Hold.
	Estimate money.Amount

	// tally is what a new Tally starts from.
	tally Tally
}

// capFields names the member that caps the output, in each format that has any output.
var capFields = map[API]string{Chat: "max_completion_tokens", Responses: "max_output_tokens", Messages: "max_tokens"}

// Quote prices the request. It refuses one whose cost nothing bounds.
func (r Request) Quote(price Price) (Quote, error) {
	q := Quote{OutputCap: r.OutputCap}
	hasOutput := r.API != Embeddings && !r.noOutput
	if hasOutput {
		q.OutputCap = cmp.Or(r.OutputCap, price.MaxOutput)
	}
	uncapped := hasOutput && q.OutputCap == 0 && price.Output > 0
	q.Unbounded = r.Unbounded != "" || uncapped
	if q.Unbounded && price.MaxCall == 0 {
		return Quote{}, r.refuseUnbounded()
	}

	textBytes := r.Bytes - r.imageBytes
	mostInput := textBytes + r.addedTokens + r.images*mostImageTokens
	likelyInput := tokensIn(textBytes) + r.images*usualImageTokens
	mostOutput := (q.OutputCap + r.predictedBytes) * r.Choices
	q.Hold = price.mostFor(mostInput, mostOutput)
	q.Estimate = price.Cost(Usage{Input: likelyInput, Output: mostOutput})
	if q.Unbounded {
		q.Hold = max(q.Hold, price.MaxCall)
		q.Estimate = q.Hold
	}
	q.Body = r.bodyToSend(q.OutputCap)
	q.tally = Tally{
		api:         r.API,
		price:       price,
		hideUsage:   !r.wantsUsage,
		unbounded:   q.Unbounded,
		otherRate:   r.otherRate,
		streamed:    r.Stream,
		choices:     r.Choices,
		likelyInput: likelyInput,
		mostOutput:  mostOutput,
		hold:        q.Hold,
		estimate:    q.Estimate,
	}
	return q, nil
}

func tokensIn(bytes int64) int64 { return (bytes + bytesPerToken - 1) / bytesPerToken }

func (r Request) refuseUnbounded() error {
	const code = "unbounded_cost"
	if r.Unbounded == "" {
		const format = "nothing limits the length of this answer; set %s, or have max_output added to the price of %s"
		return problem.New(problem.Invalid, code, format, capFields[r.API], r.Model).At(capFields[r.API])
	}
	const format = "this request has %s, so its size does not say what it may cost; " +
		"leave that out, or have max_call added to the price of %s"
	return problem.New(problem.Invalid, code, format, r.Unbounded, r.Model)
}

// bodyToSend makes the cap that was priced bind the vendor, and makes a chat stream end with its usage.
func (r Request) bodyToSend(outputCap int64) []byte {
	addCap := outputCap != r.OutputCap
	addUsage := r.API == Chat && r.Stream && !r.wantsUsage
	if !addCap && !addUsage {
		return r.body
	}
	members := r.members
	if addCap {
		members = members.with(capFields[r.API], strconv.AppendInt(nil, outputCap, 10))
	}
	if addUsage {
		members = members.with("stream_options", r.streamOptions.with("include_usage", value("true")).encode())
	}
	return members.encode()
}

// Tally returns a new tally for the call's answer. It keeps no part of the request, which can then be freed.
func (q Quote) Tally() *Tally {
	tally := q.tally
	return &tally
}
