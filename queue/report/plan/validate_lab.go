package plan

import (
	"cmp"
	"errors"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/sluice-console/sluice/internal/check"
	"github.com/sluice-console/sluice/internal/words"
)

// validateLab holds a plan that the lab will run to more than a plan for people:
// every statement must be measurable, and every name must lead somewhere.
func (p *Plan) validateLab() error {
	lab := p.Lab
	if lab == nil {
		return nil
	}
	return errors.Join(
		need(p.RecoveryTargetMinutes > 0, "recovery_target_minutes",
			"is required with lab: it says how long to wait for recovery"),
		need(lab.FixtureRevision == "" || IsCode(lab.FixtureRevision), "lab.fixture_revision",
			"must be a short code with no spaces"),
		need(lab.FaultedRuns >= 0 && lab.FaultedRuns <= max(1, p.BlastRadius.MaxRuns), "lab.faulted_runs",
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
	return errors.Join(
		check.Name(field+".name", s.Name),
		s.validate(field),
		l.knowsProbe(field+".ready", s.Ready),
		need(!l.Probes[s.Ready].Worker, field+".ready", "must name a probe with a command or a url"),
	)
}

// knowsProbe leaves a plan with no probes, or too many, to validateProbes.
func (l *Lab) knowsProbe(field, name string) error {
	_, known := l.Probes[name]
	if known || name == "" || len(l.Probes) == 0 || len(l.Probes) > maxItems {
		return nil
	}
	// Every wrong check lists the names, so one that is far too long must not be repeated whole.
	clipped := namesOf(slices.Sorted(maps.Keys(l.Probes)), func(probe string) string { return words.Clip(probe, 80) })
	return oneOf(field, name, clipped...)
}

// canRead refuses a source whose probe is unknown, or is the worker's and has no such field.
func (l *Lab) canRead(field string, source Source) error {
	if !l.Probes[source.Probe].Worker {
		return l.knowsProbe(field+".probe", source.Probe)
	}
	first, _, _ := strings.Cut(source.Field, ".")
	return oneOf(field+".field", first, workerFields...)
}

func (l *Lab) knowsService(field, name string) error {
	names := namesOf(l.Services, func(s Service) string { return s.Name })
	err := need(name == "" || slices.Contains(names, name), field, "is %q, which is not among lab.services", name)
	return suggest(err, name, names)
}

func (l *Lab) validateProbes() error {
	if err := check.Count("lab.probes", len(l.Probes), maxItems); err != nil {
		return err
	}
	problems := []error{
		need(len(l.Probes) > 0, "lab.probes", "is required: the lab reads all its evidence through probes"),
	}
	for _, name := range slices.Sorted(maps.Keys(l.Probes)) {
		field := "lab.probes." + name
		probe := l.Probes[name]
		problems = append(problems,
			check.Name(field, name),
			need(exactlyOne(len(probe.Command) > 0, probe.URL != "", probe.Worker), field,
				"must have either a command or a url, or else worker: true"),
			need(!probe.Worker || !probe.Status, field+".status", "does not apply to the worker; read its field exit_code"),
		)
	}
	return errors.Join(problems...)
}

func exactlyOne(options ...bool) bool {
	return len(slices.DeleteFunc(options, func(set bool) bool { return !set })) == 1
}

var variableName = regexp.MustCompile(`^[A-Za-z0-9_-]*$`)

func (l *Lab) validateStep(s Step, field string) error {
	return errors.Join(
		need(exactlyOne(len(s.Command) > 0, s.URL != "", s.Stop != "", s.Start != ""), field,
			"must have exactly one of command, url, stop and start"),
		need(variableName.MatchString(s.SaveAs), field+".save_as", "must be letters, digits, _ and -"),
		l.knowsService(field+".stop", s.Stop), l.knowsService(field+".start", s.Start),
	)
}

// IsTCP reports whether the proxy is Toxiproxy's, and so passes bytes without reading them as HTTP.
func (p Proxy) IsTCP() bool { return p.Toxiproxy != "" || strings.HasPrefix(p.Upstream, "tcp://") }

func (p *Plan) validateProxy(proxy Proxy, field string) error {
	return errors.Join(
		p.knowsBoundary(field+".boundary", proxy.Boundary),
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
	var problems []error
	for _, kind := range Kinds() {
		problems = append(problems, each(string(kind), p.Checks(kind), p.Lab.measurable))
	}
	return errors.Join(problems...)
}

func (l *Lab) measurable(c Check, field string) error {
	return errors.Join(
		need(c.Probe != "", field, "has no probe, so the lab cannot measure it; give it a probe and a condition"),
		l.canRead(field, c.Source),
		need(c.Condition != Condition{}, field, "has no condition; add equals, at_least or at_most"),
		errors.Join(c.problems(field)...),
	)
}

func (p *Plan) validateEvidence() error {
	lab, evidence := p.Lab, p.Lab.Evidence
	var detection error
	if evidence.Detected != nil {
		detection = lab.measurable(*evidence.Detected, "lab.evidence.detected")
	}
	return errors.Join(
		detection,
		lab.canRead("lab.evidence.environment", evidence.Environment),
		lab.canRead("lab.evidence.effects", evidence.Effects),
		lab.canRead("lab.evidence.traces", evidence.Traces),
		lab.canRead("lab.evidence.incidents", evidence.Incidents),
		lab.canRead("lab.evidence.data_loss_seconds", evidence.DataLossSeconds),
		lab.canRead("lab.evidence.unrecovered", evidence.Unrecovered),
		need(len(p.BlastRadius.Hosts) == 0 || evidence.Environment.Probe != "", "blast_radius.hosts",
			"lists other hosts, so the lab must ask them which environment they are; add lab.evidence.environment"),
	)
}
