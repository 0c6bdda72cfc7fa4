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
	"github.com/sluice-console/sluice/policy/account"
	"github.com/sluice-console/sluice/store"
)

// Target is what a halt stops: one of these, or with none the whole project.
type Target struct {
	RootTraceID string `json:"root_trace_id,omitempty"`
	RunID       string `json:"run_id,omitempty"`
	Vendor      string `json:"vendor,omitempty"`
	Agent       string `json:"agent,omitempty" doc:"The name of an agent's token."`
}

// wholeProject is the target of a halt that stops every action.
var wholeProject = Target{}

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

// Halt is an operator's order to grant no new attempts for a target. Results are still accepted.
// It is stored as JSON, so a new field must be omitted when empty.
type Halt struct {
	ID string `json:"id"`
	HaltRequest
	By       string    `json:"by"`
	At       time.Time `json:"at"`
	LiftedBy string    `json:"lifted_by,omitempty"`
	LiftedAt time.Time `json:"lifted_at,omitzero"`
}

func (q HaltRequest) validate() error {
	targets := []string{q.RootTraceID, q.RunID, q.Vendor, q.Agent}
	named := slices.DeleteFunc(targets, func(target string) bool { return target == "" })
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
func (s *Service) Halt(
	ctx context.Context, actor policy.Actor, request HaltRequest,
) (halt Halt, created bool, err error) {
	// An ID that normalizes to nothing is kept as it is, because an empty target would halt the whole project.
	request.RootTraceID = cmp.Or(trace.NormalizeID(request.RootTraceID), request.RootTraceID)
	err = s.guard.Do(ctx, actor, policy.Operate, func(tx *store.Tx, _ policy.Actor) (err error) {
		if err := request.validate(); err != nil {
			return err
		}
		if err := requireKnownAgent(tx, request.Agent); err != nil {
			return err
		}
		halt, created, err = setHalt(tx, request)
		return err
	})
	return halt, created, err
}

// requireKnownAgent refuses a mistyped name. Its halt would stop nothing, while the operator believed that it had.
func requireKnownAgent(tx *store.Tx, name string) error {
	if name == "" {
		return nil
	}
	known, err := account.CanHaveActed(tx, tx.Stream(), name)
	if err != nil {
		return err
	}
	if !known {
		return problem.Field("agent", "%q is not known in this project; give the name exactly as its actions show it", name)
	}
	return nil
}

func setHalt(tx *store.Tx, request HaltRequest) (halt Halt, created bool, err error) {
	existing, err := HaltsOn(tx, tx.Stream(), request.Target)
	if err != nil {
		return Halt{}, false, err
	}
	if len(existing) > 0 {
		return existing[0], false, nil
	}
	id := ids.New()
	if err := tx.Append(id, Halted{HaltID: id, HaltRequest: request}.versioned()); err != nil {
		return Halt{}, false, err
	}
	halt, err = findHalt(tx, tx.Stream(), id)
	return halt, true, err
}

// Lift ends a halt. A repeat changes nothing.
func (s *Service) Lift(ctx context.Context, actor policy.Actor, id string) (Halt, error) {
	var halt Halt
	err := s.guard.Do(ctx, actor, policy.Operate, func(tx *store.Tx, _ policy.Actor) (err error) {
		halt, err = liftHalt(tx, id)
		return err
	})
	return halt, err
}

func liftHalt(tx *store.Tx, id string) (Halt, error) {
	halt, err := findHalt(tx, tx.Stream(), id)
	if err != nil {
		return Halt{}, err
	}
	if halt.LiftedBy != "" {
		return halt, nil
	}
	if err := tx.Append(id, Lifted{HaltID: id, Target: halt.Target}.versioned()); err != nil {
		return Halt{}, err
	}
	return findHalt(tx, tx.Stream(), id)
}

// Halts lists the halts in force, latest first.
func (s *Service) Halts(ctx context.Context, actor policy.Actor, paging store.Paging) (store.Page[Halt], error) {
	return policy.Query(ctx, s.guard, actor, policy.Read, func(r store.Reader) (store.Page[Halt], error) {
		cursor, err := paging.CursorID()
		if err != nil {
			return store.Page[Halt]{}, err
		}
		const query = selectHalts + "active = 1 AND id < ? ORDER BY id DESC LIMIT ?"
		before := cmp.Or(cursor, store.PrefixEnd(""))
		return store.ReadPage(r, paging, func(h Halt) string { return h.ID }, func(r store.Reader) ([]Halt, error) {
			return store.All(r, store.Record[Halt], query, actor.Project, before, paging.Size()+1)
		})
	})
}
