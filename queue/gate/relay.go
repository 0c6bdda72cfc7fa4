package gate

import (
	"context"
	"encoding/json"

	"github.com/sluice-console/sluice/internal/ids"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/store"
)

// A relayed call is one that Sluice's gateway makes for an agent. Such an agent knows nothing of reviews, keys or
// attempts: it only sends the same call again. So one command, Relay, works out from the token's earlier calls what
// this one is: a repeat that has its answer, a retry, a call that waits for a person, or a new one. It submits the
// review and passes the gate in the same transaction, and the gateway keeps nothing in memory between two turns.
// That is why the rules hold across replicas and restarts.
//
// A token's calls with the same name and arguments go to the vendor one at a time, and none passes an unknown outcome.
// So the latest of them is the only one that can be running or block the next.

// Relay is a call that the gateway is to make.
type Relay struct {
	// Request has no key and no review: Relay chooses those.
	Request Request
	// Title is what a reviewer sees in the queue. It stays in the log, so it must hold no argument.
	Title string
	// Variant is whatever else decides what is sent, such as an HTTP method. An approval is good for one variant.
	Variant string
	// IdempotencyKey is the caller's own name for the call, if it gave one.
	IdempotencyKey string
	// Harmless is true of a call that does no harm when it is made twice. It needs an approval only if a rule asks
	// for one, and each one is a new call.
	Harmless bool
	// Repeatable lets a repeat that soon follows a success go by the rules, without a person.
	Repeatable bool
	// CheckEdit says why arguments that a person has changed cannot be sent. If it is nil, they cannot be changed.
	// It runs inside the command, so it must be quick and have no effect.
	CheckEdit func(args json.RawMessage) error
	// NormalizeEdit writes checked arguments as they would be if the agent had made that call, so that the two are
	// recognized as the same. It may be nil, and is otherwise bound as CheckEdit is.
	NormalizeEdit func(args json.RawMessage) (json.RawMessage, error)
	// ConsoleURL is where people reach the console, for a link to an earlier call.
	ConsoleURL string
	// After is the turn that the caller has just waited out. It is zero at first.
	After Turn
}

// Turn is what the gateway must do next. Exactly one of Grant, Stored, ReviewID and RunningID is set.
type Turn struct {
	// Grant is the go-ahead to send Grant.Arguments once. FinishRelayed must follow.
	Grant *Answer
	// Edited is true if a person has changed the arguments of the grant, or of the call that Stored answered.
	Edited bool
	// Stored is the answer that an earlier call got, and that this one gets too.
	Stored *Stored
	// ReviewID is a pending review. Wait until it is closed, and call Relay again.
	ReviewID string
	// RunningID is the action of an identical call. Wait until it has stopped running, and call Relay again.
	RunningID string

	// shared is true if the running action is this very call, whose answer it will get.
	shared bool
}

// relay is one Relay on its way through its command.
type relay struct {
	command
	Relay
	service *Service
	actor   policy.Actor
	digest  string
	print   Fingerprint
	// retry is the earlier action that this call would be a further attempt at.
	retry *Detail
	// unsendable says why the arguments of the call's approval cannot be sent. It is nil unless that has been found.
	unsendable error
	// repeatedByEdit has the successes that an approval's changed arguments would repeat, once that has stopped them.
	repeatedByEdit []Action
	// shown has the IDs of the successes that the call's next review shows.
	shown []string
}

