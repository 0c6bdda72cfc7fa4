package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"net"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/anishathalye/porcupine"

	"github.com/sluice-console/sluice/client"
)

// contest is a review, a budget and keys on the real servers, with the history of the calls about them.
// contestState is its model.
type contest struct {
	name, reviewID string
	began          time.Time

	mu      sync.Mutex
	history []porcupine.Operation
	actions [contestKeys]string
}

// replica is one server, as the agent and as each of two admins.
type replica struct {
	*process
	url    string
	agent  *client.Client
	admins [2]*client.Client
}

func (c *contest) key(which int) string { return fmt.Sprint(c.name, "/", which) }

func (c *contest) action(which int) client.Action {
	if which < approvedKeys {
		return client.Action{Name: "invoice.pay", Args: c.name}
	}
	return client.Action{Name: "render.submit", Args: c.key(which)}
}

func units(n int) client.Money { return client.Money(fmt.Sprint(n)) }

// open creates the contest's budget and review. It is safe to repeat.
func (c *contest) open(ctx context.Context, r *replica) error {
	budget := client.BudgetRequest{Name: c.name, Ceiling: units(contestCeiling)}
	if _, err := r.admins[0].CreateBudget(ctx, budget); err != nil {
		return err
	}
	action := c.action(0)
	review, err := r.agent.Submit(ctx, client.ReviewRequest{Key: c.name, Title: c.name, Action: &action})
	if err != nil {
		return err
	}
	c.reviewID = review.ID
	return nil
}

// play makes one call, once, and records it. The answer is "" if the call surely did nothing.
func (c *contest) play(ctx context.Context, r *replica, m move) (answer string) {
	operation := porcupine.Operation{Input: m, Call: int64(time.Since(c.began))}
	answer, err := c.call(ctx, r, m)
	operation.Return = int64(time.Since(c.began))
	if err != nil {
		answer = answerFor(err)
	}
	if answer == "" || (answer == noAnswer && strings.HasPrefix(string(m.verb), "read")) {
		return ""
	}
	operation.Output = answer
	if answer == noAnswer {
		operation.Return = math.MaxInt64
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.history = append(c.history, operation)
	return answer
}

// answerFor turns an error into an answer for the history. A refusal keeps its code, so that one which the model
// never gives, such as that of a 500, fails the check.
func answerFor(err error) string {
	if network, ok := errors.AsType[*net.OpError](err); ok && network.Op == "dial" {
		return ""
	}
	switch refusal, refused := errors.AsType[*client.Error](err); {
	case !refused || refusal.Status == http.StatusServiceUnavailable:
		return noAnswer
	case refusal.Code == "rate_limited":
		return ""
	default:
		return refusal.Code
	}
}

func (c *contest) call(ctx context.Context, r *replica, m move) (answer string, err error) {
	switch m.verb {
	case decides:
		_, err = r.admins[m.which].Decide(ctx, c.reviewID, client.Ballot{Choice: m.what, Revision: 1, Note: "checked"})
	case begins:
		return c.begin(ctx, r, m)
	case reports:
		c.mu.Lock()
		grant := client.Grant{ActionRecord: client.ActionRecord{ID: c.actions[m.which]}, AttemptID: m.attempt}
		c.mu.Unlock()
		_, err = r.agent.ReportResult(ctx, grant, client.ActionState(m.what), client.Result{})
	case topsUp:
		topUp := client.TopUp{Key: c.key(m.which), Amount: units(contestTopUp), Reason: "more work"}
		_, err = r.admins[0].TopUp(ctx, c.name, topUp)
	default:
		return c.read(ctx, r, m)
	}
	return "ok", err
}

func (c *contest) begin(ctx context.Context, r *replica, m move) (string, error) {
	request := client.ActionRequest{
		Key: c.key(m.which), Action: c.action(m.which), AttemptID: m.attempt,
		Budget: c.name, Cost: units(contestCost), MaxAttempts: contestTries, Lease: client.Duration(time.Hour),
	}
	if m.which < approvedKeys {
		request.ReviewID = c.reviewID
	}
	grant, err := r.agent.Begin(ctx, request)
	if err != nil {
		return "", err
	}
	if !grant.Proceed {
		return "done before", nil
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.actions[m.which] = grant.ID
	return "proceed", nil
}

func (c *contest) read(ctx context.Context, r *replica, m move) (string, error) {
	switch m.verb {
	case readsReview:
		review, err := r.agent.Review(ctx, c.reviewID)
		return string(review.State), err
	case readsBudget:
		b, err := r.agent.Budget(ctx, c.name)
		return strings.ReplaceAll(fmt.Sprintf("%s %s %s", b.Authorized, b.Spent, b.Held), ".00", ""), err
	default:
		for action, err := range r.agent.Actions(ctx, client.ActionFilter{Key: c.key(m.which)}) {
			return fmt.Sprint(string(action.State), action.Attempts), err
		}
		return "0", nil
	}
}

func (c *contest) String() string {
	var lines strings.Builder
	for _, op := range c.history {
		fmt.Fprintf(&lines, "%12d %20d %v: %v\n", op.Call, op.Return, op.Input, op.Output)
	}
	return lines.String()
}
