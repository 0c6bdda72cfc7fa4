package demo

import (
	"context"
	"net/url"
	"sync/atomic"

	"github.com/sluice-console/sluice/client"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/views"
	"github.com/sluice-console/sluice/web"
)

// guide finds the tour's pages through the API. Where a thing has been dealt with, it gives the list that held it.
type guide struct {
	sluice atomic.Pointer[client.Client] // set before anybody has a link to sign in with
}

func (g *guide) stops() []web.TourStop {
	stop := func(title string, find func(context.Context) string, text string) web.TourStop {
		return web.TourStop{TourStop: views.TourStop{Title: title, Text: text}, Find: find}
	}
	return []web.TourStop{
		stop("This is a demo", fixedPage("/"),
			"Sample agents are at work, and some are waiting for you. Nothing here is real, so press anything. "+
				"The tour takes five minutes."),
		stop("The queue", onTab("finance", g.pending("/", client.ReviewFilter{Category: "render"})),
			"Each team has a tab, where what cannot be undone comes first, then what is due. "+
				"This render is for finance, and after 20 seconds with no answer it reaches managers too. "+
				"Approve it, and the gate lets exactly this through, once."),
		stop("The gateway", g.pending(views.UpstreamsPath, client.ReviewFilter{Action: "refund.issue"}),
			"This support bot has only a base URL and a key. Its model call was charged to a budget, and its refund "+
				"is held for you. Approve it: it is sent once, and charged. Settings lists both vendors under Upstreams."),
		stop("A question", g.pending("/", client.ReviewFilter{Category: "cover"}, client.ReviewFilter{Category: "rights"}),
			"Agents can ask for more than yes or no. Press the cover that you like, and send your answer. "+
				"You can also ask for changes, as with the dear music licence in finance’s tab."),
		stop("Backpressure", fixedPage(views.BatchPath("previs")),
			"The shot agent wants to draw 24 shots, but is granted only what you have room for, as Load shows. "+
				"Mark a few, say what becomes of the others, and record them. That makes room, so more are drawn."),
		stop("An allowance", g.pending("/allowances", client.ReviewFilter{RunID: "fix-uploads", Action: "Bash"}),
			"This coding agent will ask to run its tests five times. Open “Allow more like this” as you approve, "+
				"and it asks only once. Its edit and its push still come to you."),
		stop("A budget", g.pending("/budgets", client.ReviewFilter{Kind: "budget"}),
			"This run reached its ceiling and stopped, with its work so far kept. "+
				"Add 1.00 in your name and it goes on, or tell it to do less, and it asks you to fill in a form."),
		stop("Lost replies", g.incident,
			"A vendor is down, and never answered two renders. The agent may not guess, so the money stays held. "+
				"Follow the next actions and say what happened: the incident is then contained, and soon resolves."),
		stop("Experiments", fixedPage("/experiments"),
			"The lab lost a bank’s reply on purpose, with the gate and without. "+
				"Open the run that failed: Sluice computed its verdict from the evidence."),
		stop("Your own agent", fixedPage("/connect"),
			"All that you did is in the Audit log. "+
				"These snippets work against this demo; a plain sluice serve keeps your data."),
	}
}

func fixedPage(path string) func(context.Context) string {
	return func(context.Context) string { return path }
}

// onTab opens a page as it is for one team.
func onTab(team string, find func(context.Context) string) func(context.Context) string {
	return func(ctx context.Context) string { return views.Link(find(ctx), "team", team) }
}

// pending finds the first review that waits, under the first filter that has one. With none, it gives otherwise.
func (g *guide) pending(otherwise string, filters ...client.ReviewFilter) func(context.Context) string {
	return func(ctx context.Context) string {
		for _, filter := range filters {
			for found, err := range g.sluice.Load().Reviews(ctx, filter) {
				if err == nil {
					return review.Path(found.ID)
				}
			}
		}
		return otherwise
	}
}

func (g *guide) incident(ctx context.Context) string {
	for found, err := range g.sluice.Load().Incidents(ctx, client.IncidentFilter{}) {
		if err == nil && found.Vendor == "" && found.Severity == client.SeverityCritical {
			return "/incidents/" + url.PathEscape(found.ID)
		}
	}
	return "/incidents"
}
