package experiment

import (
	"cmp"
	"context"
	"slices"

	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/store"
)

// PlanStatus is where a plan stands. One that only reports or the policy have named has no revision.
type PlanStatus struct {
	ID       string
	Title    string
	Required bool
	Approved *Revision
	Last     *Revision // the one sent last, whatever became of it
	LastRun  *Standing
}

// Plans lists the plans by ID.
func (s *Service) Plans(ctx context.Context, actor policy.Actor, paging store.Paging) (store.Page[PlanStatus], error) {
	return query(ctx, s, actor, func(r records) (store.Page[PlanStatus], error) {
		rules, err := s.rules(r)
		if err != nil {
			return store.Page[PlanStatus]{}, err
		}
		after, err := paging.CursorName(func(id string) (bool, error) { return r.listsPlan(id, rules) })
		if err != nil {
			return store.Page[PlanStatus]{}, err
		}
		const selectIDs = "SELECT id FROM plans WHERE project = ? AND id > ? ORDER BY id LIMIT ?"
		names, err := store.All(r, store.Column[string], selectIDs, r.project, after, paging.Size()+1)
		if err != nil {
			return store.Page[PlanStatus]{}, err
		}
		for _, id := range rules.RequiredPlans {
			if id > after {
				names = append(names, id)
			}
		}
		slices.Sort(names)
		cursor := func(id string) string { return id }
		page := store.PageOf(slices.Compact(names), paging, cursor)
		return loadPage(r, page, cursor, func(r records, id string) (PlanStatus, error) { return r.planStatus(id, rules) })
	})
}

// listsPlan reports whether Plans has a plan of this ID.
func (r records) listsPlan(id string, rules policy.Experiments) (bool, error) {
	if slices.Contains(rules.RequiredPlans, id) {
		return true, nil
	}
	return store.Value[bool](r, "SELECT 1 FROM plans WHERE project = ? AND id = ?", r.project, id)
}

// Plan returns where one plan stands.
func (s *Service) Plan(ctx context.Context, actor policy.Actor, id string) (PlanStatus, error) {
	return query(ctx, s, actor, func(r records) (PlanStatus, error) {
		rules, err := s.rules(r)
		if err != nil {
			return PlanStatus{}, err
		}
		listed, err := r.listsPlan(id, rules)
		if err != nil {
			return PlanStatus{}, err
		}
		if !listed {
			return PlanStatus{}, problem.Missing("plan", id)
		}
		return r.planStatus(id, rules)
	})
}

func (r records) planStatus(id string, rules policy.Experiments) (status PlanStatus, err error) {
	status = PlanStatus{ID: id, Title: id, Required: slices.Contains(rules.RequiredPlans, id)}
	status.Approved, err = r.revisionIn(id, PlanApproved)
	if err != nil {
		return status, err
	}
	status.Last, err = r.lastRevision(id)
	if err != nil {
		return status, err
	}
	status.LastRun, err = r.latestStanding(id)
	if err != nil {
		return status, err
	}
	if named := cmp.Or(status.Approved, status.Last); named != nil {
		status.Title = named.Title
	} else if status.LastRun != nil {
		status.Title = status.LastRun.Title
	}
	return status, nil
}

// Revisions lists a plan's revisions, newest first.
func (s *Service) Revisions(
	ctx context.Context, actor policy.Actor, planID string, paging store.Paging,
) (store.Page[Revision], error) {
	return query(ctx, s, actor, func(r records) (store.Page[Revision], error) {
		var where store.Where
		where.And("plan_id = ?", planID)
		if err := resumeBefore(&where, "number", paging); err != nil {
			return store.Page[Revision]{}, err
		}
		condition := where.SQL() + " ORDER BY number DESC LIMIT ?"
		revisions, err := selectAll[Revision](r, "plan_revisions", condition, append(where.Args(), paging.Size()+1)...)
		if err != nil {
			return store.Page[Revision]{}, err
		}
		cursor := func(last Revision) string { return store.NumberCursor(int64(last.Number)) }
		return store.PageOf(revisions, paging, cursor), nil
	})
}

// Proposal returns one revision of a plan, by its digest or its number.
func (s *Service) Proposal(ctx context.Context, actor policy.Actor, planID, digestOrNumber string) (Proposal, error) {
	return query(ctx, s, actor, func(r records) (Proposal, error) {
		revision, err := r.revisionNamed(planID, digestOrNumber)
		if err != nil {
			return Proposal{}, err
		}
		return r.proposalToDecide(revision)
	})
}

// ProposalUnder returns the revision that a review of kind plan decides.
func (s *Service) ProposalUnder(ctx context.Context, actor policy.Actor, asked review.Review) (Proposal, error) {
	return query(ctx, s, actor, func(r records) (Proposal, error) {
		revision, err := r.revisionUnder(asked)
		if err != nil {
			return Proposal{}, err
		}
		return r.proposalToDecide(revision)
	})
}

// proposalToDecide adds the findings that an approver should know of.
func (r records) proposalToDecide(revision Revision) (Proposal, error) {
	proposal, err := r.proposal(revision)
	if err != nil {
		return Proposal{}, err
	}
	if revision.State != PlanPending || revision.Weakenings == 0 {
		return proposal, nil
	}
	proposal.Unfixed, err = r.unfixed(revision.PlanID)
	return proposal, err
}
