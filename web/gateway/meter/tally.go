package meter

import (
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/sluice-console/sluice/internal/money"
)

// hiddenTokensPerSecond is how fast a model is taken to write while it shows nothing. Reasoning is paid for but not
// streamed, so without this a caller could save most of a call's cost by leaving just before its end.
const hiddenTokensPerSecond = 250

// lenient lets an answer's text be broken, as it is where a cap has cut a character in two.
var lenient = jsontext.AllowInvalidUTF8(true)

// Tally follows the answer to one call. Give it the whole answer with Answer, or each event of a stream with Event.
type Tally struct {
	api                  API
	price                Price
	hideUsage            bool
	unbounded, otherRate bool
	choices              int64
	likelyInput          int64
	mostOutput           int64
	hold, estimate       money.Amount

	// usage is the vendor's latest, if hasUsage. It is the call's whole usage only if final.
	usage           Usage
	hasUsage, final bool
	anthropic       anthropicUsage
	// streamed is true if the answer comes as events, and outputBytes is the size of what those have added to it.
	streamed    bool
	outputBytes int64
	failed      bool
}

// Charge is what a call is to be charged.
type Charge struct {
	Cost money.Amount
	// Usage is nil unless the vendor reported all that the call used.
	Usage *Usage
	// Estimated is true if Cost does not come from Usage. With a Usage, the call was not sold at the price's rates.
	Estimated bool
}

// Answer reads an answer that was not streamed.
func (t *Tally) Answer(body []byte) {
	t.streamed = false
	if t.api == Messages {
		var message struct {
			Usage anthropicUsage `json:"usage"`
		}
		if json.Unmarshal(body, &message, lenient) == nil {
			t.report(message.Usage.usage())
			t.final = true
		}
		return
	}
	var answer openAIAnswer
	if json.Unmarshal(body, &answer, lenient) == nil {
		t.report(answer.Usage.usage(t.api))
		// A background job is answered before it has run, and its usage so far says nothing of its cost.
		t.final = answer.Status != "queued" && answer.Status != "in_progress"
	}
}

type openAIAnswer struct {
	Status string      `json:"status"`
	Usage  openAIUsage `json:"usage"`
}

func (t *Tally) report(usage Usage, ok bool) {
	if ok {
		t.usage = usage
		t.hasUsage = true
	}
}

// Failed reports whether the vendor said, inside its stream, that the call went wrong.
func (t *Tally) Failed() bool { return t.failed }

// Charge prices the call from what has been read, after it has run for some time.
// An estimate is never more than the quote's hold.
func (t *Tally) Charge(elapsed time.Duration) Charge {
	switch complete := t.hasUsage && t.final; {
	case complete && t.otherRate && t.usage != (Usage{}):
		return Charge{Cost: t.hold, Usage: &t.usage, Estimated: true}
	case complete:
		return Charge{Cost: t.price.Cost(t.usage), Usage: &t.usage}
	case t.unbounded || !t.streamed:
		return Charge{Cost: t.estimate, Estimated: true}
	}
	usage := Usage{Input: t.likelyInput}
	if t.hasUsage {
		usage = t.usage
	}
	hidden := int64(elapsed.Seconds()*hiddenTokensPerSecond) * t.choices
	usage.Output = min(max(usage.Output, tokensIn(t.outputBytes), hidden), t.mostOutput)
	return Charge{Cost: min(t.price.Cost(usage), t.hold), Estimated: true}
}