// Relay takes a call one turn further. It grants nothing once ctx has ended, since nobody would get the answer.
// But it does not give up on a command that has begun, so a grant is never recorded without being returned.
func (s *Service) Relay(ctx context.Context, actor policy.Actor, call Relay) (Turn, error) {
	if err := s.requireTraces(); err != nil {
		return Turn{}, err
	}
	call.Request = call.Request.forRelay(actor)
	if err := call.Request.validate(); err != nil {
		return Turn{}, err
	}
	digest, err := call.Request.Action.Digest()
	if err != nil {
		return Turn{}, err
	}
	var turn Turn
	uncut := context.WithoutCancel(ctx)
	err = s.guard.Enter(uncut, actor, func(tx *store.Tx, actor policy.Actor) error {
		if err := ctx.Err(); err != nil {
			return err
		}
		c, err := s.newCommand(tx)
		if err != nil {
			return err
		}
		r := &relay{command: c, Relay: call, service: s, actor: actor, digest: digest}
		r.print = fingerprintOf(actor, call, digest)
		turn, err = r.nextTurn()
		return err
	})
	if err != nil {
		return Turn{}, err
	}
	return turn, nil
}

// forRelay gives a request a key that nobody can have guessed, and its defaults.
func (q Request) forRelay(actor policy.Actor) Request {
	q.Key = ids.NewGatewayKey()
	q.AttemptID = ids.New()
	q.Origin = q.Normalized(actor.Trace)
	if q.Recovery == "" {
		q.Recovery = NoRecovery
	}
	q.relayed = true
	return q
}

func (r *relay) nextTurn() (Turn, error) {
	if r.Harmless {
		return r.passHarmless()
	}
	if err := authorize(r.Tx, r.actor, policy.Submit, r.Request.Action.Name, r.Request.Origin); err != nil {
		return Turn{}, err
	}
	if turn, settled, err := r.meetOwnAction(); settled || err != nil {
		return turn, refuse(err)
	}
	if turn, settled, err := r.meetLatestAction(); settled || err != nil {
		return turn, refuse(err)
	}
	if err := r.checkRejection(); err != nil {
		return Turn{}, refuse(err)
	}
	if r.retry != nil {
		approval, err := review.Find(r, r.Stream(), r.retry.Last().ReviewID)
		if err != nil {
			return Turn{}, err
		}
		turn, err := r.beginApproved(approval, r.retry.Arguments)
		if !wantsApproval(err) {
			return turn, err
		}
		if r.retry.State() == Failed {
			r.retry = nil // Nothing ties a call to an action that surely had no effect.
		}
	}
	return r.passWithApproval()
}

func (r *relay) passHarmless() (Turn, error) {
	turn, err := r.begin("", r.Request.Action.Args)
	if !wantsApproval(err) {
		return turn, err
	}
	if err := r.checkRejection(); err != nil {
		return Turn{}, refuse(err)
	}
	return r.passWithApproval()
}

// begin goes through the gate. A refusal has written no part of a grant, so the command may go on after one.
func (r *relay) begin(reviewID string, args json.RawMessage) (Turn, error) {
	request := r.Request
	request.ReviewID = reviewID
	request.Action.Args = args
	if r.retry != nil {
		request.Key = r.retry.Key
	}
	digest := r.digest
	if reviewID != "" {
		var err error
		if digest, err = request.Action.Digest(); err != nil {
			return Turn{}, err
		}
	}
	answer, err := r.service.begin(r.Tx, r.actor, request, digest)
	if err != nil {
		return Turn{}, err
	}
	answer.Arguments = args
	turn := Turn{Grant: &answer, Edited: digest != r.digest}
	if request.Estimate != nil {
		return turn, nil // Its estimate already marks it as the gateway's.
	}
	if r.Harmless {
		return turn, r.Append(answer.ActionID, Relayed{})
	}
	sentDigest := r.digest
	if turn.Edited {
		sentDigest, err = r.digestOfSent(args)
		if err != nil {
			return Turn{}, err
		}
	}
	relayed := Relayed{Fingerprint: r.print}
	if sentDigest != r.digest {
		relayed.SentWork = workOf(r.actor, sentDigest)
	}
	return turn, r.Append(answer.ActionID, relayed)
}

func (r *relay) asker() review.Asker {
	return review.Asker{Key: r.Request.Key, By: r.actor.String(), Origin: r.Request.Origin}
}
