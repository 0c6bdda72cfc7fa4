package policy

import (
	"context"
	"time"

	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/internal/trace"
	"github.com/sluice-console/sluice/store"
)

// Refresh returns an actor with the roles and teams it has now, or an error if it has lost access.
type Refresh func(r store.Reader, actor Actor, now time.Time) (Actor, error)

// Guard authorizes access to the store. Slices run their commands and queries through it.
type Guard struct {
	store   *store.Store
	refresh Refresh
}

// NewGuard registers the [Denied] event and returns a guard. The guard calls refresh inside every command, so that
// an actor who lost access while the command was queued is refused.
func NewGuard(st *store.Store, refresh Refresh) *Guard {
	store.Declare[Denied](st.Schema())
	return &Guard{store: st, refresh: refresh}
}

// Store returns the store behind the guard. Access through it is not authorized.
func (g *Guard) Store() *store.Store { return g.store }

// Do runs a command in the actor's project, if the actor has the permission inside that transaction.
// As with any [store.Command], run may be called twice.
func (g *Guard) Do(ctx context.Context, actor Actor, permission Permission, run func(*store.Tx, Actor) error) error {
	return g.Enter(ctx, actor, requiring(permission, run))
}

// DoTelemetry is Do for bulk intake, which waits behind other commands and is shed first.
func (g *Guard) DoTelemetry(
	ctx context.Context, actor Actor, permission Permission, run func(*store.Tx, Actor) error,
) error {
	command := g.command(ctx, actor, requiring(permission, run))
	command.Telemetry = true
	return g.store.Do(ctx, command)
}

// Enter is Do for a command that must read something before it knows which permission
// it needs, or which trace a denial belongs to. That command calls Require itself.
func (g *Guard) Enter(ctx context.Context, actor Actor, run func(*store.Tx, Actor) error) error {
	return g.store.Do(ctx, g.command(ctx, actor, run))
}

// command wraps run so that it is given the actor's current roles.
func (g *Guard) command(ctx context.Context, actor Actor, run func(*store.Tx, Actor) error) store.Command {
	return store.Command{
		Stream:   actor.Project,
		Actor:    actor.String(),
		Token:    actor.TokenID,
		Priority: priorityOf(ctx, actor),
		Run: func(tx *store.Tx) error {
			current, err := g.refresh(tx, actor, tx.Now())
			if err != nil {
				return err
			}
			return run(tx, current)
		},
	}
}

type resultKey struct{}

// ForResult marks the commands that are run with the returned context as an attempt's result or heartbeat.
// They go before other work of agents.
func ForResult(ctx context.Context) context.Context { return context.WithValue(ctx, resultKey{}, true) }

func priorityOf(ctx context.Context, actor Actor) store.Priority {
	switch {
	case !actor.IsMachine():
		return store.ForPerson
	case ctx.Value(resultKey{}) != nil:
		return store.ForResult
	default:
		return store.Ordinary
	}
}

// requiring wraps run in a check of the permission.
func requiring(permission Permission, run func(*store.Tx, Actor) error) func(*store.Tx, Actor) error {
	return func(tx *store.Tx, actor Actor) error {
		if err := Require(tx, actor, permission, trace.Origin{}); err != nil {
			return err
		}
		return run(tx, actor)
	}
}

// Read runs a query if the actor has the permission. It does not refresh the actor, so the caller must have
// authenticated the actor for this request. The reader leaves out what the actor may not see: see [Actor.View].
func (g *Guard) Read(ctx context.Context, actor Actor, permission Permission, read func(store.Reader) error) error {
	if err := actor.Need(permission); err != nil {
		return err
	}
	return read(actor.View(g.store.Read(ctx)))
}

// Await is [store.Store.Await] for an actor. A wait can outlast the actor's access, so the actor is refreshed before
// every call of done but the first.
func (g *Guard) Await(
	ctx context.Context, actor Actor, permission Permission,
	subject string, wait time.Duration, done func(store.Reader) (bool, error),
) error {
	return g.store.Await(ctx, actor.Project, subject, wait, g.rechecking(ctx, actor, permission, done))
}

// AwaitAfter is Await for the project's events after seq.
func (g *Guard) AwaitAfter(
	ctx context.Context, actor Actor, permission Permission,
	seq int64, wait time.Duration, done func(store.Reader) (bool, error),
) error {
	return g.store.AwaitAfter(ctx, actor.Project, seq, wait, g.rechecking(ctx, actor, permission, done))
}

// rechecking wraps done in a check of the permission, which refreshes the actor each time but the first.
func (g *Guard) rechecking(
	ctx context.Context, actor Actor, permission Permission, done func(store.Reader) (bool, error),
) func() (bool, error) {
	r := g.store.Read(ctx)
	first := true
	return func() (bool, error) {
		if !first {
			current, err := g.refresh(r, actor, g.store.Now())
			if err != nil {
				return false, err
			}
			actor = current
		}
		first = false

		if err := actor.Need(permission); err != nil {
			return false, err
		}
		return done(actor.View(r))
	}
}

// Denied records that a machine tried something without permission, or that a rule denied an action.
type Denied struct {
	trace.Origin
	Code   string `json:"code"`
	Detail string `json:"detail"`
}

// EventType implements store.Payload.
func (Denied) EventType() string { return "access.denied" }

// Describe implements store.Payload.
func (d Denied) Describe() string { return "was refused: " + d.Detail }

// Require refuses an actor who lacks the permission. A machine's attempt is recorded on its trace.
func Require(tx *store.Tx, actor Actor, permission Permission, origin trace.Origin) error {
	refusal, refused := problem.As(actor.Need(permission))
	switch {
	case !refused:
		return nil
	case actor.IsMachine():
		return Deny(tx, actor, origin, refusal)
	default:
		return refusal
	}
}

// RequireScope refuses an action whose name the actor's token does not cover, and records the attempt.
func RequireScope(tx *store.Tx, actor Actor, action string, origin trace.Origin) error {
	if actor.InScope(action) {
		return nil
	}
	return Deny(tx, actor, origin, actor.OutOfScope(action))
}

// Deny records a refusal and returns it. The command commits even though it fails, so call Deny before appending
// any other event.
func Deny(tx *store.Tx, actor Actor, origin trace.Origin, refusal *problem.Error) error {
	denied := Denied{Origin: origin.Normalized(actor.Trace), Code: refusal.Code, Detail: refusal.Detail}
	if err := tx.Append(actor.String(), denied); err != nil {
		return err
	}
	return store.Refuse(refusal)
}
