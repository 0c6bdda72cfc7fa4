package plan

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/sluice-console/sluice/internal/check"
)

// validateLab holds a plan that the lab will run to more than a plan for people:
// every statement must be measurable, and every name must lead somewhere.
func (p *Plan) validateLab() error {
	lab := p.Lab
	if lab == nil {
		return nil
	}
	return cmp.Or(
		need(p.RecoveryTargetMinutes > 0, "recovery_target_minutes",
			"is required with lab: it says how long to wait for recovery"),
		need(lab.FixtureRevision == "" || IsCode(lab.FixtureRevision), "lab.fixture_revision",
			"must be a short code with no spaces"),
		need(lab.FaultedRuns >= 0 && lab.FaultedRuns <= p.BlastRadius.MaxRuns, "lab.faulted_runs",
			"must be between 1 and blast_radius.max_runs"),
		lab.Worker.validate("lab.worker"),
		check.Between("lab.worker.restarts", lab.Worker.Restarts, 0, maxItems),
		check.Between("lab.settle.readings", cmp.Or(lab.Settle.Readings, 2), 2, maxItems),
		each("lab.services", lab.Services, lab.validateService),
		distinct("lab.services", lab.Services, "name", func(s Service) string { return s.Name }),
		each("lab.setup", lab.Setup, lab.validateStep),
		each("lab.before_each", lab.BeforeEach, lab.validateStep),
		each("lab.teardown", lab.Teardown, lab.validateStep),
		each("lab.proxies", lab.Proxies, p.validateProxy),
		distinct("lab.proxies", lab.Proxies, "boundary", func(p Proxy) string { return p.Boundary }),
		lab.validateProbes(),
		p.validateMeasurable(),
		p.validateEvidence(),
		p.validateFault(),
	)
}

func (p Process) validate(field string) error {
	return need(len(p.Command) > 0 && p.Command[0] != "", field+".command",
		"is required, as a list such as [python3, worker.py]")
}

func (l *Lab) validateService(s Service, field string) error {
	return cmp.Or(check.Name(field+".name", s.Name), s.validate(field), l.knowsProbe(field+".ready", s.Ready))
}

func (l *Lab) knowsProbe(field, name string) error {
	if name == "" {
		return nil
	}
	return check.OneOf(field, name, slices.Sorted(maps.Keys(l.Probes))...)
}

func (l *Lab) knowsService(field, name string) error {
	_, known := l.Service(name)
	return need(known || name == "", field, "is %q, which is not among lab.services", name)
}

func (l *Lab) validateProbes() error {
	for _, name := range slices.Sorted(maps.Keys(l.Probes)) {
		field := "lab.probes." + name
		probe := l.Probes[name]
		err := cmp.Or(
			check.Name(field, name),
			need(exactlyOne(len(probe.Command) > 0, probe.URL != ""), field, "must have either a command or a url"),
		)
		if err != nil {
			return err
		}
	}
	return cmp.Or(need(len(l.Probes) > 0, "lab.probes", "is required: the lab reads all its evidence through probes"),
		check.Count("lab.probes", len(l.Probes), maxItems))
}

func exactlyOne(options ...bool) bool {
	return len(slices.DeleteFunc(options, func(set bool) bool { return !set })) == 1
}

var variableName = regexp.MustCompile(`^[A-Za-z0-9_-]*$`)

func (l *Lab) validateStep(s Step, field string) error {
	return cmp.Or(
		need(exactlyOne(len(s.Command) > 0, s.URL != "", s.Stop != "", s.Start != ""), field,
			"must have exactly one of command, url, stop and start"),
		need(variableName.MatchString(s.SaveAs), field+".save_as", "must be letters, digits, _ and -"),
		l.knowsService(field+".stop", s.Stop), l.knowsService(field+".start", s.Start),
	)
}

// IsTCP reports whether the proxy is Toxiproxy's, and so passes bytes without reading them as HTTP.
func (p Proxy) IsTCP() bool { return p.Toxiproxy != "" || strings.HasPrefix(p.Upstream, "tcp://") }

func (p *Plan) validateProxy(proxy Proxy, field string) error {
	_, known := p.Boundary(proxy.Boundary)
	return cmp.Or(
		need(known, field+".boundary", "is %q, which is not among the boundaries; add it there", proxy.Boundary),
		check.Name(field+".boundary", proxy.Boundary),
		need(exactlyOne(proxy.Upstream != "", proxy.Name != ""), field,
			"must have either an upstream, or the name of a proxy in a running Toxiproxy"),
		need(proxy.Name == "" || proxy.Toxiproxy != "", field+".name",
			"needs toxiproxy, the URL of the Toxiproxy that has it"),
		need(proxy.Toxiproxy == "" || proxy.Upstream == "" || strings.HasPrefix(proxy.Upstream, "tcp://"),
			field+".upstream", "must be tcp://host:port for Toxiproxy"),
	)
}

func (p *Plan) validateMeasurable() error {
	for _, kind := range Kinds() {
		if err := each(string(kind), p.Checks(kind), p.Lab.measurable); err != nil {
			return err
		}
	}
	return nil
}

func (l *Lab) measurable(c Check, field string) error {
	return cmp.Or(
		need(c.Probe != "", field, "has no probe, so the lab cannot measure it; give it a probe and a condition"),
		l.knowsProbe(field+".probe", c.Probe),
		need(c.Condition != Condition{}, field, "has no condition; add equals, at_least or at_most"),
		c.Validate(field),
	)
}

func (p *Plan) validateEvidence() error {
	lab, evidence := p.Lab, p.Lab.Evidence
	if evidence.Detected != nil {
		if err := lab.measurable(*evidence.Detected, "lab.evidence.detected"); err != nil {
			return err
		}
	}
	return cmp.Or(
		lab.knowsProbe("lab.evidence.environment.probe", evidence.Environment.Probe),
		lab.knowsProbe("lab.evidence.effects.probe", evidence.Effects.Probe),
		lab.knowsProbe("lab.evidence.traces.probe", evidence.Traces.Probe),
		lab.knowsProbe("lab.evidence.incidents.probe", evidence.Incidents.Probe),
		lab.knowsProbe("lab.evidence.data_loss_seconds.probe", evidence.DataLossSeconds.Probe),
		lab.knowsProbe("lab.evidence.unrecovered.probe", evidence.Unrecovered.Probe),
		need(len(p.BlastRadius.Hosts) == 0 || evidence.Environment.Probe != "", "blast_radius.hosts",
			"lists other hosts, so the lab must ask them which environment they are; add lab.evidence.environment"),
	)
}
