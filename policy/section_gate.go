package policy

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/sluice-console/sluice/internal/check"
	"github.com/sluice-console/sluice/internal/duration"
	"github.com/sluice-console/sluice/internal/problem"
)

// Limits on what the policy, or a call at the gate, may ask for.
const (
	MostAttempts     = 100
	MostBreakerCalls = 1000
)

// Gate holds the settings of the gate and its breakers.
type Gate struct {
	Lease         duration.Duration   `json:"lease" doc:"How long a grant lasts with no heartbeat, unless the call says."`
	MaxLease      duration.Duration   `json:"max_lease" doc:"The longest lease that is granted, whatever the call asks for."`
	MaxAttempts   int                 `json:"max_attempts" doc:"How many attempts a key has, unless its first call says."`
	KeyValidFor   duration.Duration   `json:"key_valid_for" doc:"How long a vendor remembers an idempotency key, unless the first call says."`
	SettleTime    duration.Duration   `json:"settle_time" doc:"How long after a lease's end a slow worker may still be in its call."`
	RecoverWithin duration.Duration   `json:"recover_within" doc:"How long an unknown outcome may try to recover before an operator is asked."`
	Breaker       Breaker             `json:"breaker"`
	Fallbacks     map[string][]string `json:"fallbacks" doc:"For each vendor, the vendors that may stand in for it."`
}

// Breaker says when the gate stops calls to a failing vendor, and when it lets them through again.
type Breaker struct {
	FailureRate float64           `json:"failure_rate" doc:"The share of failed and unknown calls above which it opens. 1 never opens it."`
	MinCalls    int               `json:"min_calls"`
	Window      duration.Duration `json:"window"`
	ProbeAfter  duration.Duration `json:"probe_after" doc:"How long it lets nothing through."`
	CloseAfter  int               `json:"close_after" doc:"How many probes in a row must succeed."`
}

func defaultGate() Gate {
	return Gate{
		Lease:         duration.Duration(time.Minute),
		MaxLease:      duration.Duration(duration.Day),
		MaxAttempts:   3,
		KeyValidFor:   duration.Duration(duration.Day),
		SettleTime:    duration.Duration(30 * time.Second),
		RecoverWithin: duration.Duration(5 * time.Minute),
		Breaker: Breaker{
			FailureRate: 0.5,
			MinCalls:    5,
			Window:      duration.Duration(time.Minute),
			ProbeAfter:  duration.Duration(30 * time.Second),
			CloseAfter:  3,
		},
		Fallbacks: map[string][]string{},
	}
}

func (g Gate) validate() error {
	return cmp.Or(
		positive("gate.lease", g.Lease),
		positive("gate.max_lease", g.MaxLease),
		check.Between("gate.max_attempts", g.MaxAttempts, 1, MostAttempts),
		positive("gate.key_valid_for", g.KeyValidFor),
		positive("gate.recover_within", g.RecoverWithin),
		check.Between("gate.breaker.failure_rate", g.Breaker.FailureRate, 0, 1),
		check.Between("gate.breaker.min_calls", g.Breaker.MinCalls, 1, MostBreakerCalls),
		positive("gate.breaker.window", g.Breaker.Window),
		positive("gate.breaker.probe_after", g.Breaker.ProbeAfter),
		check.Between("gate.breaker.close_after", g.Breaker.CloseAfter, 1, MostBreakerCalls),
		g.validateFallbacks(),
	)
}

func (g Gate) validateFallbacks() error {
	for _, vendor := range slices.Sorted(maps.Keys(g.Fallbacks)) {
		field := "gate.fallbacks." + vendor
		if slices.Contains(g.Fallbacks[vendor], vendor) {
			return problem.Field(field, "cannot list the vendor itself")
		}
		for _, name := range append([]string{vendor}, g.Fallbacks[vendor]...) {
			if err := check.Key(field, name); err != nil {
				return err
			}
		}
	}
	return nil
}
