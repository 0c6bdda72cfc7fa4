package gateway

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/internal/risk"
	"github.com/sluice-console/sluice/internal/trace"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/gate"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/web/wire"
)

// call is one thing that an agent asks of a vendor, in no particular protocol.
// A kind of upstream names it and says how to send it, and perform does all the rest.
type call struct {
	link   *link
	actor  policy.Actor
	origin trace.Origin
	action review.Action
	// title is what a reviewer sees in the queue. It stays in the log, so it must hold no argument.
	title string
	// variant is whatever decides what is sent, other than the action and the upstream.
	variant string
	// idempotencyKey is the caller's own name for the call, if it gave one.
	idempotencyKey string

	readOnly, repeatable bool
	// checkEdit says why arguments that a reviewer has changed cannot be sent. If it is nil, they cannot be changed.
	checkEdit func(args json.RawMessage) error
	// normalizeEdit is gate.Relay's NormalizeEdit. It may be nil.
	normalizeEdit func(args json.RawMessage) (json.RawMessage, error)
	// send makes the call once. It must send args, which are those that were approved, and not the agent's own.
	// The key names the action for a vendor that honours idempotency keys. ctx ends at the upstream's timeout.
	send func(ctx context.Context, args json.RawMessage, key string) ending
}

// ending is how a call to a vendor ended. Nothing in it may hold a secret.
type ending struct {
	gate.Ending
	// err is what to tell the caller in place of an answer.
	err error
}

// reply is what a caller gets, from the vendor or from the record.
type reply struct {
	// answer is what send returned, now or for the call that this one repeats.
	answer  []byte
	outcome gate.State
	// actionID is empty for a read-only call that left no record.
	actionID string
	// repeated is true if nothing was sent this time, and edited if a person changed the arguments.
	repeated, edited bool
}

// perform takes a call through review and the gate, sends it at most once, and records how it ended.
// ctx must end when the caller leaves: nothing is sent after that, but a call that has been sent is seen through.
func (g *Gateway) perform(ctx context.Context, c call) (reply, error) {
	relay := c.relay()
	if c.readOnly {
		free, err := g.q.Gate.Screen(ctx, c.actor, relay.Request)
		if err != nil {
			return reply{}, err
		}
		if free {
			return g.sendUnrecorded(ctx, c)
		}
	}
	turn, err := g.admit(ctx, c.link, c.actor, relay)
	if err != nil {
		return reply{}, err
	}
	if stored := turn.Stored; stored != nil {
		return reply{
			answer:   stored.Answer,
			outcome:  stored.Outcome,
			actionID: stored.ActionID,
			repeated: true,
			edited:   turn.Edited,
		}, nil
	}
	ended := g.sendGranted(ctx, c, turn.Grant)
	if ended.err != nil {
		return reply{}, withAction(ended.err, turn.Grant.ActionID)
	}
	if ended.Outcome == gate.Failed && turn.Grant.InDoubt() {
		ended.Outcome = gate.Unknown // A retry that fails says nothing of the attempt before it.
	}
	return reply{answer: ended.Answer, outcome: ended.Outcome, actionID: turn.Grant.ActionID, edited: turn.Edited}, nil
}

func (c call) relay() gate.Relay {
	request := gate.Request{Action: c.action, Vendor: c.link.Name, Origin: c.origin}
	if c.readOnly {
		request.Irreversibility = risk.Reversible
	} else if c.link.IdempotencyHeader != "" {
		request.Recovery = gate.Idempotent
	}
	return gate.Relay{
		Request:        request,
		Title:          c.title,
		Variant:        c.variant,
		IdempotencyKey: c.idempotencyKey,
		Harmless:       c.readOnly,
		Repeatable:     c.repeatable,
		CheckEdit:      c.checkEdit,
		NormalizeEdit:  c.normalizeEdit,
	}
}

func (g *Gateway) sendUnrecorded(ctx context.Context, c call) (reply, error) {
	ctx, cancel := context.WithTimeout(ctx, c.link.Timeout.Std())
	defer cancel()
	ended := c.send(ctx, c.action.Args, "")
	return reply{answer: ended.Answer, outcome: ended.Outcome}, ended.err
}

