package demo

import (
	"context"
	"sync/atomic"

	"github.com/sluice-console/sluice/client"
	"github.com/sluice-console/sluice/queue/gate"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/views"
	"github.com/sluice-console/sluice/web"
)

// guide finds the tour's pages through the API.
type guide struct {
	sluice atomic.Pointer[client.Client] // It is set before anybody has a link to sign in with.
}

// stops follow the support bot. A visitor may skip a stop, come back to it or reject the refund, so no stop needs
// an earlier one, and each text must stay true in all these cases.
func (g *guide) stops() []web.TourStop {
	stop := func(title string, find func(context.Context) string, text string) web.TourStop {
		return web.TourStop{TourStop: views.TourStop{Title: title, Text: text}, Find: find}
	}
	return []web.TourStop{
		stop("This is a demo", fixedPage("/"),
			"Nothing here is real, so press anything. "+
				"The five-minute tour shows how people stay in charge of one agent: a support bot."),
		stop("Your team’s queue", g.largeRefund,
			"The bot asked a shop to refund $24.00, and Sluice held the call for your team. "+
				"Your rules set the team, the cost and the budget. The bot cannot change them. Approve or reject it."),
		stop("The gateway", fixedPage("/budgets"),
			"The bot has no Sluice code. Only its base URL and key were changed. "+
				"Sluice sends each approved refund once, and charges it to “refunds”. Model calls are charged to “models”."),
		stop("An outage", g.smallRefund,
			"A rule approved this $8.00 refund, but the shop went down during the call. "+
				"Sluice does not let the bot try again: a person must say what happened. "+
				"The shop’s records show that it paid. Record that, with a short note."),
		stop("The evidence", fixedPage(views.Link("/audit", "actor", visitor)),
			"The audit log keeps each step that a person, a rule or an agent takes. These are yours. "+
				"You can export the log for an auditor."),
		stop("Your own agent", fixedPage("/connect"),
			"That is the tour. More sample work waits in the queue, in Incidents and in Experiments. "+
				"These examples work with this demo. "+
				"To keep your data, run “sluice serve” without “--demo”."),
	}
}

func fixedPage(path string) func(context.Context) string {
	return func(context.Context) string { return path }
}

// largeRefund finds the refund that a person decides, on its team's tab, also once it is decided.
func (g *guide) largeRefund(ctx context.Context) string {
	const team = "support"
	for found, err := range g.sluice.Load().Reviews(ctx, client.ReviewFilter{State: "all", Team: team}) {
		if err == nil {
			return views.Link(review.Path(found.ID), "team", team)
		}
	}
	return views.Link("/", "team", team)
}

// smallRefund finds the refund whose answer was lost, also once its outcome is known.
func (g *guide) smallRefund(ctx context.Context) string {
	for found, err := range g.sluice.Load().Actions(ctx, client.ActionFilter{Vendor: "shop"}) {
		if err == nil && found.Cost == client.Money(smallRefund.Amount) {
			return gate.Path(found.ID)
		}
	}
	return "/outcomes"
}
