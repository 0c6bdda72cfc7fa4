package policy

import (
	"cmp"
	"regexp"
	"slices"

	"github.com/sluice-console/sluice/internal/duration"
	"github.com/sluice-console/sluice/internal/hours"
	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/internal/yamlfile"
)

// MaxSource is the size limit of a policy file, in bytes.
const MaxSource = 256 << 10

// Document is a project's policy. What a file leaves out has its default.
type Document struct {
	Currency      string        `json:"currency" doc:"The ISO 4217 code that amounts are shown in."`
	Reviews       Reviews       `json:"reviews"`
	Pressure      Pressure      `json:"pressure"`
	Gate          Gate          `json:"gate"`
	Budgets       Budgets       `json:"budgets"`
	Incidents     Incidents     `json:"incidents"`
	Notifications Notifications `json:"notifications"`
	Experiments   Experiments   `json:"experiments"`
	Rules         []Rule        `json:"rules"`

	Teams map[string]Team `json:"teams,omitempty" doc:"The teams that rules, requests and budgets may name."`
}

// Policy is a checked document with its rules compiled. Many goroutines share one, so nobody may change it.
type Policy struct {
	Document
	rules    []compiledRule
	warnings []string

	teams        map[string]compiledTeam
	hours        *hours.Schedule // These are the hours of reviews with no team.
	routingRules []Rule          // These rules have a Routing. They are in the order of the file.
}

func defaults() Document {
	return Document{
		Currency:      "USD",
		Reviews:       defaultReviews(),
		Pressure:      defaultPressure(),
		Gate:          defaultGate(),
		Budgets:       defaultBudgets(),
		Incidents:     defaultIncidents(),
		Notifications: defaultNotifications(),
		Experiments:   defaultExperiments(),
		Rules:         []Rule{},
	}
}

// Parse reads a policy in YAML or JSON. An error gives the line and the cause.
func Parse(source []byte) (*Policy, error) {
	if len(source) > MaxSource {
		const format = "the policy has %d bytes; the most is %d"
		return nil, problem.New(problem.TooLarge, "too_large", format, len(source), MaxSource)
	}
	p := &Policy{Document: defaults()}
	lines, err := yamlfile.Decode(source, &p.Document)
	if err != nil {
		return nil, err
	}
	p.fitDefaults(lines)
	if err := p.validate(); err != nil {
		return nil, lines.Locate(err)
	}
	p.rules, err = compileRules(p.Rules)
	if err != nil {
		return nil, lines.Locate(err)
	}
	if err := p.compileTeams(); err != nil {
		return nil, lines.Locate(err)
	}
	if err := p.compileRouting(lines); err != nil {
		return nil, lines.Locate(err)
	}
	if err := p.checkRouteConditions(); err != nil {
		return nil, lines.Locate(err)
	}
	p.warnings = p.findWarnings(lines)
	return p, nil
}

// fitDefaults moves a bound that the file left out, if its default contradicts a value that the file states.
// For example, a file that sets only max_in_flight: 2 is not refused for the default min_in_flight of 5.
func (d *Document) fitDefaults(lines yamlfile.Lines) {
	if _, stated := lines["pressure.min_in_flight"]; !stated {
		d.Pressure.MinInFlight = max(1, min(d.Pressure.MinInFlight, d.Pressure.MaxInFlight))
	}
	if _, stated := lines["pressure.max_in_flight"]; !stated {
		d.Pressure.MaxInFlight = max(d.Pressure.MinInFlight, d.Pressure.MaxInFlight)
	}
	if _, stated := lines["gate.max_lease"]; !stated {
		d.Gate.MaxLease = max(d.Gate.MaxLease, d.Gate.Lease)
	}
}

// ReadsFacts reports whether any rule reads a review's facts, so that a caller need not load them otherwise.
func (p *Policy) ReadsFacts() bool {
	return slices.ContainsFunc(p.rules, func(rule compiledRule) bool {
		return rule.when.reads("facts") || rule.cost.reads("facts") || rule.per.reads("facts")
	})
}

var currencyCode = regexp.MustCompile(`^[A-Z]{3}$`)

func (d *Document) validate() error {
	if !currencyCode.MatchString(d.Currency) {
		return problem.Field("currency", "must be a three-letter code in capitals, such as USD or EUR")
	}
	return cmp.Or(
		d.Reviews.validate(),
		d.Pressure.validate("pressure"),
		d.Gate.validate(),
		d.Budgets.validate(),
		d.Incidents.validate(),
		d.Notifications.validate(),
		d.Experiments.validate(),
	)
}

// positive refuses a duration of zero or less.
func positive(field string, d duration.Duration) error {
	if d <= 0 {
		return problem.Field(field, "must be longer than zero")
	}
	return nil
}
