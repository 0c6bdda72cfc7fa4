package views

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/sluice-console/sluice/internal/duration"
	"github.com/sluice-console/sluice/internal/words"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/budget"
	"github.com/sluice-console/sluice/queue/gate"
	"github.com/sluice-console/sluice/queue/review"
)

// runMoment is one line of a run's timeline.
type runMoment struct {
	at                  time.Time
	badge               Badge
	title, href, detail string
	money               string
}

func runMoments(ctx context.Context, run gate.Run) (moments []runMoment) {
	for _, a := range run.Actions {
		moments = append(moments, actionMoments(ctx, a)...)
	}
	for _, r := range run.Reviews {
		moments = append(moments, reviewMoments(frameOf(ctx).Now, r)...)
	}
	for _, share := range run.Shares {
		for _, e := range share.Changes {
			moments = append(moments, runMoment{e.At, Badge{words.Capitalized(e.Kind.Word()), Green}, "Budget " + share.Budget, budget.Path(share.Budget), dotted(ledgerAuthors(e), e.Reason), amount(ctx, e.Amount)})
		}
	}
	slices.SortStableFunc(moments, func(a, b runMoment) int { return a.at.Compare(b.at) })
	return moments
}

// runUnfinished is what the run still waits for. An unknown outcome stands for its review too.
func runUnfinished(ctx context.Context, run gate.Run) (moments []runMoment) {
	for _, r := range run.Reviews {
		if r.State == review.Pending && r.Kind != review.Outcome {
			moments = append(moments, reviewMoments(frameOf(ctx).Now, r)...)
		}
	}
	for _, a := range run.Actions {
		if a.InDoubt() || a.State() == gate.Running {
			moments = append(moments, runMoment{a.HeldSince(), ActionBadge(a), a.Key, gate.Path(a.ActionID), dotted(a.Name, a.Vendor), pick(a.Held() > 0, amount(ctx, a.Held())+" held", "")})
		}
	}
	return moments
}

func reviewMoments(now time.Time, r review.Review) []runMoment {
	waited := duration.Rough(r.Waited(now))
	asked := runMoment{at: r.OpenedAt, badge: Badge{Label: "Asked"}, title: r.Title, href: review.Path(r.ID), detail: "by " + policy.NameOf(r.SubmittedBy)}
	if r.State == review.Pending {
		asked.badge, asked.detail = Badge{"Waiting", Amber}, dotted(asked.detail, "has waited "+waited+" for a person")
		return []runMoment{asked}
	}
	ended := asked
	ended.at, ended.badge, ended.detail = r.ClosedAt, ReviewBadge(r), dotted(r.Ending(), "waited "+waited+" for a person")
	return []runMoment{asked, ended}
}

func actionMoments(ctx context.Context, a gate.Action) (moments []runMoment) {
	add := func(at time.Time, badge Badge, detail, money string) {
		moments = append(moments, runMoment{at, badge, a.Key, gate.Path(a.ActionID), detail, pick(a.Budget != "", money, "")})
	}
	for i, t := range a.Attempts {
		began := dotted(a.Name, a.Vendor, pick(i > 0, fmt.Sprint("attempt ", i+1), ""), pick(a.Fallback.Key != "", "in place of "+a.Fallback.Key, ""))
		add(t.GrantedAt, Badge{Label: pick(t.State == gate.Running, "Running", "Began")}, began, amount(ctx, a.Cost)+" held")
		switch took := "after " + duration.Rough(t.EndedAt.Sub(t.GrantedAt)); t.State {
		case gate.Succeeded:
			add(t.EndedAt, actionStateBadge(t.State), took, amount(ctx, t.CostOr(a.Cost))+" spent")
		case gate.Failed:
			add(t.EndedAt, actionStateBadge(t.State), took, pick(t.CostOr(0) > 0, amount(ctx, t.CostOr(0))+" spent", ""))
		case gate.Unknown:
			add(t.EndedAt, actionStateBadge(t.State), t.Why(), "")
		case gate.Running:
		}
	}
	for _, f := range a.Findings {
		add(f.At, pick(f.Applied, Badge{"Found applied", Green}, Badge{Label: "Found not applied"}), dotted("by "+policy.NameOf(f.By), f.Note),
			pick(f.Applied, amount(ctx, f.CostOr(a.Cost))+" spent", amount(ctx, a.Cost)+" released"))
	}
	return moments
}
