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
		moments = append(moments, reviewMoments(ctx, r)...)
	}
	for _, share := range run.Shares {
		for _, e := range share.Changes {
			moments = append(moments, runMoment{
				at:     e.At,
				badge:  Badge{words.Capitalized(e.Kind.Word()), Green},
				title:  "Budget " + share.Budget,
				href:   budget.Path(share.Budget),
				detail: dotted(ledgerAuthors(e), e.Reason),
				money:  amount(ctx, e.Amount),
			})
		}
	}
	slices.SortStableFunc(moments, func(a, b runMoment) int { return a.at.Compare(b.at) })
	return moments
}

// runUnfinished is what the run still waits for. An unknown outcome stands for its review too.
func runUnfinished(ctx context.Context, run gate.Run) (moments []runMoment) {
	for _, r := range run.Reviews {
		if r.State == review.Pending && r.Kind != review.Outcome {
			moments = append(moments, reviewMoments(ctx, r)...)
		}
	}
	for _, a := range run.Actions {
		if a.InDoubt() || a.State() == gate.Running {
			moments = append(moments, runMoment{
				at:     a.HeldSince(),
				badge:  ActionBadge(a),
				title:  a.Label(),
				href:   gate.Path(a.ActionID),
				detail: dotted(a.Name, a.Vendor),
				money:  pick(a.Held() > 0, amount(ctx, a.Held())+" held", ""),
			})
		}
	}
	return moments
}

func reviewMoments(ctx context.Context, r review.Review) []runMoment {
	waited := duration.Rough(r.Waited(frameOf(ctx).Now))
	asked := runMoment{
		at:     r.OpenedAt,
		badge:  Badge{Label: "Asked"},
		title:  r.Title,
		href:   review.Path(r.ID),
		detail: "by " + policy.NameOf(r.SubmittedBy),
	}
	if r.State == review.Pending {
		asked.badge = Badge{"Waiting", Amber}
		asked.detail = dotted(asked.detail, "has waited "+waited+" for a person")
		return []runMoment{asked}
	}
	ended := asked
	ended.at = r.ClosedAt
	ended.badge = ReviewBadge(r)
	ended.detail = endingWords(ctx, r)
	if r.Decision == nil || (!r.Decision.Automatic && !r.UnderAllowance()) {
		ended.detail = dotted(ended.detail, "waited "+waited+" for a person")
	}
	return []runMoment{asked, ended}
}

func actionMoments(ctx context.Context, a gate.Action) (moments []runMoment) {
	add := func(at time.Time, badge Badge, detail, money string) {
		money = pick(a.Budget != "", money, "")
		moments = append(moments, runMoment{at, badge, a.Label(), gate.Path(a.ActionID), detail, money})
	}
	for i, t := range a.Attempts {
		attempt := pick(i > 0, fmt.Sprint("attempt ", i+1), "")
		fallback := pick(a.Fallback.Key != "", "in place of "+a.Fallback.Key, "")
		began := dotted(a.Name, a.Vendor, attempt, fallback)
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
		badge := pick(f.Applied, Badge{"Found applied", Green}, Badge{Label: "Found not applied"})
		money := pick(f.Applied, amount(ctx, f.CostOr(a.Cost))+" spent", amount(ctx, a.Cost)+" released")
		add(f.At, badge, dotted("by "+policy.NameOf(f.By), f.Note), money)
	}
	return moments
}
