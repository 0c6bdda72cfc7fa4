package policy

import (
	"maps"
	"slices"
	"strings"

	"github.com/sluice-console/sluice/internal/check"
	"github.com/sluice-console/sluice/internal/duration"
	"github.com/sluice-console/sluice/internal/hours"
	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/internal/words"
)

const maxTeams = 100

// Team is a group of people who decide some of the reviews. Its members are kept with the accounts.
type Team struct {
	Private bool        `json:"private,omitempty" doc:"Hides the team's reviews from everybody outside it."`
	Hours   *hours.Spec `json:"hours,omitempty" doc:"When the team works. Without them, it is always open."`

	// Each of these replaces the pressure setting of the same name. See Policy.PressureFor.
	SLO           *duration.Duration `json:"slo,omitempty"`
	MinInFlight   *int               `json:"min_in_flight,omitempty"`
	MaxInFlight   *int               `json:"max_in_flight,omitempty"`
	Window        *duration.Duration `json:"window,omitempty"`
	GrantTTL      *duration.Duration `json:"grant_ttl,omitempty"`
	Fill          *float64           `json:"fill,omitempty"`
	CongestedFill *float64           `json:"congested_fill,omitempty"`
	ClearBelow    *float64           `json:"clear_below,omitempty"`
	TurnAway      *string            `json:"turn_away,omitempty" enum:"reversible,costly"`
}

// compiledTeam is a team's settings, ready to use.
type compiledTeam struct {
	pressure Pressure
	hours    *hours.Schedule
}

// TeamNames lists the teams in alphabetical order.
func (p *Policy) TeamNames() []string { return slices.Sorted(maps.Keys(p.Teams)) }

// HasTeam reports whether the policy declares the team.
func (p *Policy) HasTeam(name string) bool {
	_, declared := p.Teams[name]
	return declared
}

// IsPrivate reports whether the policy declares the team, and as private.
func (p *Policy) IsPrivate(team string) bool { return p.Teams[team].Private }

// CheckTeam refuses a name that the policy does not declare, as a fault in field. It accepts the empty name.
func (p *Policy) CheckTeam(field, name string) error {
	if name == "" || p.HasTeam(name) {
		return nil
	}
	if len(p.Teams) == 0 {
		return problem.Field(field, "names the team %.70q, but the policy has no teams; add it under teams", name)
	}
	if meant, found := words.Closest(name, p.TeamNames()); found {
		return problem.Field(field, "names the team %.70q, which the policy does not have; did you mean %s?", name, meant)
	}
	const format = "names the team %.70q, which the policy does not have; its teams are %s"
	return problem.Field(field, format, name, strings.Join(p.TeamNames(), ", "))
}

// PressureFor gives the pressure settings of a team: its own, and the project's where it has none. Hours are the
// exception, since pressure.hours is only for reviews with no team. An empty or unknown name gives the project's.
func (p *Policy) PressureFor(team string) Pressure {
	if compiled, declared := p.teams[team]; declared {
		return compiled.pressure
	}
	return p.Pressure
}

// HoursFor gives a team's working hours, or those of pressure.hours for the empty name. Nil means always open.
func (p *Policy) HoursFor(team string) *hours.Schedule {
	if team == "" {
		return p.hours
	}
	return p.teams[team].hours
}

// compileTeams checks the teams and all working hours, and prepares them.
func (p *Policy) compileTeams() (err error) {
	p.hours, err = hours.Parse("pressure.hours", p.Pressure.Hours)
	if err != nil {
		return err
	}
	if err := check.Count("teams", len(p.Teams), maxTeams); err != nil {
		return err
	}
	p.teams = map[string]compiledTeam{}
	spellings := map[string]string{}
	for _, name := range p.TeamNames() {
		field := "teams." + name
		if other, taken := spellings[strings.ToLower(name)]; taken {
			return problem.Field(field, "differs from the team %s only by capitals; keep one", other)
		}
		spellings[strings.ToLower(name)] = name
		if err := check.Name(field, name); err != nil {
			return err
		}
		p.teams[name], err = p.Teams[name].compile(field, p.Pressure)
		if err != nil {
			return err
		}
	}
	return nil
}

func (t Team) compile(field string, project Pressure) (compiledTeam, error) {
	pressure := t.over(project)
	if err := pressure.validate(field); err != nil {
		return compiledTeam{}, err
	}
	schedule, err := hours.Parse(field+".hours", t.Hours)
	return compiledTeam{pressure: pressure, hours: schedule}, err
}

// over lays the team's settings over the project's. A bound that the team leaves out gives way to one that it states.
func (t Team) over(project Pressure) Pressure {
	p := project
	p.Hours = t.Hours
	override(&p.SLO, t.SLO)
	override(&p.MinInFlight, t.MinInFlight)
	override(&p.MaxInFlight, t.MaxInFlight)
	override(&p.Window, t.Window)
	override(&p.GrantTTL, t.GrantTTL)
	override(&p.Fill, t.Fill)
	override(&p.CongestedFill, t.CongestedFill)
	override(&p.ClearBelow, t.ClearBelow)
	override(&p.TurnAway, t.TurnAway)
	if t.MinInFlight == nil {
		p.MinInFlight = max(1, min(p.MinInFlight, p.MaxInFlight))
	}
	if t.MaxInFlight == nil {
		p.MaxInFlight = max(p.MinInFlight, p.MaxInFlight)
	}
	if t.CongestedFill == nil {
		p.CongestedFill = min(p.CongestedFill, p.Fill)
	}
	return p
}

func override[T any](setting, stated *T) {
	if stated != nil {
		*setting = *stated
	}
}
