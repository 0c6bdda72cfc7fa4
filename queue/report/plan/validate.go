package plan

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/sluice-console/sluice/internal/check"
	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/internal/words"
)

const (
	maxItems   = 100
	maxRuns    = 1000
	maxSeconds = 7 * 24 * 60 * 60
)

// validate joins every problem with the plan. Like the checks that it calls, it goes on after a wrong value.
func (p *Plan) validate() error {
	return errors.Join(
		oneOf("schema", p.Schema, Version),
		check.Required("id", p.ID), check.Name("id", p.ID),
		check.Line("title", p.Title, check.MaxTitle),
		check.Key("environment", p.Environment),
		check.Required("hypothesis", p.Hypothesis), check.Text("hypothesis", p.Hypothesis, check.MaxNote),
		need(len(p.SteadyState) > 0, "steady_state", "is required: say what holds when all is well"),
		p.validateChecks(),
		p.validateNotApplicable(),
		check.Key("fault.boundary", p.Fault.Boundary),
		check.Key("fault.response", string(p.Fault.Response)),
		p.BlastRadius.validate(),
		p.validateTargets(),
		each("boundaries", p.Boundaries, Boundary.validate),
		p.validateBoundaryNames(),
		p.validateLab(),
	)
}

// need returns a problem with the field unless ok is true.
func need(ok bool, field, format string, args ...any) error {
	if ok {
		return nil
	}
	return problem.Field(field, format, args...)
}

// each validates the items of a list, and bounds its length.
func each[T any](field string, items []T, validate func(item T, field string) error) error {
	if err := check.Count(field, len(items), maxItems); err != nil {
		return err
	}
	var problems []error
	for i, item := range items {
		problems = append(problems, validate(item, fmt.Sprintf("%s[%d]", field, i)))
	}
	return errors.Join(problems...)
}

// oneOf accepts only the listed values, and suggests the one that was probably meant.
func oneOf[T ~string](field string, value T, allowed ...T) error {
	return suggest(check.OneOf(field, value, allowed...), value, allowed)
}

// unknownValueError is a problem that may end in a "did you mean". A plan can have a thousand of them,
// so the search for that word waits until the problem is shown.
type unknownValueError struct {
	error
	didYouMean func() string
}

func (e unknownValueError) Unwrap() error { return e.error }

// suggest adds the words that may have been meant to the problem with a value, if there is one.
func suggest[T ~string](err error, value T, known []T) error {
	if err == nil {
		return nil
	}
	return unknownValueError{err, func() string { return words.DidYouMean(value, known[:min(len(known), maxItems)]) }}
}

func namesOf[T any](items []T, name func(T) string) []string {
	names := make([]string, len(items))
	for i, item := range items {
		names[i] = name(item)
	}
	return names
}

// distinct refuses two items with one name.
func distinct[T any](field string, items []T, key string, name func(T) string) error {
	seen := map[string]bool{}
	return each(field, items, func(item T, field string) error {
		repeated := seen[name(item)] && name(item) != "" // a missing name has its own problem
		seen[name(item)] = true
		return need(!repeated, field+"."+key, "repeats %q; give each its own", name(item))
	})
}

func (p *Plan) validateChecks() error {
	var problems []error
	for _, kind := range Kinds() {
		problems = append(problems, p.Checks(kind).validate(string(kind)))
	}
	return errors.Join(
		errors.Join(problems...),
		p.Fault.Prove.validate("fault.prove"),
		p.Fault.Restored.validate("fault.restored"),
	)
}

func (c Checks) validate(field string) error {
	return errors.Join(each(field, c, Check.validate), distinct(field, c, "id", func(c Check) string { return c.ID }))
}

func (c Check) validate(field string) error {
	if c.ID == "" {
		return problem.Field(field, "is empty; write a sentence, or give an id, a probe and a condition")
	}
	return errors.Join(
		check.Name(field+".id", c.ID),
		check.Line(field+".description", c.Description, check.MaxTitle),
		oneOf(field+".answers", cmp.Or(c.Answers, Detected), Questions()...),
		errors.Join(c.problems(field)...),
	)
}

