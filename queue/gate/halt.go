package gate

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/sluice-console/sluice/internal/check"
	"github.com/sluice-console/sluice/internal/ids"
	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/internal/trace"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/store"
)

// Target is what a halt stops: one of these, or with none the whole project.
type Target struct {
	RootTraceID string `json:"root_trace_id,omitempty"`
	RunID       string `json:"run_id,omitempty"`
	Vendor      string `json:"vendor,omitempty"`
	Agent       string `json:"agent,omitempty" doc:"The name of an agent's token."`
}

// String names the target for a sentence. No two targets share a name.
func (t Target) String() string {
	switch {
	case t.RootTraceID != "":
		return "trace " + t.RootTraceID
	case t.RunID != "":
		return "run " + t.RunID
	case t.Vendor != "":
		return "vendor " + t.Vendor
	case t.Agent != "":
		return "agent " + t.Agent
	default:
		return "the whole project"
	}
}

// HaltRequest asks to stop all new actions for a target.
type HaltRequest struct {
	Target
	Reason string `json:"reason,omitempty"`
}

// Halt is an operator's stop. Results are still accepted. It is stored as JSON, so a new field must be omitted when empty.
type Halt struct {
	ID string `json:"id"`
	HaltRequest
	By       string    `json:"by"`
	At       time.Time `json:"at"`
	LiftedBy string    `json:"lifted_by,omitempty"`
	LiftedAt time.Time `json:"lifted_at,omitzero"`
}

func (q HaltRequest) validate() error {
	named := slices.DeleteFunc([]string{q.RootTraceID, q.RunID, q.Vendor, q.Agent}, func(s string) bool { return s == "" })
	if len(named) > 1 {
		return problem.Field("root_trace_id", "or run_id, vendor or agent: give one, or none to halt the whole project")
	}
	return cmp.Or(
		check.Line("root_trace_id", q.RootTraceID, check.MaxKey),
		check.Line("run_id", q.RunID, check.MaxKey),
		check.Line("vendor", q.Vendor, check.MaxKey),
		check.Line("agent", q.Agent, check.MaxKey),
		check.Required("reason", q.Reason),
		check.Text("reason", q.Reason, check.MaxNote),
	)
}

// Halt stops all new actions for a target. If it is already halted, that halt is returned.
func (s *Service) Halt(ctx context.Context, actor policy.Actor, request HaltRequest) (halt Halt, created bool, err error) {
	request.RootTraceID = cmp.Or(trace.NormalizeID(request.RootTraceID), request.RootTraceID) // never to none, which is everything
	err = s.guard.Do(ctx, actor, policy.Operate, func(tx *store.Tx, _ policy.Actor) error {
		if err := request.validate(); err != nil {
			return err
		}
		halt, created, err = setHalt(tx, request)
		return err
	})
	return halt, created, err
}

func setHalt(tx *store.Tx, request HaltRequest) (halt Halt, created bool, err error) {
	switch halts, err := HaltsOn(tx, tx.Stream(), request.Target); {
	case err != nil:
		return Halt{}, false, err
	case len(halts) > 0:
		return halts[0], false, nil
	}
	id := ids.New()
	if err := tx.Append(id, Halted{HaltID: id, HaltRequest: request}.versioned()); err != nil {
		return Halt{}, false, err
	}
	halt, err = findHalt(tx, tx.Stream(), id)
	return halt, true, err
}

// Lift ends a halt. A repeat changes nothing.
func (s *Service) Lift(ctx context.Context, actor policy.Actor, id string) (halt Halt, err error) {
	err = s.guard.Do(ctx, actor, policy.Operate, func(tx *store.Tx, _ policy.Actor) error {
		if halt, err = findHalt(tx, tx.Stream(), id); err != nil || halt.LiftedBy != "" {
			return err
		}
		if err := tx.Append(id, Lifted{HaltID: id, Target: halt.Target}.versioned()); err != nil {
			return err
		}
		halt, err = findHalt(tx, tx.Stream(), id)
		return err
	})
	return halt, err
}

// Halts lists the halts in force, latest first.
func (s *Service) Halts(ctx context.Context, actor policy.Actor, paging store.Paging) (page store.Page[Halt], err error) {
	err = s.guard.Read(ctx, actor, policy.Read, func(r store.Reader) error {
		halts, err := store.All(r, scanHalt, selectHalts+"active = 1 AND id < ? ORDER BY id DESC LIMIT ?", actor.Project, cmp.Or(paging.Cursor, store.PrefixEnd("")), paging.Size()+1)
		page = store.PageOf(halts, paging, func(h Halt) string { return h.ID })
		return err
	})
	return page, err
}

// checkHalts looks at the key's first grant and at the approval as well as at this call,
// so that leaving out a run or a trace dodges nothing, and neither does handing an approval to another agent.
func (c *call) checkHalts() error {
	work := haltable{
		vendor:  c.terms.Vendor,
		agents:  []string{c.actor.Name},
		origins: []trace.Origin{c.terms.Origin, c.request.Origin},
	}
	if c.approval != nil {
		work.agents = append(work.agents, policy.NameOf(c.approval.SubmittedBy))
		work.origins = append(work.origins, c.approval.Origin)
	}
	halt, halted, err := work.findHalt(c, c.Stream(), c.roots)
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

// haltable is all that a halt could name about a piece of work.
type haltable struct {
	vendor  string
	agents  []string
	origins []trace.Origin
}

// findHalt finds a halt in force that covers the work.
func (h haltable) findHalt(r store.Reader, project string, roots Roots) (halt Halt, found bool, err error) {
	possible, err := anyHalt(r, project)
	if err != nil || !possible {
		return Halt{}, false, err
	}
	targets := []Target{{}, {Vendor: h.vendor}}
	for _, agent := range h.agents {
		targets = append(targets, Target{Agent: agent})
	}
	var traces []string
	for _, origin := range h.origins {
		targets = append(targets, Target{RunID: origin.RunID})
		traces = append(traces, origin.TraceID, origin.RootTraceID)
	}
	for _, id := range distinct(traces) {
		ancestors, err := roots(r, project, id)
		if err != nil {
			return Halt{}, false, err
		}
		for _, root := range append(ancestors, id) {
			targets = append(targets, Target{RootTraceID: root})
		}
	}
	halts, err := HaltsOn(r, project, targets...)
	if err != nil || len(halts) == 0 {
		return Halt{}, false, err
	}
	return halts[0], true, nil
}
