package web

import (
	"context"
	"fmt"

	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/internal/words"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/gate"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/store"
	"github.com/sluice-console/sluice/views"
)

// settleSelected records one choice for the selected rows of the list of outcomes, after a check page.
// Each row is a command of its own, held to the revision that the list showed. A row that is refused is left as it is,
// and does not hold up the others.
func (s *Server) settleSelected(v *visit) error {
	if err := v.actor.Need(policy.Operate); err != nil {
		return err
	}
	ids := v.fields("id")
	if len(ids) == 0 || len(ids) > store.MaxLimit {
		return problem.New(problem.Invalid, "invalid", "select between 1 and %d calls first", store.MaxLimit)
	}
	ballot := review.Ballot{Choice: v.field("choice"), Note: v.field("note")}
	if ballot.Note == "" {
		return problem.Field("note", "is required: say where you looked")
	}
	if ballot.Choice != gate.Applied && ballot.Choice != gate.NotApplied {
		return problem.New(problem.Invalid, "invalid", "say whether the calls were applied or not")
	}
	if v.field("checked") == "" {
		return v.previewSelected(ids, ballot)
	}
	settled, err := v.resolveEach(v.ctx, ids, ballot)
	if err != nil {
		return err
	}
	summary := fmt.Sprintf("Recorded as %s: %d of %d.", settled.Verdict(), len(settled.Changes), len(ids))
	if len(settled.Refusals) > 0 {
		v.frame.Flash = summary
		return problem.Changed("%s did not change: %v", words.Count(len(settled.Refusals), "call"), settled.Refusals[0])
	}
	return v.redirect(s.afterSelected(v), summary)
}

// afterSelected returns the list that the person came from, or the incident once that list is empty.
func (s *Server) afterSelected(v *visit) string {
	vendor := v.pageQuery().Get("vendor")
	if vendor == "" && v.fromIncident() == "" {
		return "/outcomes"
	}
	return s.afterSettling(v, vendor)
}

func (v *visit) previewSelected(ids []string, ballot review.Ballot) error {
	rehearsal, _ := store.Rehearse(v.ctx)
	page, err := v.resolveEach(rehearsal, ids, ballot)
	if err != nil {
		return err
	}
	if len(page.Changes) == 0 {
		return page.Refusals[0]
	}
	actions := make([]gate.Action, len(page.Changes))
	for i, change := range page.Changes {
		actions[i] = change.Before
	}
	page.Briefs, err = v.server.q.Gate.Briefs(v.ctx, v.actor, actions)
	if err != nil {
		return err
	}
	return v.render(views.SelectedOutcomesPage(page))
}

// resolveEach casts a ballot on each action. It returns an error only for a fault of the server.
func (v *visit) resolveEach(ctx context.Context, ids []string, ballot review.Ballot) (views.SelectedOutcomes, error) {
	result := views.SelectedOutcomes{Ballot: ballot}
	for _, id := range ids {
		ballot.Revision = v.number("seen-" + id)
		change, err := v.resolveOne(ctx, id, ballot)
		refusal, refused := problem.As(err)
		switch {
		case err == nil:
			result.Changes = append(result.Changes, change)
		case refused && !problem.Is(err, problem.Unavailable):
			result.Refusals = append(result.Refusals, refusal)
		default:
			return result, err
		}
	}
	return result, nil
}

func (v *visit) resolveOne(ctx context.Context, id string, ballot review.Ballot) (views.OutcomeChange, error) {
	before, err := v.server.q.Gate.Find(v.ctx, v.actor, id)
	if err != nil {
		return views.OutcomeChange{}, err
	}
	after, err := v.server.q.Gate.Resolve(ctx, v.actor, id, ballot)
	return views.OutcomeChange{Before: before, After: after.Action}, err
}
