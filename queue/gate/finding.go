package gate

import (
	"cmp"
	"context"
	"encoding/json"
	"time"

	"github.com/sluice-console/sluice/internal/check"
	"github.com/sluice-console/sluice/internal/money"
	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/policy"
)

// Discovery is what somebody found when they asked the vendor.
type Discovery struct {
	Applied   bool            `json:"applied"`
	AttemptID string          `json:"attempt_id,omitempty" doc:"The action's latest attempt when you looked, so that a delayed finding cannot clear a later one."`
	Cost      *money.Amount   `json:"cost,omitempty" doc:"What it really cost, if it was applied. By default the hold."`
	Result    json.RawMessage `json:"result,omitempty" doc:"Any JSON. Later calls under the key get it back."`
	RemoteID  string          `json:"remote_id,omitempty"`
	Evidence  json.RawMessage `json:"evidence,omitempty"`
	Note      string          `json:"note,omitempty"`
}

func (d Discovery) validate() error {
	if !d.Applied && costOr(d.Cost, 0) > 0 {
		return problem.Field("cost", "does not apply to what was not applied; a budget owner records a fee as a charge")
	}
	return cmp.Or(validateCost(d.Cost), check.Line("attempt_id", d.AttemptID, check.MaxKey), check.Line("remote_id", d.RemoteID, check.MaxKey), check.Text("note", d.Note, check.MaxNote))
}

// RecordFinding settles an unknown outcome with what the vendor says. A repeat changes nothing.
func (s *Service) RecordFinding(ctx context.Context, actor policy.Actor, id string, d Discovery) (Detail, error) {
	if err := d.validate(); err != nil {
		return Detail{}, err
	}
	return s.change(ctx, actor, policy.Submit, id, func(t turn, actor policy.Actor, a Action) error {
		source := FromLookup
		if actor.IsPerson() && actor.Can(policy.Operate) {
			source = FromOperator
		}
		news, err := a.admitFinding(d, source, t.rules.Gate, t.Now())
		if err != nil || !news {
			return refuse(err)
		}
		_, err = t.discover(a, d, source)
		return err
	})
}

// admitFinding says why a finding cannot be believed, and otherwise whether it is news.
func (a Action) admitFinding(d Discovery, source Source, rules policy.Gate, now time.Time) (news bool, err error) {
	state, settles := a.State(), a.SettlesAt(rules.SettleTime)
	switch {
	case state == Running && !a.InDoubt() && d.Applied:
		return false, a.refusal("in_flight", "%s is still running; its worker reports the result", a.Key)
	case d.Applied && state == Unknown && source == FromLookup && a.Recovery == NoRecovery:
		return false, a.operatorOnly()
	case d.Applied:
		// A second effect is an operator's to confirm: a lookup would only see the first again.
		return state != Succeeded || (a.InDoubt() && source == FromOperator), nil
	case state == Succeeded && (!a.InDoubt() || source != FromOperator):
		return false, a.refusal("already_applied", "%s has succeeded, and success is final; a budget owner can record a refund", a.Key)
	case state == Failed:
		return false, nil
	case d.AttemptID != "" && d.AttemptID != a.Last().AttemptID:
		return false, a.refusal("attempt_closed", "%s has had another attempt since that lookup; look again", a.Key)
	case now.Before(settles):
		return false, a.tooEarly(settles, now)
	case source == FromLookup && a.Recovery == NoRecovery:
		return false, a.operatorOnly()
	default:
		return true, nil
	}
}

func (a Action) tooEarly(settles, now time.Time) error {
	return a.refusal("too_early", "a slow worker may still be in its call; look again after %s", settles.Format(time.RFC3339)).After(settles.Sub(now))
}

func (a Action) operatorOnly() error {
	return a.refusal("outcome_unknown", "only an operator can settle %s with a finding, since it was begun with no recovery; its worker can still report its result", a.Key)
}

func (t turn) discover(a Action, d Discovery, source Source) (Action, error) {
	body, err := t.putContent(a.ActionID, Content{Result: d.Result, Evidence: d.Evidence})
	if err != nil {
		return a, err
	}
	return t.recordFinding(a, Found{Word: Word{Cost: d.Cost, RemoteID: d.RemoteID, Body: body}, Applied: d.Applied, Source: source, Note: d.Note})
}

func (t turn) recordFinding(a Action, found Found) (Action, error) {
	e := effect{month: a.Last().Month}
	if found.Applied {
		e = a.weighApplied(found.Cost, found.Source)
	}
	found.Ref, found.Charged, e.source = a.Ref, e.charge, found.Source
	return t.advance(a, found, e)
}
