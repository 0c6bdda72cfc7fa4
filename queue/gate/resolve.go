package gate

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/sluice-console/sluice/internal/check"
	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/store"
)

// Revision changes whenever there is news of the action's outcome, and not with heartbeats.
func (a Action) Revision() int {
	revision := len(a.Findings) + a.Allowed
	for _, t := range a.Attempts {
		for _, news := range []bool{true, t.Lapse != "", t.Reported, t.State == Succeeded || t.State == Failed} {
			if news {
				revision++
			}
		}
	}
	return revision
}

// Resolve is an operator's choice for an action in doubt, whether or not a review has been opened for it yet.
// The ballot names the action's own Revision.
func (s *Service) Resolve(ctx context.Context, actor policy.Actor, id string, ballot review.Ballot) (Detail, error) {
	return s.change(ctx, actor, policy.Operate, id, func(t turn, actor policy.Actor, a Action) error {
		switch {
		case !a.InDoubt():
			return refuse(a.refusal("already_decided", "%s is no longer in doubt: it has %s", a.Key, a.State()))
		case ballot.Revision != a.Revision():
			return refuse(a.refusal("revision_changed", "there is news of %s since you read it; read it again, then decide", a.Key))
		}
		if err := a.withheld(ballot.Choice, t.rules.Gate, t.Now()); err != nil {
			return refuse(err)
		}
		if !a.Escalated {
			return t.resolveUnasked(actor, a, ballot)
		}
		asked, err := review.FindCurrent(t.Tx, a.OutcomeReviewID)
		if err != nil {
			return err
		}
		ballot.Revision = asked.Revision
		return s.reviews.Cast(t.Tx, actor, asked, ballot)
	})
}

func (t turn) resolveUnasked(actor policy.Actor, a Action, ballot review.Ballot) error {
	_, err := ballot.Option(a.Options(t.rules.Gate, t.Now()))
	if err = cmp.Or(requirePerson(actor), err, validateCost(ballot.Amount), check.Text("note", ballot.Note, check.MaxNote)); err != nil {
		return err
	}
	return t.choose(a, review.Vote{Choice: ballot.Choice, Note: ballot.Note, Amount: ballot.Amount})
}

func requirePerson(actor policy.Actor) error {
	if !actor.IsPerson() {
		return problem.New(problem.Forbidden, "forbidden", "only a person decides")
	}
	return nil
}

// Outcome is what became of one settlement. With a Code, it was refused and the action is as it was.
type Outcome struct {
	ActionID string `json:"action_id"`
	Key      string `json:"key,omitempty"`
	State    State  `json:"state,omitempty"`
	Code     string `json:"code,omitempty"`
	Detail   string `json:"detail,omitempty"`
}

// settleChunk keeps one command short, since the project's other writes wait for it.
const settleChunk = 50

// SettleMany records the findings of a previewed statement, one record each, and checks each again.
// After a fault it is safe to send them all once more.
func (s *Service) SettleMany(ctx context.Context, actor policy.Actor, note string, settlements []Settlement) (outcomes []Outcome, err error) {
	if err := validateSettlements(note, settlements); err != nil {
		return nil, err
	}
	for chunk := range slices.Chunk(settlements, settleChunk) {
		earlier := outcomes
		err := s.guard.Do(ctx, actor, policy.Operate, func(tx *store.Tx, actor policy.Actor) error {
			outcomes = earlier // The store may run this a second time.
			t, err := s.turn(tx)
			err = cmp.Or(err, requirePerson(actor))
			for i := 0; i < len(chunk) && err == nil; i++ {
				var outcome Outcome
				outcome, err = t.settle(chunk[i], note)
				outcomes = append(outcomes, outcome)
			}
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return outcomes, nil
}

func validateSettlements(note string, settlements []Settlement) error {
	err := cmp.Or(check.Required("note", note), check.Text("note", note, check.MaxNote), check.Between("the count of findings", len(settlements), 1, MaxSettlements))
	for i := 0; i < len(settlements) && err == nil; i++ {
		field := fmt.Sprintf("findings[%d]", i)
		err = cmp.Or(check.Key(field+".action_id", settlements[i].ActionID), check.Key(field+".attempt_id", settlements[i].AttemptID), settlements[i].discovery("").validate())
	}
	return err
}

func (t turn) settle(s Settlement, note string) (Outcome, error) {
	a, err := Find(t, t.Stream(), s.ActionID)
	if problem.Is(err, problem.NotFound) {
		return Outcome{ActionID: s.ActionID, Code: problem.Code(err), Detail: err.Error()}, nil
	}
	if err == nil {
		a, err = t.current(a)
	}
	if err != nil {
		return Outcome{}, err
	}
	news, refusal := a.admitFinding(s.discovery(note), FromStatement, t.rules.Gate, t.Now())
	if refusal != nil {
		return Outcome{ActionID: a.ActionID, Key: a.Key, State: a.State(), Code: problem.Code(refusal), Detail: refusal.Error()}, nil
	}
	if news {
		if a, err = t.discover(a, s.discovery(note), FromStatement); err != nil {
			return Outcome{}, err
		}
	}
	return Outcome{ActionID: a.ActionID, Key: a.Key, State: a.State()}, nil
}
