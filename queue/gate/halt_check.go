package gate

import (
	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/internal/trace"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/store"
)

// checkHalts looks at the key's first grant and at the approval as well as at this call. So an agent cannot avoid
// a halt by leaving out its run or its trace, or by handing its approval to another agent.
func (c *call) checkHalts() error {
	scope := haltScope{
		vendor:  c.terms.Vendor,
		agents:  []string{c.actor.Name},
		origins: []trace.Origin{c.terms.Origin, c.request.Origin},
	}
	if c.approval != nil {
		scope.agents = append(scope.agents, policy.NameOf(c.approval.SubmittedBy))
		scope.origins = append(scope.origins, c.approval.Origin)
	}
	halt, halted, err := scope.findHalt(c, c.Stream(), c.roots)
	if err != nil {
		return err
	}
	if halted {
		return halt.refusal()
	}
	return nil
}

func (h Halt) refusal() *problem.Error {
	return conflict("halted", "%s has halted new actions for %s: %s", h.By, h.Target, h.Reason).With("halt_id", h.ID)
}

// haltScope is everything about a piece of work that a halt could name.
type haltScope struct {
	vendor  string
	agents  []string
	origins []trace.Origin
}

// findHalt finds a halt in force that covers the work.
func (s haltScope) findHalt(r store.Reader, project string, roots Roots) (halt Halt, found bool, err error) {
	possible, err := anyHalt(r, project)
	if err != nil {
		return Halt{}, false, err
	}
	if !possible {
		return Halt{}, false, nil
	}
	targets, err := s.targets(r, project, roots)
	if err != nil {
		return Halt{}, false, err
	}
	halts, err := HaltsOn(r, project, targets...)
	if err != nil {
		return Halt{}, false, err
	}
	if len(halts) == 0 {
		return Halt{}, false, nil
	}
	return halts[0], true, nil
}

// targets lists every target whose halt would cover the work, including the traces above its own.
func (s haltScope) targets(r store.Reader, project string, roots Roots) ([]Target, error) {
	targets := []Target{wholeProject, {Vendor: s.vendor}}
	for _, agent := range s.agents {
		targets = append(targets, Target{Agent: agent})
	}
	var traces []string
	for _, origin := range s.origins {
		targets = append(targets, Target{RunID: origin.RunID})
		traces = append(traces, origin.TraceID, origin.RootTraceID)
	}
	for _, id := range distinct(traces) {
		ancestors, err := roots(r, project, id)
		if err != nil {
			return nil, err
		}
		for _, root := range append(ancestors, id) {
			targets = append(targets, Target{RootTraceID: root})
		}
	}
	return targets, nil
}
