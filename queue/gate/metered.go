package gate

import (
	"context"
	"fmt"
	"slices"

	"github.com/sluice-console/sluice/internal/money"
	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/store"
)

// A metered call is one whose only effect is its cost, such as a call to a model, and which Sluice's own gateway makes.
// Its request has an Estimate. It never becomes an unknown outcome: if the vendor's usage does not arrive, the call
// is taken to have succeeded and an estimate is charged.
//
// The agent holds the token that the call was granted to, and could otherwise report that it cost nothing. So Report
// and Heartbeat refuse a metered call, and the gateway uses SettleMetered and RenewRelayed, which no route reaches.

// The further causes for which a metered call is charged an estimate. See LeaseEnded for the others.
const (
	CallerLeft    = "caller_left"
	BrokeOff      = "broke_off"
	NoUsage       = "no_usage"
	OtherRate     = "other_rate"
	ServerStopped = "server_stopped"
)

// Metered records that a grant is for a metered call, and what to charge if its lease lapses.
type Metered struct {
	Estimate money.Amount `json:"estimate"`
}

// Estimated records that a metered call ended with no usage, and the estimate that was charged for it.
type Estimated struct {
	Ref
	AttemptID string       `json:"attempt_id"`
	Cause     string       `json:"cause"`
	Charged   money.Amount `json:"charged"`
	Note      string       `json:"note,omitempty"` // An operator gives it.
}

func (Metered) EventType() string   { return "action.metered" }
func (Estimated) EventType() string { return "action.estimated" }

func (e Metered) Describe() string {
	return fmt.Sprintf("set the estimate to %s, in case no usage arrives", e.Estimate)
}

func (e Estimated) Describe() string {
	text := fmt.Sprintf("charged an estimate of %s for %s: %s", e.Charged, e.Key, lapseReason(e.Cause))
	return store.WithNote(text, e.Note)
}

func (e Metered) apply(a *Action, _ store.Event) { a.Estimate = &e.Estimate }

func (e Estimated) apply(a *Action, event store.Event) {
	attempt := &a.Attempts[a.attemptIndex(e.AttemptID)]
	attempt.State = Succeeded
	attempt.Lapse = e.Cause
	attempt.Cost = &e.Charged
	attempt.EndedAt = event.Time
	a.Spent += e.Charged
}

// IsMetered reports whether the gateway made the call, and settles it from the vendor's usage.
func (a Action) IsMetered() bool { return a.Estimate != nil }

// IsEstimated reports whether what the action has spent is an estimate, which neither late usage nor a vendor's
// statement has replaced.
func (a Action) IsEstimated() bool { return a.Last().estimated() && !a.wasCorrected() }

// estimated is true of an attempt that succeeded although nobody reported it, which only Estimated brings about.
func (a Attempt) estimated() bool { return a.State == Succeeded && !a.Reported }

// wentWell reports whether an attempt that has ended shows that its vendor works.
func (a Attempt) wentWell() bool {
	return a.Excused || (a.State == Succeeded && a.Lapse != BrokeOff && !a.abandoned())
}

// abandoned reports whether an attempt ended for a cause in Sluice itself, which says nothing about its vendor.
func (a Attempt) abandoned() bool {
	ours := []string{LeaseEnded, ByOperator, ServerStopped}
	return a.Lapse == Restored || (a.estimated() && slices.Contains(ours, a.Lapse))
}

func (c *call) recordEstimate() error {
	if c.request.Estimate == nil || c.earlier != nil {
		return nil
	}
	return c.Append(c.terms.ActionID, Metered{Estimate: *c.request.Estimate})
}

// refuseIfMetered keeps the API from speaking for a call that the gateway makes.
func (a Action) refuseIfMetered() error {
	if !a.IsMetered() {
		return nil
	}
	const format = "%s is a model call that the gateway makes, so only the gateway says how it went"
	return refuse(problem.New(problem.Forbidden, "forbidden", format, a.Key))
}

// chargeEstimate ends the running attempt of a metered call.
func (c command) chargeEstimate(a Action, estimate money.Amount, cause string) (Action, error) {
	event, assessed := a.assessEstimate(estimate, cause)
	charged, err := c.appendAsSystem(a, event)
	if err != nil {
		return Action{}, err
	}
	return c.followUp(a, charged, assessed)
}

// assessEstimate keeps an estimate within the hold, so that a guess never overdraws a ceiling.
func (a Action) assessEstimate(estimate money.Amount, cause string) (Estimated, assessment) {
	cost := min(a.costFromAgent(&estimate), a.Cost)
	last := a.Last()
	event := Estimated{Ref: a.Ref, AttemptID: last.AttemptID, Cause: cause, Charged: cost}
	return event, assessment{source: FromWorker, month: last.Month, charge: cost, cost: cost, estimated: true}
}

// Metering is how a metered call ended.
type Metering struct {
	// Result has the outcome Succeeded or Failed. A success must have a Cost. Its AttemptID is not read.
	Result
	// EstimatedFor is empty if the cost comes from the vendor's usage. Otherwise it is a cause, such as CallerLeft.
	EstimatedFor string
	// CallersFault is true of a failure that says nothing against the vendor. See Excused.
	CallersFault bool
}

// SettleMetered records how a metered call ended. If its lease has lapsed meanwhile, real usage replaces the estimate
// that was charged then. A repeat changes nothing.
//
// It does not check the actor again: a token that is revoked during a call still pays what the call cost.
func (s *Service) SettleMetered(ctx context.Context, actor policy.Actor, grant *Answer, metering Metering) error {
	metering.AttemptID = grant.AttemptID
	if err := metering.validate(); err != nil {
		return err
	}
	return s.updateRelayed(ctx, actor, grant, func(c command, a Action, attempt Attempt) error {
		switch {
		case !a.IsMetered():
			return fmt.Errorf("action %s is not a metered call", a.ActionID)
		case attempt.running() && metering.EstimatedFor != "":
			_, err := c.chargeEstimate(a, costOr(metering.Cost, *a.Estimate), metering.EstimatedFor)
			return err
		case attempt.running():
			if err := c.excuseIf(metering.CallersFault, a, attempt); err != nil {
				return err
			}
			return c.recordResult(a, attempt, metering.Result)
		case a.IsEstimated() && metering.EstimatedFor == "":
			return c.replaceEstimate(a, metering.Result)
		default:
			return nil
		}
	})
}

// replaceEstimate moves the spend from the estimate to what the call really cost, up or down.
func (c command) replaceEstimate(a Action, result Result) error {
	cost := costOr(result.Cost, 0)
	if result.Outcome == Succeeded {
		cost = a.costFromAgent(result.Cost)
	}
	last := a.Last()
	assessed := assessment{source: FromWorker, month: last.Month, charge: cost - last.CostOr(0), cost: cost}
	return c.recordAssessed(a, last, result, assessed)
}
