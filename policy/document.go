package policy

import (
	"cmp"
	"regexp"
	"slices"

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
}

// Policy is a checked document with its rules compiled. It is shared, and never changed.
type Policy struct {
	Document
	rules    []compiledRule
	warnings []string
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
		return nil, problem.New(problem.TooLarge, "too_large", "the policy has %d bytes; the most is %d", len(source), MaxSource)
	}
	p := &Policy{Document: defaults()}
	lines, err := yamlfile.Decode(source, &p.Document)
	if err != nil {
		return nil, err
	}
	if _, stated := lines["pressure.min_in_flight"]; !stated {
		p.Pressure.MinInFlight = max(1, min(p.Pressure.MinInFlight, p.Pressure.MaxInFlight))
	}
	if _, stated := lines["pressure.max_in_flight"]; !stated {
		p.Pressure.MaxInFlight = max(p.Pressure.MinInFlight, p.Pressure.MaxInFlight)
	}
	if _, stated := lines["gate.max_lease"]; !stated {
		p.Gate.MaxLease = max(p.Gate.MaxLease, p.Gate.Lease)
	}
	if err := p.validate(); err != nil {
		return nil, lines.Locate(err)
	}
	p.rules, err = compileRules(p.Rules)
	if err != nil {
		return nil, lines.Locate(err)
	}
	p.warnings = p.findWarnings(lines)
	return p, nil
}

// ReadsFacts reports whether any rule reads a review's facts, so that a caller need not load them otherwise.
func (p *Policy) ReadsFacts() bool {
	return slices.ContainsFunc(p.rules, func(rule compiledRule) bool {
		return rule.when.reads("facts") || rule.cost.reads("facts") || rule.per.reads("facts")
	})
}

var currencyCode = regexp.MustCompile(`^[A-Z]{3}$`)

func (d Document) validate() error {
	if !currencyCode.MatchString(d.Currency) {
		return problem.Field("currency", "must be a three-letter code in capitals, such as USD or EUR")
	}
	return cmp.Or(
		d.Reviews.validate(),
		d.Pressure.validate(),
		d.Gate.validate(),
		d.Budgets.validate(),
		d.Incidents.validate(),
		d.Notifications.validate(),
		d.Experiments.validate(),
	)
}