// sendGranted sends a call and records its outcome, whether or not the caller is still there.
func (g *Gateway) sendGranted(caller context.Context, c call, grant *gate.Answer) ending {
	ctx, release := g.detach(caller)
	defer release()
	sending, cancel := context.WithTimeout(ctx, c.link.Timeout.Std())
	defer cancel()

	stopRenewing := keepLease(ctx, grant.LeaseLeft, func(ctx context.Context) error {
		return g.q.Gate.RenewRelayed(ctx, c.actor, grant)
	})
	defer stopRenewing()
	ended := c.send(sending, grant.Arguments, grant.Key)
	ended.CallerLeft = caller.Err() != nil
	if c.readOnly {
		// A call with no effect leaves nothing for an operator to decide, and nothing to repeat.
		recorded := gate.Ending{Outcome: ended.Outcome, Evidence: ended.Evidence, CallersFault: ended.CallersFault}
		if recorded.Outcome == gate.Unknown {
			recorded.Outcome = gate.Failed
		}
		g.record(ctx, c.actor, grant, recorded)
		return ended
	}
	g.record(ctx, c.actor, grant, ended.Ending)
	return ended
}

const (
	recordPatience = 15 * time.Second
	recordPause    = 250 * time.Millisecond
)

// record stores an outcome, and keeps trying for a while if the database is away. If that fails, the lease lapses
// and the outcome is unknown, which blocks a repeat. The caller still gets the vendor's answer, since that is true.
func (g *Gateway) record(ctx context.Context, actor policy.Actor, grant *gate.Answer, ended gate.Ending) {
	err := keepTrying(ctx, func(ctx context.Context) error { return g.q.Gate.FinishRelayed(ctx, actor, grant, ended) })
	if err != nil {
		g.q.Store.Logger().Error("the outcome of a call could not be recorded, and will be unknown",
			"project", actor.Project, "action_id", grant.ActionID, "outcome", ended.Outcome, "error", err)
	}
}

// keepTrying runs a command until the database takes it, or has been away for too long. Once ctx has ended, it makes
// only one more try.
func keepTrying(ctx context.Context, command func(context.Context) error) error {
	patient, cancel := context.WithTimeout(context.WithoutCancel(ctx), recordPatience)
	defer cancel()
	for {
		err := command(patient)
		if ctx.Err() != nil || patient.Err() != nil || !problem.Is(err, problem.Unavailable) {
			return err
		}
		time.Sleep(recordPause)
	}
}

// keepLease calls renew three times in each lease, until stop is called. A renewal that fails is not fatal: the call
// has been sent and cannot be taken back, and the gate accepts its result even after the lease has ended.
func keepLease(ctx context.Context, lease time.Duration, renew func(context.Context) error) (stop func()) {
	const shortestPause = 50 * time.Millisecond
	ctx, cancel := context.WithCancel(ctx)
	pause := max(lease/3, shortestPause)
	// Most calls end before their first renewal, and so never need a goroutine.
	first := time.AfterFunc(pause, func() {
		ticker := time.NewTicker(pause)
		defer ticker.Stop()
		for ctx.Err() == nil {
			_ = renew(ctx)
			select {
			case <-ctx.Done():
			case <-ticker.C:
			}
		}
	})
	return func() {
		first.Stop()
		cancel()
	}
}

// withAction names the action in an error, so that the caller can tell an operator which one it was.
func withAction(err error, actionID string) error {
	if p, ok := errors.AsType[*wire.Problem](err); ok {
		return p.With("action_id", actionID)
	}
	return err
}

// noAnswer is the ending of a call whose vendor could not be reached, or whose answer did not arrive whole.
// The error is a link's, or one from reading an answer.
func (c call) noAnswer(err error) ending {
	why := describeFailure(err)
	if surelyNotSent(err) {
		return c.notSent(why)
	}
	return c.unanswered(why)
}

// notSent is the ending of a call that surely did not reach its vendor.
func (c call) notSent(why string) ending {
	detail := fmt.Sprintf("%s could not be reached (%s), so nothing was sent", c.link.Name, why)
	return ending{
		Ending: gate.Ending{Outcome: gate.Failed, Evidence: detail},
		err:    wire.NewProblem(http.StatusBadGateway, "upstream_unreachable", detail),
	}
}

// unanswered is the ending of a call that may have reached its vendor.
func (c call) unanswered(why string) ending {
	evidence := fmt.Sprintf("%s gave no usable answer (%s)", c.link.Name, why)
	code, advice := "outcome_unknown", "; the call may have taken effect, so do not repeat it until an operator settles it"
	switch {
	case c.readOnly:
		code, advice = "upstream_failed", ""
	case c.link.IdempotencyHeader != "":
		advice = "; the call may have taken effect, and sending it again is safe"
	}
	return ending{
		Ending: gate.Ending{Outcome: gate.Unknown, Evidence: evidence},
		err:    wire.NewProblem(http.StatusBadGateway, code, evidence+advice),
	}
}
