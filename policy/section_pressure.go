package policy

import (
	"cmp"
	"time"

	"github.com/sluice-console/sluice/internal/check"
	"github.com/sluice-console/sluice/internal/duration"
	"github.com/sluice-console/sluice/internal/hours"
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
	TurnAway      string            `json:"turn_away,omitempty" enum:"reversible,costly" doc:"What a paused queue refuses without an admission. costly includes reversible, the default."`
	Hours         *hours.Spec       `json:"hours,omitempty" doc:"When reviews with no team are worked on."`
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

// validate names its faults under section, which is pressure or a team.
func (p Pressure) validate(section string) error {
	const mostInFlight = 10_000_000
	return cmp.Or(
		positive(section+".slo", p.SLO),
		positive(section+".window", p.Window),
		positive(section+".grant_ttl", p.GrantTTL),
		check.Between(section+".min_in_flight", p.MinInFlight, 1, mostInFlight),
		check.Between(section+".max_in_flight", p.MaxInFlight, p.MinInFlight, mostInFlight),
		check.Between(section+".fill", p.Fill, 0.01, 1),
		check.Between(section+".congested_fill", p.CongestedFill, 0.01, p.Fill),
		check.Between(section+".clear_below", p.ClearBelow, 0.01, 1),
		check.OneOf(section+".turn_away", cmp.Or(p.TurnAway, "reversible"), "reversible", "costly"),
	)
}
