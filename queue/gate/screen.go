package gate

import (
	"context"

	"github.com/sluice-console/sluice/internal/trace"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/store"
)

// standing is what every call of a project is screened against.
type standing struct {
	rules    policy.InForce
	anyHalts bool
}

// Screen reports whether a call that only reads may be made with no record. It writes nothing, and calls that come
// together share its reads. It refuses halted work.
//
// If the call is not free, Relay must decide: the token's scope or a rule denies it, which is to be recorded,
// or a rule wants an approval, a team, a budget or a count.
func (s *Service) Screen(ctx context.Context, actor policy.Actor, request Request) (free bool, err error) {
	if err := s.requireTraces(); err != nil {
		return false, err
	}
	if !actor.Can(policy.Submit) || !actor.InScope(request.Action.Name) {
		return false, nil
	}
	st := s.guard.Store()
	now, err := store.Shared(ctx, st, "standing/"+actor.Project, func(r store.Reader) (now standing, err error) {
		if now.rules, err = s.policies.Current(r, actor.Project); err != nil {
			return now, err
		}
		now.anyHalts, err = anyHalt(r, actor.Project)
		return now, err
	})
	if err != nil {
		return false, err
	}
	if now.anyHalts {
		origins := []trace.Origin{request.Normalized(actor.Trace)}
		scope := haltScope{vendor: request.Vendor, agents: []string{actor.Name}, origins: origins}
		halt, halted, err := scope.findHalt(st.Read(ctx), actor.Project, s.roots)
		if err != nil {
			return false, err
		}
		if halted {
			return false, halt.refusal()
		}
	}
	return leavesFree(now.rules.Evaluate(policy.Facts{
		Action:          request.Action.Name,
		Args:            request.Action.Args,
		Irreversibility: request.Irreversibility,
		Agent:           actor.Name,
		Vendor:          request.Vendor,
		RunID:           request.RunID,
	})), nil
}

func leavesFree(ruling policy.Ruling) bool {
	stops := ruling.Deny || ruling.RequireApproval || ruling.WantsPerson() || ruling.Route.Team != ""
	terms := ruling.Terms
	charges := ruling.RequireBudget || terms.Cost != nil || terms.Budget != "" || terms.Refusal != nil
	return !stops && !charges && len(ruling.Limits) == 0
}
