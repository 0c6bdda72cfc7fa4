package gate

import (
	"cmp"
	"time"

	"github.com/sluice-console/sluice/internal/check"
	"github.com/sluice-console/sluice/internal/duration"
	"github.com/sluice-console/sluice/internal/money"
	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/internal/risk"
	"github.com/sluice-console/sluice/internal/trace"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/review"
)

// Request asks to go ahead with one side effect.
type Request struct {
	Key             string             `json:"key,omitempty" doc:"Your stable name for this side effect. Required, here or as Idempotency-Key."`
	AttemptID       string             `json:"attempt_id,omitempty" doc:"Random for each try, and never stored. Send it again only to repeat this very request."`
	Action          review.Action      `json:"action"`
	ReviewID        string             `json:"review_id,omitempty" doc:"The approval of this action. Without it, the gate looks for one."`
	Budget          string             `json:"budget,omitempty"`
	Cost            *money.Amount      `json:"cost,omitempty" doc:"How much to hold. A rule's cost raises it."`
	Vendor          string             `json:"vendor,omitempty" doc:"Who is called. Each vendor has a breaker."`
	FallbackFor     string             `json:"fallback_for,omitempty" doc:"The ID or key of the action that this stands in for."`
	Compensates     string             `json:"compensates,omitempty" doc:"The ID or key of the action that this undoes."`
	Inputs          map[string]string  `json:"inputs,omitempty" doc:"The version of each input that the work was made from."`
	Irreversibility risk.Level         `json:"irreversibility,omitempty" enum:"irreversible,costly,reversible" doc:"That of the approval, or else costly."`
	Deadline        time.Time          `json:"deadline,omitzero" doc:"Ranks any review that this action leads to."`
	Blocks          int                `json:"blocks,omitempty" doc:"How many downstream tasks wait for this."`
	Recovery        Recovery           `json:"recovery,omitempty" enum:"none,lookup,idempotent" doc:"How you can get past an unknown outcome. none by default."`
	KeyValidFor     *duration.Duration `json:"key_valid_for,omitempty" doc:"How long the vendor remembers an idempotent key."`
	MaxAttempts     int                `json:"max_attempts,omitempty"`
	Lease           duration.Duration  `json:"lease,omitempty" doc:"How long the grant lasts with no heartbeat. The policy's gate.max_lease caps it; go by lease_seconds."`
	trace.Origin

	// relayed is true of a request that Relay has made.
	relayed bool
	// Estimate makes this a metered call: see metered.go. Only the gateway sets it, so it is never read from JSON.
	Estimate *money.Amount `json:"-"`
}

func (q Request) validate() error {
	return cmp.Or(
		check.Key("key", q.Key),
		q.Action.Validate(),
		validateCost(q.Cost),
		check.Line("attempt_id", q.AttemptID, check.MaxKey),
		check.Line("review_id", q.ReviewID, check.MaxKey),
		check.Line("budget", q.Budget, check.MaxKey),
		check.Line("vendor", q.Vendor, check.MaxKey),
		check.Line("fallback_for", q.FallbackFor, check.MaxKey),
		check.Line("compensates", q.Compensates, check.MaxKey),
		review.ValidateInputs(q.Inputs),
		q.Irreversibility.Validate("irreversibility"),
		review.ValidateDeadline(q.Deadline),
		check.Between("blocks", q.Blocks, 0, review.MaxBlocks),
		check.OneOf("recovery", q.Recovery, NoRecovery, Lookup, Idempotent),
		check.Between("max_attempts", cmp.Or(q.MaxAttempts, 1), 1, policy.MostAttempts),
		q.Validate(),
	)
}

func validateCost(cost *money.Amount) error {
	if cost != nil && *cost < 0 {
		return problem.Field("cost", "cannot be negative; a budget owner records a refund as an adjustment")
	}
	return nil
}

// terms is what the request would fix if it were its key's first grant.
func (q Request) terms(id, digest string, rules policy.Gate, now time.Time) Terms {
	terms := Terms{
		Ref: Ref{
			ActionID:        id,
			Key:             q.Key,
			Name:            q.Action.Name,
			Vendor:          q.Vendor,
			Budget:          q.Budget,
			Irreversibility: q.Irreversibility,
			Origin:          q.Origin,
		},
		Digest:      digest,
		Cost:        costOr(q.Cost, 0),
		Recovery:    q.Recovery,
		MaxAttempts: cmp.Or(q.MaxAttempts, rules.MaxAttempts),
		Deadline:    q.Deadline.UTC().Truncate(time.Microsecond),
		Blocks:      q.Blocks,
	}
	if q.Recovery == Idempotent {
		validFor := cmp.Or(q.KeyValidFor, &rules.KeyValidFor)
		terms.KeyUntil = timeAfter(now, validFor.Std())
	}
	return terms
}
