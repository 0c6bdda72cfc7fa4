package gate

import (
	"cmp"
	"context"

	"github.com/sluice-console/sluice/internal/check"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/store"
)

// Filter picks actions. The zero value is all of them, latest first.
type Filter struct {
	State       State
	RunID       string
	Vendor      string
	Key         string
	Budget      string
	Trace       string // It matches an action's trace or its root.
	Compensates string
	InDoubt     bool
	Holding     bool
	Oldest      bool // It lists the oldest first.
	store.Paging
}

// List returns one page of actions.
func (s *Service) List(ctx context.Context, actor policy.Actor, filter Filter) (store.Page[Action], error) {
	return policy.Query(ctx, s.guard, actor, policy.Read, func(r store.Reader) (store.Page[Action], error) {
		return filter.Read(r, actor.Project)
	})
}

// Read is List for a caller that has checked access itself.
func (f Filter) Read(r store.Reader, project string) (store.Page[Action], error) {
	if err := check.OneOf("state", cmp.Or(f.State, Running), States...); err != nil {
		return store.Page[Action]{}, err
	}
	return store.FillPage(r, f.Paging, Action.Cursor, func(r store.Reader, paging store.Paging) ([]Action, error) {
		cursor, err := paging.CursorNumber()
		if err != nil {
			return nil, err
		}
		where := f.where(project)
		where.If(cursor > 0 && f.Oldest, "seq > ?", cursor)
		where.If(cursor > 0 && !f.Oldest, "seq < ?", cursor)
		order := " ORDER BY seq DESC LIMIT ?"
		if f.Oldest {
			order = " ORDER BY seq LIMIT ?"
		}
		return selectActions(r, project, where.SQL()+order, append(where.Args(), paging.Size()+1)...)
	})
}

// Cursor starts a list just beyond the action.
func (a Action) Cursor() string { return store.NumberCursor(a.Seq) }

// where spells out the conditions of the one partial index that each filter should use.
func (f Filter) where(project string) store.Where {
	const onTrace = `seq IN (SELECT seq FROM actions WHERE project = ? AND trace_id <> '' AND trace_id = ?
		UNION ALL SELECT seq FROM actions WHERE project = ? AND root_trace_id <> '' AND root_trace_id = ?)`
	var where store.Where
	where.If(f.State != "", "state = ?", f.State)
	where.If(f.Key != "", "key = ?", f.Key)
	where.If(f.RunID != "", "run_id <> '' AND run_id = ?", f.RunID)
	where.If(f.Vendor != "", "vendor = ?", f.Vendor)
	where.If(f.Vendor != "" && !f.InDoubt, "vendor <> ''")
	where.If(f.Vendor != "" && f.InDoubt, "unsettled = 1")
	where.If(f.Budget != "", "budget = ?", f.Budget)
	where.If(f.Budget != "" && !f.Holding, "budget <> ''")
	where.If(f.Trace != "", onTrace, project, f.Trace, project, f.Trace)
	where.If(f.Compensates != "", "compensates <> '' AND compensates = ?", f.Compensates)
	where.If(f.InDoubt, "in_doubt = 1")
	where.If(f.Holding, "held > 0")
	return where
}

// ListDetails is List with each action's bodies. A page of large actions ends early.
func (s *Service) ListDetails(ctx context.Context, actor policy.Actor, filter Filter) (store.Page[Detail], error) {
	page, err := s.List(ctx, actor, filter)
	if err != nil {
		return store.Page[Detail]{}, err
	}
	return store.LoadPage(s.guard.Store().Read(ctx), page, Action.Cursor, s.detailOf)
}