// Validate refuses a condition that no reading could meet. The field is where it stands.
func (c Condition) Validate(field string) error { return cmp.Or(c.problems(field)...) }

func (c Condition) problems(field string) []error {
	const notNumber = "must be a plain number such as 0 or 12.5, with no unit or separator"
	isRange := c.AtLeast.IsNumber() && c.AtMost.IsNumber()
	return []error{
		need(c.Equals == "" || IsCode(string(c.Equals)), field+".equals", "must be a number or a short code with no spaces"),
		need(c.AtLeast == "" || c.AtLeast.IsNumber(), field+".at_least", notNumber),
		need(c.AtMost == "" || c.AtMost.IsNumber(), field+".at_most", notNumber),
		need(!isRange || c.AtLeast.atMost(c.AtMost), field+".at_least", "is above at_most, so nothing can meet both"),
	}
}

var hostName = regexp.MustCompile(`^([A-Za-z0-9._-]{1,253}|[0-9A-Fa-f]*:[0-9A-Fa-f]*:[0-9A-Fa-f:.]*)$`)

func (b BlastRadius) validate() error {
	return errors.Join(
		check.Required("blast_radius.fixture_tenant", b.FixtureTenant),
		check.Name("blast_radius.fixture_tenant", b.FixtureTenant),
		check.Between("blast_radius.max_runs", b.MaxRuns, 1, maxRuns),
		check.Between("blast_radius.max_duration_seconds", b.MaxDurationSeconds, 1, maxSeconds),
		check.Between("blast_radius.call_budget", b.CallBudget, 0, 1_000_000_000),
		each("blast_radius.hosts", b.Hosts, func(host, field string) error {
			return need(hostName.MatchString(host), field,
				"must be one host's name or address, with no scheme, port or wildcard")
		}),
	)
}

func (p *Plan) validateTargets() error {
	return errors.Join(
		check.Between("recovery_target_minutes", p.RecoveryTargetMinutes, 0, maxSeconds/60),
		check.Between("detection_target_seconds", p.DetectionTargetSeconds, 0, maxSeconds),
		check.Between("recovery_point_seconds", *cmp.Or(p.RecoveryPointSeconds, new(0.0)), 0, maxSeconds),
		each("manual_steps", p.ManualSteps, func(step ManualStep, field string) error {
			return check.Key(field+".description", step.Description)
		}),
	)
}

var severalOwners = regexp.MustCompile(`(?i)[,;+&]|\sand\s`)

func (b Boundary) validate(field string) error {
	owners := strings.Join(b.RetryOwner, ", ")
	return errors.Join(
		cmp.Or(check.Key(field+".dependency", b.Dependency), check.Key(field+".name", b.Name)),
		need(strings.TrimSpace(owners) != "", field+".retry_owner", "is required: name the one layer that retries, or none"),
		need(!severalOwners.MatchString(owners), field+".retry_owner",
			"names more than one owner (%.80s), and their attempts would multiply; keep one and turn retries off in the rest",
			owners),
		check.Between(field+".max_attempts", b.MaxAttempts, 0, maxRuns),
		need(b.Fallback == "" || b.Fallback != b.Name, field+".fallback",
			"is the boundary itself; name another, or leave it out"),
	)
}

func (p *Plan) validateBoundaryNames() error {
	repeats := distinct("boundaries", p.Boundaries, "name", func(b Boundary) string { return b.Name })
	if p.Lab == nil {
		return repeats
	}
	return errors.Join(repeats, p.knowsBoundary("fault.boundary", p.Fault.Boundary))
}

func (p *Plan) knowsBoundary(field, name string) error {
	names := namesOf(p.Boundaries, func(b Boundary) string { return b.Name })
	err := need(slices.Contains(names, name), field, "is %q, which is not among the boundaries; add it there", name)
	return suggest(err, name, names)
}
