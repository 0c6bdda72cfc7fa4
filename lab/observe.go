package lab

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/sluice-console/sluice/lab/internal/probe"
	"github.com/sluice-console/sluice/queue/report"
	"github.com/sluice-console/sluice/queue/report/plan"
)

// observation is one check, read once. Its value is already redacted.
type observation struct {
	plan.Check
	kind  plan.Kind
	value plan.Value
	err   error
}

// good is false of a check that cannot be read. An abort condition is good while it does not hold.
func (o observation) good() bool { return o.err == nil && o.Holds(o.value) != (o.kind == plan.Abort) }

func (o observation) bad() bool { return o.err == nil && !o.good() }

func (o observation) String() string {
	if o.err != nil {
		return fmt.Sprintf("%s cannot be read (%v)", o.ID, o.err)
	}
	return fmt.Sprintf("%s is %s", o.ID, o.value)
}

type observations []observation

func (seen observations) of(kinds ...plan.Kind) observations {
	return slices.DeleteFunc(slices.Clone(seen), func(o observation) bool { return !slices.Contains(kinds, o.kind) })
}

// unmet describes the checks that are not good.
func (seen observations) unmet() []string {
	var unmet []string
	for _, o := range seen {
		if !o.good() {
			unmet = append(unmet, o.String())
		}
	}
	return unmet
}

// observe reads the plan's checks of some kinds.
func (x *experiment) observe(ctx context.Context, round *probe.Round, kinds ...plan.Kind) observations {
	var seen observations
	for _, kind := range kinds {
		seen = append(seen, x.read(ctx, round, kind, x.plan.Checks(kind))...)
	}
	return seen
}

func (x *experiment) read(ctx context.Context, round *probe.Round, kind plan.Kind, checks plan.Checks) observations {
	seen := make(observations, len(checks))
	for i, c := range checks {
		text, err := round.Text(ctx, c.Source)
		if text != string(c.Equals) { // what the plan itself says is no secret
			text = x.redact(text)
		}
		seen[i] = observation{Check: c, kind: kind, value: plan.Value(text), err: err}
	}
	return seen
}

func (x *experiment) record(seen observations, phase report.Phase, run string) {
	for _, o := range seen {
		reading := report.Reading{Phase: phase, Run: run, Value: o.value}
		if o.err != nil {
			reading.Error = errorCode(o.err)
			x.say("%s: %s", phase, o)
		}
		x.edit(func(r *report.Report) {
			c := r.Check(o.kind, o.ID)
			c.Readings = append(c.Readings, reading)
		})
	}
}

// errorCode is all that evidence keeps of why a reading failed.
func errorCode(err error) string {
	if errors.Is(err, probe.ErrNoField) {
		return "no_such_field"
	}
	return "probe_failed"
}

// redact keeps an ID, a number or a code. Anything else, or anything with a secret in it, becomes
// a stand-in that is the same for the same text, so that duplicates still show.
func (x *experiment) redact(text string) string {
	holdsSecret := slices.ContainsFunc(x.secrets(), func(secret string) bool { return strings.Contains(text, secret) })
	if text == "" || (plan.IsCode(text) && !holdsSecret) {
		return text
	}
	return "redacted-" + hexDigest(x.salt, text)[:12]
}

// secrets are the values that the plan takes from outside itself:
// the environment's, the caller's and those that steps save.
func (x *experiment) secrets() []string {
	const shortest = 8 // shorter values are in too much else by chance
	var secrets []string
	for _, name := range x.references {
		fromOutside := strings.HasPrefix(name, "env.") || strings.HasPrefix(name, "var.")
		if value, _ := x.variables.Get(name); fromOutside && len(value) >= shortest {
			secrets = append(secrets, value)
		}
	}
	return secrets
}
