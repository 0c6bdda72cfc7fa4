package gate

import (
	"cmp"
	"context"
	"maps"
	"time"

	"github.com/sluice-console/sluice/internal/duration"
	"github.com/sluice-console/sluice/internal/exactjson"
	"github.com/sluice-console/sluice/internal/ids"
	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/budget"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/store"
)

// Answer is the gate's reply, short of a refusal. Without Proceed, the action has already succeeded.
type Answer struct {
	Detail
	Proceed   bool
	AttemptID string
	LeaseLeft time.Duration
}

// call is one request on its way through the gate. The preconditions read it, and fill in what they learn.
type call struct {
	turn
	roots   Roots
	actor   policy.Actor
	request Request
	earlier *Action // under the same key

	terms    Terms
	grant    Grant
	approval *review.Review
	facts    policy.Facts
	ruling   policy.Ruling
	price    Priced         // It names a rule if one set the terms of a new key.
	limits   []policy.Limit // Those that are to count this call, which has no approval.
	budget   *budget.Budget // set if a new hold is wanted
}

// Begin is the call before a side effect. In one transaction it checks everything, binds the approval,
// holds the money and records the intent. A refusal uses up nothing.
func (s *Service) Begin(ctx context.Context, actor policy.Actor, request Request) (answer Answer, err error) {
	request.Origin, request.Recovery = request.Normalized(actor.Trace), cmp.Or(request.Recovery, NoRecovery)
	request.AttemptID = cmp.Or(request.AttemptID, ids.New())
	if err := request.validate(); err != nil {
		return Answer{}, err
	}
	digest, err := request.Action.Digest()
	if err != nil {
		return Answer{}, err
	}
	err = s.guard.Enter(ctx, actor, func(tx *store.Tx, actor policy.Actor) error {
		if err := requireCaller(tx, actor, policy.Submit, request.Action.Name, request.Origin); err != nil {
			return err
		}
		if err := s.link(tx, request.Origin); err != nil {
			return err
		}
		c, err := s.newCall(tx, actor, request, digest)
		if err != nil {
			return refuse(err) // which keeps the link
		}
		if err := s.pass(c); err != nil {
			return err
		}
		answer.Detail, err = s.ReadDetail(tx, tx.Stream(), c.terms.ActionID)
		if err == nil && answer.State() == Running {
			answer.Proceed, answer.AttemptID, answer.LeaseLeft = true, request.AttemptID, answer.Last().LeaseUntil.Sub(tx.Now())
		}
		return err
	})
	return answer, err
}

func (s *Service) newCall(tx *store.Tx, actor policy.Actor, request Request, digest string) (*call, error) {
	t, err := s.turn(tx)
	if err != nil {
		return nil, err
	}
	lease := min(request.Lease.Or(t.rules.Gate.Lease), t.rules.Gate.MaxLease.Std())
	c := &call{turn: t, roots: s.roots, actor: actor, request: request, terms: request.terms(ids.New(), digest, t.rules.Gate, tx.Now())}
	c.grant = Grant{
		AttemptID: request.AttemptID, TokenID: actor.TokenID, Lease: duration.Duration(lease), LeaseUntil: after(tx.Now(), lease),
		Inputs: request.Inputs,
	}
	earlier, found, err := FindByKey(tx, tx.Stream(), request.Key)
	if err != nil || !found {
		return c, err
	}
	return c, c.resume(earlier)
}

// resume carries over what the key's earlier grants fixed or relied on.
func (c *call) resume(earlier Action) (err error) {
	if earlier.PricedBy != "" {
		// The first call was given these, so a repeat of that very call is no change.
		c.terms.Budget = cmp.Or(c.terms.Budget, earlier.Budget)
		c.terms.Cost = max(c.terms.Cost, earlier.LeastCost)
	}
	if term := earlier.changed(c.terms); term != "" {
		return problem.KeyReused(earlier.Key, term)
	}
	last := earlier.Last()
	c.terms = earlier.Terms
	c.grant.Month = last.Month
	c.grant.Inputs = map[string]string{}
	maps.Copy(c.grant.Inputs, last.Inputs)
	maps.Copy(c.grant.Inputs, c.request.Inputs)
	earlier, err = c.current(earlier)
	c.earlier = &earlier
	return err
}

func (s *Service) pass(c *call) error {
	if c.answered() {
		return nil
	}
	for _, precondition := range s.checks {
		if err := precondition.check(c); err != nil {
			return refuse(err)
		}
	}
	return c.commit()
}

// answered reports whether the key already has this call's answer: the stored result, or a grant whose reply was lost.
func (c *call) answered() bool {
	if c.earlier == nil {
		return false
	}
	last := c.earlier.Last()
	same := last.AttemptID == c.grant.AttemptID && last.TokenID == c.grant.TokenID && last.By == c.actor.String()
	return c.earlier.State() == Succeeded || (last.running() && same)
}

func (c *call) commit() (err error) {
	granted := Granted{Terms: c.terms, Grant: c.grant, Attempt: 1}
	if c.earlier != nil {
		granted.Attempt += len(c.earlier.Attempts)
	} else if args := c.request.Action.Args; !exactjson.IsAbsent(args) {
		if granted.Args, err = c.PutBody(granted.ActionID, args); err != nil {
			return err
		}
	}
	if err := c.Append(granted.ActionID, granted); err != nil {
		return err
	}
	for _, follow := range []func() error{c.recordPrice, c.countTowardLimits, c.useApproval, c.hold, c.recordFallback, c.reviseQuestion} {
		if err := follow(); err != nil {
			return err
		}
	}
	return nil
}

func (c *call) useApproval() error {
	if c.approval == nil || c.approval.UsedBy != "" {
		return nil
	}
	return review.Use(c.Tx, c.approval.ID, c.terms.ActionID)
}

func (c *call) hold() error {
	if c.budget == nil || c.terms.Cost == 0 {
		return nil
	}
	return c.budget.Hold(c.Tx, budget.Held{Payer: c.terms.payer(), Month: c.grant.Month, Amount: c.terms.Cost})
}

func (c *call) recordFallback() error {
	if c.earlier != nil || c.terms.Fallback == (Fallback{}) {
		return nil
	}
	return c.Append(c.terms.ActionID, FellBack{Ref: c.terms.Ref, For: c.terms.Fallback, Inputs: c.grant.Inputs})
}

func (c *call) reviseQuestion() error {
	if c.earlier == nil || !c.earlier.Escalated {
		return nil
	}
	a, err := Find(c, c.Stream(), c.terms.ActionID)
	if err != nil {
		return err
	}
	return c.revise(a)
}

func (r Ref) payer() budget.Payer {
	return budget.Payer{ActionID: r.ActionID, Key: r.Key, Action: r.Name, Vendor: r.Vendor, Origin: r.Origin}
}
