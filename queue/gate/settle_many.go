package gate

import (
	"cmp"
	"context"
	"fmt"

	"github.com/sluice-console/sluice/internal/check"
	"github.com/sluice-console/sluice/internal/money"
	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/budget"
	"github.com/sluice-console/sluice/store"
)

// Outcome is what became of one settlement. With a Code, it was refused and no money has moved.
type Outcome struct {
	ActionID string `json:"action_id"`
	Key      string `json:"key,omitempty"`
	State    State  `json:"state,omitempty"`
	Code     string `json:"code,omitempty"`
	Detail   string `json:"detail,omitempty"`

	Discrepancy *Discrepancy `json:"discrepancy,omitempty" doc:"With the codes amount_differs and second_payment."`
	ReviewID    string       `json:"review_id,omitempty" doc:"Where the refund of a correction waits for a budget owner."`
	Effect      Effect       `json:"effect,omitzero"`
}

// Effect is what recording a finding did to its action's money, and which alerts it raised.
type Effect struct {
	Spent        money.Amount `json:"spent,omitempty"`
	Released     money.Amount `json:"released,omitempty" doc:"The part of the hold that was not spent."`
	Overran      bool         `json:"overran,omitempty" doc:"It cost more than was held, which raises an alert."`
	Contradicted bool         `json:"contradicted,omitempty" doc:"It was taken to have failed, which raises an alert."`
}

// SettleMany records the findings of a previewed statement, one record each, and checks each again.
// After a fault it is safe to send them all once more.
func (s *Service) SettleMany(
	ctx context.Context, actor policy.Actor, note string, settlements []Settlement,
) ([]Outcome, error) {
	if err := cmp.Or(actor.Need(policy.Operate), validateSettlements(note, settlements)); err != nil {
		return nil, err
	}
	recorder := settler{budgets: s.budgets, note: note}
	do := func(run func(*store.Tx) error) error {
		return s.guard.Do(ctx, actor, policy.Operate, func(tx *store.Tx, actor policy.Actor) error {
			if err := requirePerson(actor); err != nil {
				return err
			}
			recorder.actor = actor // It has the roles that the person has now.
			return run(tx)
		})
	}
	// Each outcome has its own place, so a piece that runs twice only writes the same places again.
	outcomes := make([]Outcome, len(settlements))
	places := make([]int, len(settlements))
	for i := range places {
		places[i] = i
	}
	err := inPieces(places, do, func(tx *store.Tx, i int) error {
		c, err := s.newCommand(tx)
		if err != nil {
			return err
		}
		outcomes[i], err = recorder.settle(c, settlements[i])
		return err
	})
	if err != nil {
		return nil, err
	}
	return outcomes, nil
}

func validateSettlements(note string, settlements []Settlement) error {
	err := cmp.Or(
		check.Required("note", note),
		check.Text("note", note, check.MaxNote),
		check.Between("the count of findings", len(settlements), 1, MaxSettlements),
	)
	if err != nil {
		return err
	}
	for i, settlement := range settlements {
		field := fmt.Sprintf("findings[%d]", i)
		err := cmp.Or(
			check.Key(field+".action_id", settlement.ActionID),
			check.Key(field+".attempt_id", settlement.AttemptID),
			check.Line(field+".first_remote_id", settlement.FirstRemoteID, check.MaxKey),
			settlement.finding("").validate(),
		)
		if err != nil {
			return err
		}
	}
	return nil
}

// settler records the settlements of one statement, in one person's name.
type settler struct {
	budgets *budget.Service
	actor   policy.Actor
	note    string
}

// settle records one settlement. A refusal goes into the Outcome, so that the other settlements can go on.
func (s settler) settle(c command, settlement Settlement) (Outcome, error) {
	found, err := Find(c, c.Stream(), settlement.ActionID)
	if problem.Is(err, problem.NotFound) {
		return Outcome{ActionID: settlement.ActionID}.refused(err), nil
	}
	if err != nil {
		return Outcome{}, err
	}
	a, err := c.expireLease(found)
	if err != nil {
		return Outcome{}, err
	}
	// A lease that had ended before the preview is no news.
	if settlement.Revision == found.Revision() {
		settlement.Revision = a.Revision()
	}
	judged, err := a.judge(c, settlement, c.rules, c.Now())
	if err != nil {
		return Outcome{}, err
	}
	outcome := Outcome{ActionID: a.ActionID, Key: a.Key, State: a.State()}
	switch {
	case judged.discrepancy != nil:
		return s.settleDiscrepancy(c, a, settlement, judged)
	case judged.refusal != nil:
		return outcome.refused(judged.refusal), nil //nolint:nilerr // One refused finding must not fail the others.
	case !judged.isNew:
		return outcome, nil
	}
	return s.record(c, a, settlement)
}

// record appends the finding of a settlement that tells something new.
func (s settler) record(c command, before Action, settlement Settlement) (Outcome, error) {
	after, err := c.recordFinding(before, settlement.finding(s.note), FromStatement)
	if err != nil {
		return Outcome{}, err
	}
	assessed := before.assessFinding(Found{
		Word:    Word{Cost: settlement.Cost},
		Applied: settlement.Applied,
		Source:  FromStatement,
	})
	spent := after.Spent - before.Spent
	effect := Effect{
		Spent:        spent,
		Released:     max(0, before.Held()-after.Held()-spent),
		Overran:      assessed.overruns(before),
		Contradicted: assessed.contradiction != "",
	}
	return Outcome{ActionID: after.ActionID, Key: after.Key, State: after.State(), Effect: effect}, nil
}

// settleDiscrepancy raises the alert of a second payment. It moves money only by the very amount that the person saw.
func (s settler) settleDiscrepancy(c command, a Action, settlement Settlement, judged judgement) (Outcome, error) {
	d := *judged.discrepancy
	if d.Kind == SecondPayment {
		alerted, err := c.alertOfSecondPayment(a, settlement, s.note)
		if err != nil {
			return Outcome{}, err
		}
		a = alerted
		d.Alerted = true
	}
	if !d.Correctable || costOr(settlement.Correction, 0) != d.Difference {
		outcome := Outcome{ActionID: a.ActionID, Key: a.Key, State: a.State(), Discrepancy: &d}
		return outcome.refused(judged.refusal), nil
	}
	return s.correct(c, a, settlement.RemoteID, d)
}

func (o Outcome) refused(refusal error) Outcome {
	o.Code = problem.Code(refusal)
	o.Detail = refusal.Error()
	return o
}
