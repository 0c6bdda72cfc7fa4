package experiment

import (
	"cmp"
	"slices"

	"github.com/sluice-console/sluice/store"
)

// mostOtherPlans bounds the plans that coverage reads besides the required ones.
const mostOtherPlans = 100

// coverage reads the required plans first, so that the bounds cut off the others.
func (r records) coverage(release Release) (*Coverage, error) {
	var ids []string
	required := map[string]Evidence{}
	for _, e := range release.Plans {
		ids = append(ids, e.PlanID)
		required[e.PlanID] = e
	}
	others, more, err := r.otherPlans(ids)
	if err != nil {
		return nil, err
	}
	var faults []plannedFault
	load := func(r records, id string) (struct{}, error) {
		fault, err := r.plannedFault(release.Name, id, required)
		if fault != nil {
			faults = append(faults, *fault)
		}
		return struct{}{}, err
	}
	all := store.Page[string]{Items: append(ids, others...)}
	loaded, err := loadPage(r, all, func(id string) string { return id }, load)
	if err != nil {
		return nil, err
	}
	coverage := coverageOf(faults)
	coverage.Truncated = coverage.Truncated || more || loaded.Next != ""
	return &coverage, nil
}

// otherPlans names the plans with an approved or a pending revision, apart from the required ones.
func (r records) otherPlans(required []string) (ids []string, more bool, err error) {
	limit := len(required) + mostOtherPlans + 1
	for _, state := range []PlanState{PlanApproved, PlanPending} { // The state is spelt out for the partial indexes.
		statement := "SELECT plan_id FROM plan_revisions WHERE project = ? AND state = '" + string(state) + "' " +
			"ORDER BY plan_id LIMIT ?"
		found, err := store.All(r, store.Column[string], statement, r.project, limit)
		if err != nil {
			return nil, false, err
		}
		for _, id := range found {
			if !slices.Contains(required, id) && !slices.Contains(ids, id) {
				ids = append(ids, id)
			}
		}
	}
	return ids[:min(len(ids), mostOtherPlans)], len(ids) > mostOtherPlans, nil
}

// plannedFault reads a plan's approved revision, or else its pending one. It returns nil if there is neither.
func (r records) plannedFault(release, planID string, required map[string]Evidence) (*plannedFault, error) {
	approved, err := r.revisionIn(planID, PlanApproved)
	if err != nil {
		return nil, err
	}
	pending, err := r.revisionIn(planID, PlanPending)
	if err != nil {
		return nil, err
	}
	revision := cmp.Or(approved, pending)
	if revision == nil {
		return nil, nil
	}
	p, err := r.planAt(*revision)
	if err != nil {
		return nil, err
	}
	evidence, isRequired := required[planID]
	if !isRequired {
		evidence, err = r.evidenceFor(release, planID)
		if err != nil {
			return nil, err
		}
	}
	return new(plannedFaultOf(p, revision.Digest, evidence, isRequired)), nil
}
