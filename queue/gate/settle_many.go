package gate

import (
	"cmp"
	"context"
	"fmt"

	"github.com/sluice-console/sluice/internal/check"
	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/store"
)

// Outcome is what became of one settlement. With a Code, it was refused and the action is as it was.
type Outcome struct {
	ActionID string `json:"action_id"`
	Key      string `json:"key,omitempty"`
	State    State  `json:"state,omitempty"`
	Code     string `json:"code,omitempty"`
	Detail   string `json:"detail,omitempty"`
}

// SettleMany records the findings of a previewed statement, one record each, and checks each again.
// After a fault it is safe to send them all once more.
func (s *Service) SettleMany(
	ctx context.Context, actor policy.Actor, note string, settlements []Settlement,
) ([]Outcome, error) {
	if err := validateSettlements(note, settlements); err != nil {
		return nil, err
	}
	do := func(run func(*store.Tx) error) error {
		return s.guard.Do(ctx, actor, policy.Operate, func(tx *store.Tx, actor policy.Actor) error {
			if err := requirePerson(actor); err != nil {
				return err
			}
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
		outcomes[i], err = c.settle(settlements[i], note)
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
			settlement.finding("").validate(),
		)
		if err != nil {
			return err
		}
	}
	return nil
}

// settle records one settlement. A refusal goes into the Outcome, so that the other settlements can go on.
func (c command) settle(settlement Settlement, note string) (Outcome, error) {
	a, err := Find(c, c.Stream(), settlement.ActionID)
	if problem.Is(err, problem.NotFound) {
		return Outcome{ActionID: settlement.ActionID, Code: problem.Code(err), Detail: err.Error()}, nil
	}
	if err != nil {
		return Outcome{}, err
	}
	a, err = c.expireLease(a)
	if err != nil {
		return Outcome{}, err
	}
	outcome := Outcome{ActionID: a.ActionID, Key: a.Key, State: a.State()}
	finding := settlement.finding(note)
	isNew, refusal := a.checkFinding(finding, FromStatement, c.rules.Gate, c.Now())
	switch {
	case refusal != nil:
		outcome.Code = problem.Code(refusal)
		outcome.Detail = refusal.Error()
	case isNew:
		settled, err := c.recordFinding(a, finding, FromStatement)
		if err != nil {
			return Outcome{}, err
		}
		outcome.State = settled.State()
	}
	return outcome, nil
}
