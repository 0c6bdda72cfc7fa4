package lab

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net"
	"slices"
	"strconv"
	"strings"

	"github.com/sluice-console/sluice/internal/words"
	"github.com/sluice-console/sluice/lab/internal/packet"
	"github.com/sluice-console/sluice/lab/internal/probe"
	"github.com/sluice-console/sluice/lab/internal/proc"
	"github.com/sluice-console/sluice/queue/report/plan"
)

// references lists the variables that some parts of a plan use.
func references(parts ...any) []string {
	text, _ := json.Marshal(parts) // a plan's parts always encode
	return probe.References(string(text))
}

func (x *experiment) steps() []plan.Step {
	lab, fault := x.plan.Lab, x.plan.Fault
	return slices.Concat(lab.Setup, lab.BeforeEach, lab.Teardown, fault.Inject, fault.Restore)
}

// bindVariables sets the variables that are known from the start. Each port stays taken until the proxies have theirs.
func (x *experiment) bindVariables(ctx context.Context) error {
	x.bindGivenVariables()
	for _, name := range x.references {
		if _, bound := x.variables.Get(name); bound || !strings.HasPrefix(name, "port.") {
			continue
		}
		listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
		if err != nil {
			return err
		}
		x.closers = append(x.closers, listener)
		x.ports = append(x.ports, listener)
		_, port, _ := net.SplitHostPort(listener.Addr().String())
		x.variables.Set(name, port)
	}
	return nil
}

func (x *experiment) bindGivenVariables() {
	x.variables = probe.NewVariables(map[string]string{
		"experiment": x.id, "tenant": x.plan.BlastRadius.FixtureTenant, "environment": x.plan.Environment,
		"seed": strconv.FormatInt(*x.options.Seed, 10), "scratch": x.path("scratch"),
	})
	for name, value := range x.options.Variables {
		x.variables.Set("var."+name, value)
	}
}

// Refusals lists why Run would refuse a valid plan if it were given no Variables: an unknown variable, a host out of
// bounds, a rollback that needs a proxy. It starts nothing, and does not ask what this machine has.
func Refusals(p *plan.Plan) []error {
	if p.Lab == nil {
		return nil
	}
	x := newExperiment(p.ID, Options{Seed: new(int64)})
	x.adopt(p, nil)
	x.bindGivenVariables()
	refusals := []error{x.checkRollback(), x.checkHosts()}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(x.references))) {
		if !strings.HasPrefix(name, "env.") && !strings.HasPrefix(name, "port.") {
			refusals = append(refusals, x.checkVariable(name))
		}
	}
	return slices.DeleteFunc(refusals, func(err error) bool { return err == nil })
}

// checkPlan refuses a plan that cannot run here, or that would reach out of its bounds.
func (x *experiment) checkPlan() error {
	if wanted := x.options.Environment; wanted != "" && wanted != x.plan.Environment {
		return fmt.Errorf("the plan is for the environment %q, and this is %q", x.plan.Environment, wanted)
	}
	if x.plan.Fault.Response == plan.MemoryPressure && proc.CanLimitMemory != nil {
		return proc.CanLimitMemory
	}
	return cmp.Or(x.checkRollback(), x.checkVariables(), x.checkHosts())
}

func (x *experiment) checkRollback() error {
	for _, name := range references(x.plan.Fault.Restore, x.plan.Lab.Teardown) {
		if strings.HasPrefix(name, "proxy.") {
			return fmt.Errorf("a restore or teardown step uses ${%s}, which is gone if the runner dies; "+
				"call the dependency itself", name)
		}
	}
	return nil
}

func (x *experiment) checkVariables() error {
	for _, name := range x.references {
		if err := x.checkVariable(name); err != nil {
			return err
		}
	}
	return nil
}

func (x *experiment) checkVariable(name string) error {
	if _, bound := x.variables.Get(name); bound {
		return nil
	}
	known := []string{"run", "trace"} // These, and those that follow, get their values later.
	for _, proxy := range x.plan.Lab.Proxies {
		known = append(known, "proxy."+proxy.Boundary)
	}
	for _, step := range x.steps() {
		known = append(known, "var."+step.SaveAs)
	}
	if slices.Contains(known, name) {
		return nil
	}
	if key, ok := strings.CutPrefix(name, "env."); ok {
		return fmt.Errorf("the plan uses ${%s}; set %s in the environment", name, key)
	}
	known = append(known, slices.Sorted(maps.Keys(x.variables.All()))...)
	advice := cmp.Or(words.DidYouMean(name, known), "; write $${"+name+"} to pass it on as it is")
	return fmt.Errorf("the plan uses ${%s}, which is not a variable of the lab%s", name, advice)
}

// checkHosts looks at every address that is written in the plan, those handed to programs too.
// The lab's own connections are checked again as they are made; a program's cannot be.
func (x *experiment) checkHosts() error {
	caller := x.caller("preflight")
	for _, proxy := range x.plan.Lab.Proxies {
		if proxy.IsTCP() { // Left empty, it would make the user in postgres://app@${proxy.db} look like a host.
			caller.Own["proxy."+proxy.Boundary] = "127.0.0.1:0"
		}
	}
	for _, text := range x.addressed() {
		text, _ = caller.Expand(text) // what has no value yet is left out
		for _, host := range hostsIn(text) {
			if err := x.hosts().Check(host); err != nil {
				return err
			}
		}
	}
	return nil
}

// addressed lists the plan's texts that can send something somewhere.
func (x *experiment) addressed() []string {
	lab := x.plan.Lab
	calls := []plan.Call{{Command: lab.Worker.Command, Env: lab.Worker.Env}}
	for _, service := range lab.Services {
		calls = append(calls, plan.Call{Command: service.Command, Env: service.Env})
	}
	for _, proxy := range lab.Proxies {
		calls = append(calls, plan.Call{URL: proxy.Upstream}, plan.Call{URL: proxy.Toxiproxy})
	}
	for _, step := range x.steps() {
		calls = append(calls, step.Call)
	}
	for _, p := range lab.Probes {
		calls = append(calls, p.Call)
	}
	var texts []string
	for _, call := range calls {
		texts = append(texts, call.URL)
		texts = append(texts, call.Command...)
		texts = slices.AppendSeq(texts, maps.Values(call.Env))
	}
	return texts
}

// open starts the proxies and services, and asks the environment its name. A failure here is still a refusal.
func (x *experiment) open(ctx context.Context) error {
	if err := x.startProxies(ctx); err != nil {
		return err
	}
	for _, port := range x.ports {
		_ = port.Close() // it only kept the number
	}
	for _, service := range x.plan.Lab.Services {
		if service.Deferred {
			continue
		}
		if err := x.startService(ctx, service.Name); err != nil {
			return err
		}
	}
	x.servicesUp = true
	return x.checkEnvironment(ctx)
}

// abandon undoes what open did, for an experiment that will have no report.
func (x *experiment) abandon(ctx context.Context) error {
	x.rollBack(ctx)
	if len(x.journal.Outstanding()) > 0 {
		return fmt.Errorf("not everything was undone; run: sluice lab recover %s", x.id)
	}
	return errors.Join(packet.Abandon(x.options.Out), x.removeRecoveryState())
}
