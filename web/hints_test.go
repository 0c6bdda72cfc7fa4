package web_test

import (
	"strings"
	"testing"
	"time"

	"github.com/sluice-console/sluice/internal/money"
	"github.com/sluice-console/sluice/queue/budget"
	"github.com/sluice-console/sluice/queue/gate"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/store"
	"github.com/sluice-console/sluice/web/webtest"
)

// attempt begins an attempt at a call, and reports its outcome.
func (f *fixture) attempt(call gate.Request, attemptID string, outcome gate.State) gate.Detail {
	call.AttemptID = attemptID
	grant, err := f.Gate.Begin(f.T.Context(), f.agent, call)
	f.OK(err)
	a, err := f.Gate.Report(f.T.Context(), f.agent, grant.ActionID, gate.Result{AttemptID: attemptID, Outcome: outcome})
	f.OK(err)
	return a
}

// actionsInDoubt makes actions that differ in what a choice would do to them, and returns their IDs.
func (f *fixture) actionsInDoubt() []string {
	ctx := f.T.Context()
	f.do(f.Budgets.Create(ctx, f.owner, budget.Request{Name: "shots", Ceiling: new(100 * money.Unit)}))
	free := gate.Request{Key: "free", Action: review.Action{Name: "preview"}, MaxAttempts: 1}
	paid := gate.Request{Key: "paid", Action: review.Action{Name: "render"}, Budget: "shots", Cost: new(12 * money.Unit)}
	twice := paid
	twice.Key = "twice"
	twice.Action.Name = "upscale"

	// The first attempt is taken to have failed, and its result arrives while the second runs.
	first := f.attempt(twice, "a", gate.Unknown)
	f.Advance(time.Hour)
	f.do(f.Gate.RecordFinding(ctx, f.owner, first.ActionID, gate.Discovery{Note: "not there"}))
	twice.AttemptID = "b"
	f.do(f.Gate.Begin(ctx, f.agent, twice))
	f.do(f.Gate.Report(ctx, f.agent, first.ActionID, gate.Result{AttemptID: "a", Outcome: gate.Succeeded}))
	f.do(f.Gate.Report(ctx, f.agent, first.ActionID, gate.Result{AttemptID: "b", Outcome: gate.Unknown}))

	return []string{
		first.ActionID,
		f.attempt(free, "a", gate.Unknown).ActionID,
		f.attempt(paid, "a", gate.Unknown).ActionID,
	}
}

func TestAnOutcomesHintsSayWhatItsChoicesDo(t *testing.T) {
	webtest.Each(t, func(t *testing.T, s *webtest.Site) {
		f := newFixture(s)
		ids := f.actionsInDoubt()
		s.Advance(time.Hour)
		rules, err := s.Policies.InForce(t.Context(), f.owner)
		s.OK(err)
		for _, id := range ids {
			before, err := s.Gate.Find(t.Context(), f.owner, id)
			s.OK(err)
			for _, option := range before.Options(rules.Gate, s.Store.Now()) {
				rehearsal, _ := store.Rehearse(t.Context())
				ballot := review.Ballot{Choice: option.ID, Revision: before.Revision(), Note: "n"}
				after, err := s.Gate.Resolve(rehearsal, f.owner, id, ballot)
				s.OK(err)
				spends := after.Spent > before.Spent
				for claim, isTrue := range map[string]bool{
					"may call again":    after.State() == gate.Failed && after.AttemptsLeft(),
					"hold is released":  after.Held() < before.Held() && !spends,
					"recorded as spent": spends,
					"asked to undo":     after.CompensationAsked(),
					"happened twice":    before.State() == gate.Succeeded && option.ID == gate.Applied,
				} {
					if strings.Contains(option.Hint, claim) != isTrue {
						t.Errorf("%s, %s: %q is %t, and the hint is %q", before.Key, option.ID, claim, isTrue, option.Hint)
					}
				}
			}
		}
	})
}
