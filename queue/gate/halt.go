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
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/store"
)

// Target is what a halt stops: one of these, or with none the whole project.
type Target struct {
	RootTraceID string `json:"root_trace_id,omitempty"`
	RunID       string `json:"run_id,omitempty"`
	Vendor      string `json:"vendor,omitempty"`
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
	named := slices.DeleteFunc([]string{q.RootTraceID, q.RunID, q.Vendor}, func(s string) bool { return s == "" })
	if len(named) > 1 {
		return problem.Field("root_trace_id", "or run_id or vendor: give one of the three, or none to halt the whole project")
	}
	return cmp.Or(
		check.Line("root_trace_id", q.RootTraceID, check.MaxKey), check.Line("run_id", q.RunID, check.MaxKey), check.Line("vendor", q.Vendor, check.MaxKey),
		check.Required("reason", q.Reason), check.Text("reason", q.Reason, check.MaxNote),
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
	if err := tx.Append(id, Halted{HaltID: id, HaltRequest: request}); err != nil {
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
		if err := tx.Append(id, Lifted{HaltID: id, Target: halt.Target}); err != nil {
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

// checkHalts looks at the origin of the key's first grant and of the approval as well as that of this call, so that leaving one out dodges nothing.
func (c *call) checkHalts() error {
	if halted, err := anyHalt(c, c.Stream()); !halted {
		return err
	}
	targets := []Target{{}, {Vendor: c.terms.Vendor}}
	origins := []trace.Origin{c.terms.Origin, c.request.Origin}
	if c.grant.ReviewID != "" {
		approval, err := review.Find(c, c.Stream(), c.grant.ReviewID)
		if err != nil {
			return err
		}
		origins = append(origins, approval.Origin)
	}
	for _, origin := range slices.Compact(origins) {
		targets = append(targets, Target{RunID: origin.RunID})
		for _, id := range slices.Compact([]string{origin.TraceID, origin.RootTraceID}) {
			if id == "" {
				continue
			}
			roots, err := c.roots(c, c.Stream(), id)
			if err != nil {
				return err
			}
			for _, root := range append(roots, id) {
				targets = append(targets, Target{RootTraceID: root})
			}
		}
	}
	halts, err := HaltsOn(c, c.Stream(), targets...)
	if err != nil || len(halts) == 0 {
		return err
	}
	halt := halts[0]
	return conflict("halted", "%s has halted new actions for %s: %s", halt.By, halt.Target, halt.Reason).With("halt_id", halt.ID)
}
