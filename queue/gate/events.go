package gate

import (
	"time"

	"github.com/sluice-console/sluice/internal/money"
	"github.com/sluice-console/sluice/queue/review"
)

// Granted records the go-ahead for one attempt. The action's ID is the subject of every event here.
type Granted struct {
	Terms
	Grant
	Attempt int `json:"attempt"` // The first attempt is number 1.
}

// Priced records the cost and the budget that a rule set at the first grant.
type Priced struct {
	Ref
	Rule string       `json:"rule"`
	Cost money.Amount `json:"cost,omitempty"` // A success is charged at least this.
}

// Counted records that a rule's up_to counted a call that came with no approval.
type Counted struct{ review.LimitCount }

// MarkedUnknown records that an operator ended a running attempt's lease, which leaves the attempt unknown.
type MarkedUnknown struct {
	Ref
	AttemptID string `json:"attempt_id"`
	Note      string `json:"note"`
}

// Extended records a heartbeat.
type Extended struct {
	AttemptID  string    `json:"attempt_id"`
	LeaseUntil time.Time `json:"lease_until"`
}

// Reported records what a worker said of its attempt.
type Reported struct {
	Ref
	Word
	AttemptID string       `json:"attempt_id"`
	Outcome   State        `json:"outcome"`
	Charged   money.Amount `json:"charged,omitempty"` // The action's spend moves by this.
}

// Lapsed records that Sluice stopped waiting for a worker, which leaves its attempt unknown.
type Lapsed struct {
	Ref
	AttemptID string `json:"attempt_id"`
	Cause     string `json:"cause"` // It is LeaseEnded or Restored.
}

// The causes for which an attempt lapses.
const (
	LeaseEnded = "lease_ended"
	Restored   = "restored"
	ByOperator = "operator" // See MarkedUnknown.
)

// Found records a finding: what somebody learnt from the vendor.
type Found struct {
	Ref
	Word
	Applied    bool         `json:"applied"`
	Source     Source       `json:"source"`
	Note       string       `json:"note,omitempty"`
	Compensate bool         `json:"compensate,omitempty"`
	Charged    money.Amount `json:"charged,omitempty"`
}

// BecameUnknown records that an action is in doubt. Settled follows it once, when the doubt ends.
type BecameUnknown struct {
	Ref
	Held      money.Amount `json:"held,omitempty"`
	Reason    string       `json:"reason"`
	RecoverBy time.Time    `json:"recover_by,omitzero"` // It is set if the agent may recover without an operator.
}

// OperatorAsked records the review in which an operator is to settle an unknown outcome.
type OperatorAsked struct {
	Ref
	ReviewID string `json:"review_id"`
}

// AttemptAllowed records that an operator lets the key be tried once more.
type AttemptAllowed struct {
	Ref
	Note      string    `json:"note,omitempty"`
	RecoverBy time.Time `json:"recover_by,omitzero"` // It is set if the action is still in doubt.
}

// Settled records the end of a doubt.
type Settled struct {
	Ref
	State     State  `json:"state"`
	Source    Source `json:"source"`
	Automatic bool   `json:"automatic,omitempty"` // It is true if no person settled it.
}

// Overran records a real cost above its hold, or any cost of an action that has no budget.
type Overran struct {
	Ref
	Held money.Amount `json:"held"`
	Cost money.Amount `json:"cost"`
}

// Contradicted records a result or a finding that does not agree with what was believed.
type Contradicted struct {
	Ref
	SecondSuccess bool   `json:"second_success,omitempty"` // The side effect may have happened twice.
	Detail        string `json:"detail"`
}

// FellBack records that an action was granted in place of another.
type FellBack struct {
	Ref
	For    Fallback          `json:"for"`
	Inputs map[string]string `json:"inputs,omitempty"`
}

func (Granted) EventType() string        { return "action.granted" }
func (Priced) EventType() string         { return "action.priced" }
func (Counted) EventType() string        { return "action.counted" }
func (MarkedUnknown) EventType() string  { return "action.marked_unknown" }
func (Extended) EventType() string       { return "action.extended" }
func (Reported) EventType() string       { return "action.reported" }
func (Lapsed) EventType() string         { return "action.lapsed" }
func (Found) EventType() string          { return "action.found" }
func (BecameUnknown) EventType() string  { return "action.unknown" }
func (OperatorAsked) EventType() string  { return "action.escalated" }
func (AttemptAllowed) EventType() string { return "action.attempt_allowed" }
func (Settled) EventType() string        { return "action.settled" }
func (Overran) EventType() string        { return "action.overran" }
func (Contradicted) EventType() string   { return "action.contradicted" }
func (FellBack) EventType() string       { return "action.fell_back" }
