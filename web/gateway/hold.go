package gateway

import (
	"context"
	"net/url"
	"time"

	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/gate"
	"github.com/sluice-console/sluice/queue/review"
)

// askAgainAfter is the Retry-After of a call that is still waiting. It is short, since the next call is held too.
const askAgainAfter = 5 * time.Second

// admit holds a call until the gate grants it or has its answer: the turn that it returns has Grant or Stored.
// It waits for a person for the upstream's wait, and for an identical call for as long as that may run.
func (g *Gateway) admit(ctx context.Context, l *link, actor policy.Actor, relay gate.Relay) (gate.Turn, error) {
	relay.ConsoleURL = g.q.PublicURL
	started := time.Now()
	for {
		turn, err := g.q.Gate.Relay(ctx, actor, relay)
		switch {
		case err != nil:
			return gate.Turn{}, nameRunHeader(err)
		case turn.ReviewID != "":
			err = g.awaitDecision(ctx, actor, turn.ReviewID, l.Wait.Std()-time.Since(started))
		case turn.RunningID != "":
			err = g.awaitEnd(ctx, actor, turn.RunningID, l.Wait.Std()+l.Timeout.Std()-time.Since(started))
		default:
			return turn, nil
		}
		if err != nil {
			return gate.Turn{}, err
		}
		relay.After = turn
	}
}

// nameRunHeader rewords a refusal that asks for the API's field run_id, which a caller of the gateway does not have.
func nameRunHeader(err error) error {
	p, ok := problem.As(err)
	if !ok || p.Field != "run_id" {
		return err
	}
	reworded := *p
	reworded.Detail += "; name the run in the header Sluice-Run-Id"
	return &reworded
}

func (g *Gateway) awaitDecision(ctx context.Context, actor policy.Actor, id string, wait time.Duration) error {
	held, err := g.q.Reviews.Get(ctx, actor, id, wait)
	if err != nil || held.State != review.Pending {
		return err
	}
	const detail = "this call waits for a person's approval, and has not been sent; " +
		"make the same call again, with the same arguments, to keep waiting"
	return problem.New(problem.Conflict, "approval_pending", detail).
		With("review_id", id).
		With("review_url", g.q.PublicURL+review.Path(id)+"?project="+url.QueryEscape(actor.Project)).
		After(askAgainAfter)
}

func (g *Gateway) awaitEnd(ctx context.Context, actor policy.Actor, id string, wait time.Duration) error {
	ended, err := g.q.Gate.AwaitEnd(ctx, actor, id, wait)
	if err != nil || ended {
		return err
	}
	const detail = "the same call is still running, so this one has not been sent; try again later"
	return problem.New(problem.Conflict, "in_flight", detail).With("action_id", id).After(askAgainAfter)
}
