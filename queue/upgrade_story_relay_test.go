package queue_test

import (
	"github.com/sluice-console/sluice/queue/gate"
	"github.com/sluice-console/sluice/queue/review"
)

// relayedCall has the gateway hold a call for a person, and then make it. The vendor turns the next one down.
func (f storyFixture) relayedCall() {
	send := review.Action{Name: "parcel.send", Args: []byte(`{"to":"Oslo"}`)}
	call := gate.Relay{
		Request:        gate.Request{Action: send, Vendor: "post"},
		Title:          "parcel.send at post",
		IdempotencyKey: "parcel-1",
	}
	f.Decide(f.dana, must(f.Gate.Relay(f.ctx, f.agent, call)).ReviewID, review.Approve)
	grant := must(f.Gate.Relay(f.ctx, f.agent, call)).Grant
	f.do(f.Gate.FinishRelayed(f.ctx, f.agent, grant, gate.Ending{Outcome: gate.Succeeded, Answer: []byte("sent")}))

	// With no key, the repeat waits for a person, who is shown the success.
	call.IdempotencyKey = ""
	f.do(f.Gate.Relay(f.ctx, f.agent, call))

	lookup := gate.Request{Action: review.Action{Name: "parcel.find"}, Vendor: "post"}
	grant = must(f.Gate.Relay(f.ctx, f.agent, gate.Relay{Request: lookup, Harmless: true})).Grant
	f.do(f.Gate.FinishRelayed(f.ctx, f.agent, grant, gate.Ending{Outcome: gate.Failed, CallersFault: true}))
}
