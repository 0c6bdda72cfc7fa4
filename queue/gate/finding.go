package gate

import (
	"cmp"
	"context"
	"encoding/json"
	"time"

	"github.com/sluice-console/sluice/internal/check"
	"github.com/sluice-console/sluice/internal/duration"
	"github.com/sluice-console/sluice/internal/money"
	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/policy"
)

// Source says how the outcome of an action in doubt was learnt.
type Source string

// The sources.
const (
	FromWorker    Source = "result" // The attempt's own worker sent a late result.
	FromRetry     Source = "retry"  // A later attempt under the same key ended.
	FromLookup    Source = "lookup"
	FromOperator  Source = "operator"
	FromStatement Source = "statement"
)

var sourcePhrases = map[Source]string{
	FromWorker:    "a late result",
	FromRetry:     "a retry with the same key",
	FromLookup:    "a lookup at the vendor",
	FromOperator:  "an operator's finding",
	FromStatement: "the vendor's statement",
}

// Phrase names the source for a sentence.
func (s Source) Phrase() string { return sourcePhrases[s] }

func (s Source) isPerson() bool { return s == FromOperator || s == FromStatement }

// Finding is what somebody learnt from the vendor, as the action stores it.
type Finding struct {
	Word
	Applied bool   `json:"applied"`
	Source  Source `json:"source"`
	Note    string `json:"note,omitempty"`
	// Compensate is true if the agent is asked to undo the action.
	Compensate bool      `json:"compensate,omitempty"`
	By         string    `json:"by"`
	At         time.Time `json:"at"`
}

// Discovery is a finding as a caller sends it.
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
	return cmp.Or(
		validateCost(d.Cost),
		check.Line("attempt_id", d.AttemptID, check.MaxKey),
		check.Line("remote_id", d.RemoteID, check.MaxKey),
		check.Text("note", d.Note, check.MaxNote),
	)
}

// RecordFinding settles an unknown outcome with what the vendor says. A repeat changes nothing.
func (s *Service) RecordFinding(ctx context.Context, actor policy.Actor, id string, finding Discovery) (Detail, error) {
	if err := finding.validate(); err != nil {
		return Detail{}, err
	}
	return s.updateAction(ctx, actor, policy.Submit, id, func(c command, actor policy.Actor, a Action) error {
		source := FromLookup
		if actor.IsPerson() && actor.Can(policy.Operate) {
			source = FromOperator
		}
		isNew, err := a.checkFinding(finding, source, c.rules.Gate, c.Now())
		if err != nil {
			return refuse(err)
		}
		if !isNew {
			return nil
		}
		if err := c.attachEvidence(actor, a, finding.Evidence); err != nil {
			return err
		}
		_, err = c.recordFinding(a, finding, source)
		return err
	})
}

// checkFinding refuses a finding that cannot be believed. Otherwise it reports whether the finding tells anything new.
func (a Action) checkFinding(
	finding Discovery, source Source, rules policy.Gate, now time.Time,
) (isNew bool, refusal error) {
	if finding.Applied {
		return a.checkFoundApplied(source)
	}
	state := a.State()
	settlesAt := a.SettlesAt(rules.SettleTime)
	switch {
	case state == Succeeded && (!a.InDoubt() || source != FromOperator):
		const format = "%s has succeeded, and success is final; a budget owner can record a refund"
		return false, a.refusal("already_applied", format, a.Label())
	case state == Failed:
		return false, nil
	case finding.AttemptID != "" && finding.AttemptID != a.Last().AttemptID:
		return false, a.refusal("attempt_closed", "%s has had another attempt since that lookup; look again", a.Label())
	case now.Before(settlesAt):
		return false, a.refuseTooEarly(settlesAt, now)
	case source == FromLookup && a.Recovery == NoRecovery:
		return false, a.refuseLookup()
	default:
		return true, nil
	}
}

func (a Action) checkFoundApplied(source Source) (isNew bool, refusal error) {
	switch state := a.State(); {
	case state == Running && !a.InDoubt():
		return false, a.refusal("in_flight", "%s is still running; its worker reports the result", a.Label())
	case state == Unknown && source == FromLookup && a.Recovery == NoRecovery:
		return false, a.refuseLookup()
	case state == Succeeded:
		// Only an operator can confirm a second effect. A lookup would just see the first one again.
		return a.InDoubt() && source == FromOperator, nil
	default:
		return true, nil
	}
}

func (a Action) refuseTooEarly(settlesAt, now time.Time) error {
	const format = "it is too early to say that %s was not applied, because the call may still arrive; " +
		"look again in %s"
	left := settlesAt.Sub(now)
	return a.refusal("too_early", format, a.Label(), duration.Rough(max(left, time.Second))).After(left)
}

func (a Action) refuseLookup() error {
	const format = "only an operator can settle %s with a finding, because its recovery is none; " +
		"its worker can still report its result"
	return a.refusal("outcome_unknown", format, a.Label())
}

// recordFinding stores the content of a finding that has passed checkFinding, and appends the finding.
func (c command) recordFinding(a Action, finding Discovery, source Source) (Action, error) {
	body, err := c.putContent(a.ActionID, Content{Result: finding.Result, Evidence: finding.Evidence})
	if err != nil {
		return Action{}, err
	}
	return c.appendFinding(a, Found{
		Word:    Word{Cost: finding.Cost, RemoteID: finding.RemoteID, Body: body},
		Applied: finding.Applied,
		Source:  source,
		Note:    finding.Note,
	})
}

// appendFinding completes the event with the action and the charge, and records it with all that follows.
func (c command) appendFinding(a Action, found Found) (Action, error) {
	assessed := a.assessFinding(found)
	found.Ref = a.Ref
	found.Charged = assessed.charge
	return c.recordOutcome(a, found, assessed)
}
