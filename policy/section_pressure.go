package policy

import (
	"cmp"
	"time"

	"github.com/sluice-console/sluice/internal/check"
	"github.com/sluice-console/sluice/internal/duration"
)

// Pressure holds the settings that limit how much work agents may have waiting for people.
type Pressure struct {
	SLO           duration.Duration `json:"slo" doc:"The median wait above which the queue is congested."`
	MinInFlight   int               `json:"min_in_flight"`
	MaxInFlight   int               `json:"max_in_flight"`
	Window        duration.Duration `json:"window" doc:"How far back waits and pace are measured."`
	GrantTTL      duration.Duration `json:"grant_ttl" doc:"How long an unused admission lasts, unless the request says."`
	Fill          float64           `json:"fill" doc:"The share of one SLO's work that may be in flight."`
	CongestedFill float64           `json:"congested_fill" doc:"That share while congested."`
	ClearBelow    float64           `json:"clear_below" doc:"The share of the SLO below which congestion ends."`
}

func defaultPressure() Pressure {
	return Pressure{
		SLO:           duration.Duration(15 * time.Minute),
		MinInFlight:   5,
		MaxInFlight:   100,
		Window:        duration.Duration(30 * time.Minute),
		GrantTTL:      duration.Duration(10 * time.Minute),
		Fill:          0.8,
		CongestedFill: 0.5,
		ClearBelow:    0.8,
	}
}

func (p Pressure) validate() error {
	const mostInFlight = 10_000_000
	return cmp.Or(
		positive("pressure.slo", p.SLO),
		positive("pressure.window", p.Window),
		positive("pressure.grant_ttl", p.GrantTTL),
		check.Between("pressure.min_in_flight", p.MinInFlight, 1, mostInFlight),
		check.Between("pressure.max_in_flight", p.MaxInFlight, p.MinInFlight, mostInFlight),
		check.Between("pressure.fill", p.Fill, 0.01, 1),
		check.Between("pressure.congested_fill", p.CongestedFill, 0.01, p.Fill),
		check.Between("pressure.clear_below", p.ClearBelow, 0.01, 1),
	)
}
