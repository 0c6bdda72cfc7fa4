package experiment

import (
	"cmp"
	"context"
	"time"

	"github.com/sluice-console/sluice/internal/check"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/store"
)

// AnyState lets a FindingFilter match every finding.
const AnyState FindingState = "all"

// FindingFilter picks findings. The zero value is those that are open.
type FindingFilter struct {
	State  FindingState
	PlanID string
	store.Paging
}

// Findings lists findings, newest first.
func (s *Service) Findings(ctx context.Context, actor policy.Actor, filter FindingFilter) (store.Page[Finding], error) {
	return query(ctx, s, actor, filter.read)
}

func (f FindingFilter) read(r records) (store.Page[Finding], error) {
	state := cmp.Or(f.State, Open)
	if err := check.OneOf("state", state, Open, Accepted, Fixed, AnyState); err != nil {
		return store.Page[Finding]{}, err
	}
	var where store.Where
	if err := resumeBefore(&where, "seq", f.Paging); err != nil {
		return store.Page[Finding]{}, err
	}
	if err := r.whereState(&where, state); err != nil {
		return store.Page[Finding]{}, err
	}
	where.If(f.PlanID != "", "plan_id = ?", f.PlanID)
	cursor := func(last Finding) string { return store.NumberCursor(last.Seq) }
	return store.ReadPage(r.Reader, f.Paging, cursor, func(reader store.Reader) ([]Finding, error) {
		return r.through(reader).findings(where.SQL()+" ORDER BY seq DESC LIMIT ?", append(where.Args(), f.Size()+1)...)
	})
}

// whereState counts a risk that has ended as open, even before the sweep records that.
// That condition is slower, so it is used only while there is such a risk.
func (r records) whereState(where *store.Where, state FindingState) error {
	lapsed, err := r.lapsed(1)
	if err != nil {
		return err
	}
	if len(lapsed) == 0 || state == Fixed || state == AnyState {
		where.If(state != AnyState, "state = ?", state)
		return nil
	}
	ended, args, err := r.riskEnded()
	if err != nil {
		return err
	}
	if state == Open {
		where.And("(state = 'open' OR (state = 'accepted' AND "+ended+"))", args...)
	} else {
		where.And("state = 'accepted' AND NOT "+ended, args...)
	}
	return nil
}

// FindingDetail is a finding with what it takes to accept it as a risk.
type FindingDetail struct {
	Finding
	Owners       []string  // who could own the risk
	LatestExpiry time.Time // how far the policy lets an acceptance reach
}

// Finding returns one finding.
func (s *Service) Finding(ctx context.Context, actor policy.Actor, id string) (FindingDetail, error) {
	return query(ctx, s, actor, func(r records) (d FindingDetail, err error) {
		d.Finding, err = r.finding(id)
		if err != nil {
			return d, err
		}
		d.Owners, err = r.members()
		if err != nil {
			return d, err
		}
		rules, err := s.rules(r)
		if err != nil {
			return d, err
		}
		d.LatestExpiry = r.now.Add(rules.MaxAcceptance.Std())
		return d, nil
	})
}

// CountFindings gives the number of findings in each state, as of the last sweep.
func CountFindings(r store.Reader, project string) (map[FindingState]int64, error) {
	const states = 3
	counters, err := store.Counters(r, project, findingCounter, states)
	if err != nil {
		return nil, err
	}
	counts := map[FindingState]int64{}
	for state, count := range counters {
		counts[FindingState(state)] = count
	}
	return counts, nil
}
