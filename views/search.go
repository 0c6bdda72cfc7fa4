package views

import (
	"cmp"
	"context"
	"strconv"
	"strings"
	"time"

	"github.com/sluice-console/sluice/internal/words"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue"
	"github.com/sluice-console/sluice/queue/budget"
	"github.com/sluice-console/sluice/queue/experiment"
	"github.com/sluice-console/sluice/queue/gate"
	"github.com/sluice-console/sluice/queue/incident"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/queue/search"
	"github.com/sluice-console/sluice/store"
)

// Search is a search, and what it found.
type Search struct {
	queue.SearchRequest
	queue.Found
}

// result is one line of a list of things that were found.
type result struct {
	key                 string // It is unique in the page.
	badge               Badge
	title, href, detail string
	at                  time.Time
}

// resultGroup is what was found of one kind.
type resultGroup struct {
	kind    search.Kind
	results []result
	next    string
}

func groupOf[T any](
	ctx context.Context, kind search.Kind, page store.Page[T], show func(context.Context, T) result,
) resultGroup {
	group := resultGroup{kind: kind, next: page.Next}
	for _, item := range page.Items {
		line := show(ctx, item)
		line.key, _, _ = strings.Cut(line.href, "?")
		group.results = append(group.results, line)
	}
	return group
}

func (g resultGroup) plural() string { return string(g.kind) + "s" }

// groups leaves out each kind that has no match and nowhere left to look.
func (s Search) groups(ctx context.Context) (groups []resultGroup) {
	for _, group := range []resultGroup{
		groupOf(ctx, search.Review, s.Reviews, reviewResult),
		groupOf(ctx, search.Action, s.Actions, actionResult),
		groupOf(ctx, search.Run, s.Runs, runResult),
		groupOf(ctx, search.Incident, s.Incidents, incidentResult),
		groupOf(ctx, search.Budget, s.Budgets, budgetResult),
		groupOf(ctx, search.Report, s.Reports, reportResult),
	} {
		if len(group.results) > 0 || group.next != "" {
			groups = append(groups, group)
		}
	}
	return groups
}

func (s Search) link(kind search.Kind, cursor string) string {
	return Link("/search", "q", s.Text, "kind", string(kind), "cursor", cursor)
}

func inRun(runID string) string { return pick(runID == "", "", "run "+runID) }

func reviewResult(ctx context.Context, r review.Review) result {
	key := pick(gate.Ref{Key: r.Key}.HasRandomKey(), "", r.Key)
	line := result{
		badge:  Badge{"Waiting", Amber},
		title:  r.Title,
		href:   review.Path(r.ID),
		detail: dotted(cmp.Or(r.Kind.Label(), dotted(key, r.Action, policy.NameOf(r.SubmittedBy))), inRun(r.RunID)),
		at:     r.OpenedAt,
	}
	if r.State != review.Pending {
		line.badge = ReviewBadge(r)
		line.href = Place{Tab: TabDecided}.Link(line.href)
		line.at = r.ClosedAt
		line.detail = dotted(shortLine(endingWords(ctx, r)), line.detail)
	}
	return line
}

func actionResult(_ context.Context, a gate.Action) result {
	return result{
		badge:  ActionBadge(a),
		title:  a.Label(),
		href:   gate.Path(a.ActionID),
		detail: dotted(a.Name, a.Vendor, inRun(a.RunID)),
		at:     a.CreatedAt(),
	}
}

func runResult(_ context.Context, run search.RunSummary) result {
	line := result{badge: Badge{Label: "Not waiting"}, title: run.ID, href: RunPath(run.ID), at: run.ActiveAt}
	switch {
	case run.InDoubt > 0:
		line.badge = Badge{"In doubt", Amber}
	case run.Waiting > 0:
		line.badge = Badge{"Waiting", Amber}
	}
	line.detail = dotted(
		countWithPart(run.Actions, "action", run.InDoubt, "in doubt"),
		countWithPart(run.Reviews, "review", run.Waiting, "waiting"),
	)
	return line
}

// countWithPart gives "3 reviews, 1 waiting". It leaves out what is zero.
func countWithPart(total int, noun string, part int, state string) string {
	if total == 0 {
		return ""
	}
	text := words.Count(total, noun)
	if part > 0 {
		text += ", " + strconv.Itoa(part) + " " + state
	}
	return text
}

func incidentResult(ctx context.Context, i incident.Incident) result {
	return result{
		badge:  incidentBadge(i, frameOf(ctx).Now),
		title:  i.Title,
		href:   incident.Path(i.ID),
		detail: i.Phrase(),
		at:     i.OpenedAt,
	}
}

func budgetResult(ctx context.Context, b budget.Summary) result {
	return result{
		badge:  cmp.Or(budgetBadge(b), Badge{Label: "Has room"}),
		title:  b.Name,
		href:   budget.Path(b.Name),
		detail: amount(ctx, b.Spent) + " spent of " + amount(ctx, b.Authorized),
		at:     b.CreatedAt,
	}
}

func reportResult(_ context.Context, r experiment.Report) result {
	return result{
		badge:  reportBadge(r),
		title:  r.Title,
		href:   experiment.ReportPath(r.ID),
		detail: dotted("plan "+r.Plan.ID, pick(r.Release == "", "", "release "+r.Release)),
		at:     r.RanAt,
	}
}

// Runs is a page of the list of runs.
type Runs struct {
	Words, Cursor string
	store.Page[search.RunSummary]
}

func (r Runs) pages() (first, next string) {
	return pick(r.Cursor == "", "", Link("/runs", "q", r.Words)),
		pick(r.Next == "", "", Link("/runs", "q", r.Words, "cursor", r.Next))
}
