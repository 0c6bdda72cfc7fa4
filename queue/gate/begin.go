package gate

import (
	"cmp"
	"context"
	"maps"
	"time"

	"github.com/sluice-console/sluice/internal/duration"
	"github.com/sluice-console/sluice/internal/ids"
	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/budget"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/store"
)

// Answer is the gate's reply to a call that it does not refuse. Without Proceed, the action has already succeeded.
type Answer struct {
	Detail
	Proceed   bool
	AttemptID string
	LeaseLeft time.Duration
}

// call is one request on its way through the gate. The preconditions read it, and fill in what they learn.
type call struct {
	command
	roots   Roots
	actor   policy.Actor
	request Request
	// earlier is the action that already has the request's key, or nil if the key is new.
	earlier *Action
	// inputs are those of the request and of the key's earlier attempts.
	inputs map[string]string

	terms    Terms
	grant    Grant
	approval *review.Review
	facts    policy.Facts
	ruling   policy.Ruling
	// price names a rule if one set the terms of a new key.
	price Priced
	// limits are the up_to limits that will count the call. A call with an approval has none.
	limits []policy.Limit
	// budget is set if the grant needs a new hold.
	budget *budget.Budget
	// inherited is the privacy of the action that the call stands in for or undoes.
	inherited policy.Privacy
}

// Begin is the call before a side effect. In one transaction it checks everything, binds the approval,
// holds the money and records the intent. A refusal uses up nothing.
func (s *Service) Begin(ctx context.Context, actor policy.Actor, request Request) (Answer, error) {
	if err := s.requireTraces(); err != nil {
		return Answer{}, err
	}
	request.Origin = request.Normalized(actor.Trace)
	request.Recovery = cmp.Or(request.Recovery, NoRecovery)
	if request.AttemptID == "" {
		request.AttemptID = ids.New()
	}
	if err := request.validate(); err != nil {
		return Answer{}, err
	}
	digest, err := request.Action.Digest()
	if err != nil {
		return Answer{}, err
	}
	var answer Answer
	err = s.guard.Enter(ctx, actor, func(tx *store.Tx, actor policy.Actor) (err error) {
		answer, err = s.begin(tx, actor, request, digest)
		return err
	})
	if err != nil {
		return Answer{}, err
	}
	answer.Detail, err = s.finishDetail(ctx, answer.Detail)
	if err != nil {
		return Answer{}, err
	}
	return answer, nil
}

func (s *Service) begin(tx *store.Tx, actor policy.Actor, request Request, digest string) (Answer, error) {
	if err := authorize(tx, actor, policy.Submit, request.Action.Name, request.Origin); err != nil {
		return Answer{}, err
	}
	// The link between the trace and its root is kept even if the call is refused below.
	if err := s.link(tx, request.Origin); err != nil {
		return Answer{}, err
	}
	c, err := s.newCall(tx, actor, request, digest)
	if err != nil {
		return Answer{}, refuse(err)
	}
	if !c.alreadyAnswered() {
		if err := c.checkAll(s.preconditions); err != nil {
			return Answer{}, refuse(err)
		}
		if err := c.recordGrant(); err != nil {
			return Answer{}, err
		}
	}
	detail, err := s.startDetail(tx, c.terms.ActionID)
	if err != nil {
		return Answer{}, err
	}
	if detail.State() != Running {
		return Answer{Detail: detail}, nil
	}
	leaseLeft := detail.Last().LeaseUntil.Sub(tx.Now())
	return Answer{Detail: detail, Proceed: true, AttemptID: request.AttemptID, LeaseLeft: leaseLeft}, nil
}

func (s *Service) newCall(tx *store.Tx, actor policy.Actor, request Request, digest string) (*call, error) {
	cmd, err := s.newCommand(tx)
	if err != nil {
		return nil, err
	}
	rules := cmd.rules.Gate
	lease := min(request.Lease.Or(rules.Lease), rules.MaxLease.Std())
	c := &call{
		command: cmd,
		roots:   s.roots,
		actor:   actor,
		request: request,
		inputs:  request.Inputs,
		terms:   request.terms(ids.New(), digest, rules, tx.Now()),
		grant: Grant{
			AttemptID:  request.AttemptID,
			TokenID:    actor.TokenID,
			Lease:      duration.Duration(lease),
			LeaseUntil: timeAfter(tx.Now(), lease),
			Inputs:     request.Inputs,
		},
	}
	earlier, found, err := FindByKey(tx, tx.Stream(), request.Key)
	if err != nil {
		return nil, err
	}
	if !found {
		return c, nil
	}
	return c, c.resume(earlier)
}

// resume makes the call a further attempt at an action. It carries over the terms and inputs of the earlier grants.
func (c *call) resume(earlier Action) error {
	if !c.mayBuildOn(earlier) {
		return problem.KeyReused(earlier.Key, "action") // This is also the answer to a wrong guess of its arguments.
	}
	if earlier.Relayed && !c.request.relayed {
		return problem.KeyReused(earlier.Key, "call, which the gateway makes")
	}
	if earlier.PricedBy != "" {
		// A rule gave the first call its budget and cost, so an exact repeat of that call changes no term.
		c.terms.Budget = cmp.Or(c.terms.Budget, earlier.Budget)
		c.terms.Cost = max(c.terms.Cost, earlier.LeastCost)
	}
	if term := earlier.changedTerm(c.terms); term != "" {
		return problem.KeyReused(earlier.Key, term)
	}
	if earlier.IsMetered() != (c.request.Estimate != nil) {
		return problem.KeyReused(earlier.Key, "kind of call")
	}
	earlier, err := c.expireLease(earlier)
	if err != nil {
		return err
	}
	c.earlier = &earlier

	c.terms = earlier.Terms
	c.grant.Month = earlier.Last().Month
	c.inputs = earlier.Inputs()
	maps.Copy(c.inputs, c.request.Inputs)
	if len(c.inputs) <= review.MaxInputs {
		c.grant.Inputs = c.inputs
	}
	return nil
}

// alreadyAnswered reports whether the key already has this call's answer:
// the stored result, or a grant whose reply was lost.
func (c *call) alreadyAnswered() bool {
	if c.earlier == nil {
		return false
	}
	last := c.earlier.Last()
	sameRequest := last.AttemptID == c.grant.AttemptID && last.TokenID == c.grant.TokenID && last.By == c.actor.String()
	return c.earlier.State() == Succeeded || (last.running() && sameRequest)
}

// recovering reports whether the call would repeat an unknown attempt under its key and its hold.
func (c *call) recovering() bool { return c.earlier != nil && c.earlier.unsettled() }
