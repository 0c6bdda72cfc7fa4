package gate

import "github.com/sluice-console/sluice/store"

// Excused records that the attempt which is about to end badly does so through its caller, as when a vendor turns down
// a malformed request. The vendor's breaker then does not count it as bad, or one agent could stop everybody's calls.
// Only the gateway excuses an attempt, since only it has seen the vendor's answer.
type Excused struct {
	AttemptID string `json:"attempt_id"`
}

func (Excused) EventType() string { return "action.excused" }

func (Excused) Describe() string { return "did not count the call against its vendor" }

func (e Excused) apply(a *Action, _ store.Event) {
	a.Attempts[a.attemptIndex(e.AttemptID)].Excused = true
}

// excuseIf must come before the attempt's result. The breaker has already counted an attempt that has ended.
func (c command) excuseIf(callersFault bool, a Action, attempt Attempt) error {
	if !callersFault || !attempt.running() {
		return nil
	}
	return c.Append(a.ActionID, Excused{AttemptID: attempt.AttemptID})
}
