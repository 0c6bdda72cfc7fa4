package plan

import (
	"cmp"
	"errors"
	"path"
	"slices"

	"github.com/sluice-console/sluice/internal/check"
)

func (p *Plan) validateFault() error {
	fault, lab := p.Fault, p.Lab
	if err := oneOf("fault.response", fault.Response, Responses()...); err != nil {
		return err // What the rest must be depends on the response.
	}
	return errors.Join(
		fault.validateTrigger(),
		p.validateFaultProxy(),
		fault.validateSettings(),
		lab.knowsService("fault.service", fault.Service),
		each("fault.inject", fault.Inject, lab.validateStep),
		each("fault.prove", fault.Prove, lab.measurable),
		each("fault.restore", fault.Restore, lab.validateStep),
		each("fault.restored", fault.Restored, lab.measurable),
	)
}

func (f Fault) validateTrigger() error {
	t := f.Trigger
	_, badPattern := path.Match(t.Path, "")
	countsCalls := f.Response.IsHTTP() || t.At.OnCall()
	return errors.Join(
		need(t.Description == "" || t != Trigger{Description: t.Description}, "fault.trigger",
			"is only a sentence, which the lab cannot follow; give at, attempt or offset"),
		oneOf("fault.trigger.at", cmp.Or(t.At, AtStart), Moments()...),
		need(t.At == "" || !f.Response.IsHTTP(), "fault.trigger.at",
			"does not apply to %s, which fires on a call; use attempt or offset", f.Response),
		need(t.At != AtEnd || f.Response == Command || f.Service != "", "fault.trigger.at",
			"can be end only for a command fault or a fault in a service"),
		check.Between("fault.trigger.attempt", t.Attempt, 0, 1_000_000),
		check.Between("fault.trigger.times", t.Times, 0, 1_000_000),
		need(t.Times == 0 || f.Response.IsHTTP(), "fault.trigger.times", "applies only to HTTP faults; use lasts"),
		need(badPattern == nil && (t.Path == "" || t.Path[0] == '/'), "fault.trigger.path",
			"must be a path such as /charges or /orders/*/pay"),
		need(countsCalls || (t.Attempt == 0 && t.Method == "" && t.Path == ""), "fault.trigger",
			"picks a call, so set at to before_effect or after_effect"),
		need(!t.Random || t.Attempt > 1 || t.Offset > 0, "fault.trigger.random",
			"needs an attempt above 1 or an offset to draw from"),
	)
}

func (p *Plan) validateFaultProxy() error {
	fault := p.Fault
	if _, known := p.Boundary(fault.Boundary); !known {
		return nil // validateBoundaryNames says so
	}
	countsCalls := fault.Response.IsHTTP() || fault.Trigger.At.OnCall()
	proxy, proxied := p.Lab.Proxy(fault.Boundary)
	boundary, _ := p.Boundary(fault.Boundary)
	fallback, fallbackProxied := p.Lab.Proxy(boundary.Fallback)
	return errors.Join(
		need(!countsCalls || (proxied && !proxy.IsTCP()), "fault.boundary",
			"needs an HTTP proxy for this fault; add one to lab.proxies with an http upstream"),
		need(!fault.Response.IsTCP() || (proxied && proxy.IsTCP()), "fault.boundary",
			"needs a TCP proxy for this fault; add one to lab.proxies with a tcp:// upstream"),
		need(fault.Response != StaleFallback || (fallbackProxied && !fallback.IsTCP()), "fault.response",
			"is stale_fallback, so the boundary needs a fallback that has an HTTP proxy of its own"),
	)
}

// validateSettings refuses a setting that the fault needs and lacks, or has and would ignore.
func (f Fault) validateSettings() error {
	type faults = []Response
	settings := []struct {
		name             string
		set              bool
		needed, optional faults
	}{
		{"delay", f.Delay > 0, faults{Slow, Latency}, faults{Redeliver}},
		{"retry_after", f.RetryAfter > 0, nil, faults{Throttle, Unavailable}},
		{"body", f.Body != "", nil, faults{Malformed, StaleFallback}},
		{"after_events", f.AfterEvents != 0, nil, faults{CutStream}},
		{"cut", f.Cut != "", nil, faults{CutStream}},
		{"redelivery", f.Redelivery != "", faults{Redeliver}, nil},
		{"rate_kb_per_s", f.RateKBPerS != 0, faults{Bandwidth}, nil},
		{"headroom_mb", f.HeadroomMB != 0, faults{MemoryPressure}, nil},
		{"service", f.Service != "", nil, faults{Kill, MemoryPressure, Redeliver}},
		{"inject", len(f.Inject) > 0, faults{Command}, nil},
		{"prove", len(f.Prove) > 0, faults{Command}, nil},
		{"restore", len(f.Restore) > 0, faults{Command}, nil},
		{"restored", len(f.Restored) > 0, nil, faults{Command}},
	}
	var problems []error
	for _, setting := range settings {
		needed := slices.Contains(setting.needed, f.Response)
		allowed := needed || slices.Contains(setting.optional, f.Response)
		problems = append(problems,
			need(setting.set || !needed, "fault."+setting.name, "is required for %s", f.Response),
			need(!setting.set || allowed, "fault."+setting.name, "does not apply to %s; remove it", f.Response),
		)
	}
	return errors.Join(
		errors.Join(problems...),
		oneOf("fault.cut", cmp.Or(f.Cut, MidEvent), Cuts()...),
		oneOf("fault.redelivery", cmp.Or(f.Redelivery, Late), Redeliveries()...),
		need(f.Redelivery != AfterRestart || f.Service != "", "fault.service",
			"is required for after_restart: name the receiver to restart"),
		check.Between("fault.after_events", f.AfterEvents, 0, 1_000_000),
		check.Between("fault.rate_kb_per_s", f.RateKBPerS, 0, 1_000_000),
		check.Between("fault.headroom_mb", f.HeadroomMB, 0, 1_000_000),
	)
}
