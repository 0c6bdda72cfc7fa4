package client

import (
	"context"
	"encoding/json"
	"time"
)

// Recovery says how a worker can get past an unknown outcome by itself.
type Recovery string

// The ways to recover. Sluice assumes NoRecovery, in which case an operator decides.
const (
	NoRecovery        Recovery = "none"
	RecoverByLookup   Recovery = "lookup"     // you can ask the vendor what happened
	RecoverByRetrying Recovery = "idempotent" // you give the vendor the key, and it applies one key once
)

// ActionRequest asks to go ahead with one side effect. Only Key and Action are required.
type ActionRequest struct {
	// Key is your stable name for this side effect. Its first grant fixes Action, Vendor, Budget, Cost and Recovery.
	Key             string            `json:"key"`
	Action          Action            `json:"action"`
	AttemptID       string            `json:"attempt_id,omitempty"` // the client generates it; never store or reuse one
	ReviewID        string            `json:"review_id,omitempty"`  // the approval
	Budget          string            `json:"budget,omitempty"`
	Cost            Money             `json:"cost,omitempty"` // how much to hold
	Vendor          string            `json:"vendor,omitempty"`
	FallbackFor     string            `json:"fallback_for,omitempty"` // an action's ID or key
	Compensates     string            `json:"compensates,omitempty"`  // an action's ID or key
	Inputs          map[string]string `json:"inputs,omitempty"`
	Irreversibility Irreversibility   `json:"irreversibility,omitempty"`
	Deadline        time.Time         `json:"deadline,omitzero"`
	Blocks          int               `json:"blocks,omitempty"`
	Recovery        Recovery          `json:"recovery,omitempty"`
	KeyValidFor     Duration          `json:"key_valid_for,omitempty"`
	MaxAttempts     int               `json:"max_attempts,omitempty"`
	Lease           Duration          `json:"lease,omitempty"`
	RunID           string            `json:"run_id,omitempty"`
	TraceID         string            `json:"trace_id,omitempty"`
	RootTraceID     string            `json:"root_trace_id,omitempty"`

	// Lookup asks the vendor what became of the key.
	// Gate calls it when Recovery is RecoverByLookup and the outcome is unknown.
	Lookup func(ctx context.Context) (Finding, error) `json:"-"`
	// NoWait makes Gate return a refusal instead of waiting for money, another worker or a person.
	NoWait bool `json:"-"`
}

// ActionState is how far an action, or one attempt at it, has got.
type ActionState string

// The states of an action.
const (
	Running   ActionState = "running"
	Succeeded ActionState = "succeeded"
	Failed    ActionState = "failed" // surely not applied
	Unknown   ActionState = "unknown"
)

// ActionRecord is what Sluice knows of one side effect.
type ActionRecord struct {
	ID              string          `json:"id"`
	URL             string          `json:"url"`
	Key             string          `json:"key"`
	State           ActionState     `json:"state"`
	InDoubt         bool            `json:"in_doubt"`
	Action          ReviewedAction  `json:"action"`
	Result          json.RawMessage `json:"result"`
	RemoteID        string          `json:"remote_id"`
	Compensate      bool            `json:"compensate"`     // an operator asks you to undo it
	CompensatedBy   string          `json:"compensated_by"` // the action that then undid it
	Attempts        int             `json:"attempts"`
	MaxAttempts     int             `json:"max_attempts"`
	AttemptLog      []Attempt       `json:"attempt_log"`
	ReviewID        string          `json:"review_id"`
	OutcomeReviewID string          `json:"outcome_review_id"`
	SettlesAt       time.Time       `json:"settles_at,omitzero"`
	Budget          string          `json:"budget"`
	Cost            Money           `json:"cost"`
	Held            Money           `json:"held"`
	Spent           Money           `json:"spent"`
	Estimated       bool            `json:"estimated"` // Spent is an estimate: a model call ended with no usage
	Vendor          string          `json:"vendor"`
	FallbackFor     string          `json:"fallback_for"`
	Compensates     string          `json:"compensates"`
	Contradicted    bool            `json:"contradicted"`
	RunID           string          `json:"run_id"`
	CreatedAt       time.Time       `json:"created_at"`
}

// Attempt is one grant, and how it ended.
type Attempt struct {
	AttemptID string      `json:"attempt_id"`
	By        string      `json:"by"`
	State     ActionState `json:"state"`
	Found     string      `json:"found"` // "applied" or "not_applied", once a finding has settled it
	GrantedAt time.Time   `json:"granted_at"`
	Outputs   []Output    `json:"outputs"`
}

// Grant is the gate's answer. Make the call only if Proceed is true; otherwise it has already succeeded.
type Grant struct {
	ActionRecord
	Proceed      bool    `json:"proceed"`
	AttemptID    string  `json:"attempt_id"`
	LeaseSeconds float64 `json:"lease_seconds"`
	// LeaseEnd is by this machine's clock, and errs early. Start no call after it.
	LeaseEnd time.Time `json:"-"`
}

// Result is what came of a call. All of it is optional.
type Result struct {
	Value    any      `json:"result,omitempty"` // later calls under the key get it back
	Cost     Money    `json:"cost,omitempty"`   // by default the hold on success, and zero on failure
	RemoteID string   `json:"remote_id,omitempty"`
	Evidence any      `json:"evidence,omitempty"` // for an operator: a string, []Evidence or any JSON
	Outputs  []Output `json:"outputs,omitempty"`
}

// Output is something that a call made, with the checks that it passed or failed.
type Output struct {
	Label  string          `json:"label,omitempty"`
	URL    string          `json:"url,omitempty"`
	Checks map[string]bool `json:"checks,omitempty"`
}

// Finding is what a lookup at the vendor found.
type Finding struct {
	Applied   bool   `json:"applied"`
	AttemptID string `json:"attempt_id,omitempty"` // the latest when you looked; Gate fills it in
	Value     any    `json:"result,omitempty"`
	Cost      Money  `json:"cost,omitempty"`
	RemoteID  string `json:"remote_id,omitempty"`
	Evidence  any    `json:"evidence,omitempty"`
	Note      string `json:"note,omitempty"`
}

// ActionFilter picks actions. The zero value is all of them.
type ActionFilter struct {
	State  ActionState
	RunID  string
	Vendor string
	Budget string
	Key    string
}
