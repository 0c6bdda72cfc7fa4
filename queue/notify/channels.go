package notify

import (
	"cmp"
	"context"
	"slices"

	"github.com/sluice-console/sluice/internal/check"
	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/notify/outbound"
	"github.com/sluice-console/sluice/store"
)

// MaxChannels is the most channels that a project may have.
const MaxChannels = 50

// Add creates a channel. For a webhook with no secret it makes one, and returns it this once.
func (s *Service) Add(
	ctx context.Context, actor policy.Actor, name string, to outbound.Destination,
) (madeSecret string, err error) {
	if to.Kind == outbound.Webhook && to.Secret == "" {
		madeSecret = outbound.NewSigningSecret()
		to.Secret = madeSecret
	}
	err = s.guard.Do(ctx, actor, policy.Administer, func(tx *store.Tx, _ policy.Actor) error {
		channels, err := allChannels(tx, tx.Stream())
		if err != nil {
			return err
		}
		if err := cmp.Or(check.Name("name", name), to.Validate(), requireRoom(channels, name)); err != nil {
			return err
		}
		if err := saveDestination(tx, name, to); err != nil {
			return err
		}
		return tx.Append(Subject(name), Added{Name: name, Kind: to.Kind})
	})
	return madeSecret, err
}

func requireRoom(channels []Channel, name string) error {
	switch {
	case slices.ContainsFunc(channels, func(c Channel) bool { return c.Name == name }):
		return problem.New(problem.Conflict, "name_taken",
			"there is already a channel named %s; change that one, or choose another name", name).At("name")
	case len(channels) >= MaxChannels:
		return problem.New(problem.Conflict, "too_many_channels",
			"a project has at most %d channels; remove one first", MaxChannels)
	default:
		return nil
	}
}

// Change gives a channel a new destination of the same kind, and what was waiting goes there at once.
// A blank secret is kept where that is safe: see outbound.Destination.Keeping.
func (s *Service) Change(ctx context.Context, actor policy.Actor, name string, to outbound.Destination) error {
	return s.administer(ctx, actor, name, func(tx *store.Tx, c Channel) error {
		old, err := c.destination(tx)
		if err != nil {
			return err
		}
		to.Kind = c.Kind
		to = to.Keeping(old)
		if err := to.Validate(); err != nil {
			return err
		}
		if to == old {
			return nil
		}
		if err := tx.RequireSeen(seenOf(old), "somebody has changed %s since you read it; check it again", name); err != nil {
			return err
		}
		if err := saveDestination(tx, name, to); err != nil {
			return err
		}
		if err := c.endBackoff(tx); err != nil {
			return err
		}
		return tx.Append(Subject(name), Changed{Name: name})
	})
}

// Seen stands for what a page shows of the channel's destination, for Change. See store.WithSeen.
func (s Status) Seen() string { return seenOf(s.Destination) }

func seenOf(to outbound.Destination) string { return store.SeenAs(to.Public()) }

// SetEnabled turns a channel on or off. Turning it off skips what was waiting for it, its next digest included.
// An admin can send those again.
func (s *Service) SetEnabled(ctx context.Context, actor policy.Actor, name string, enabled bool) error {
	return s.administer(ctx, actor, name, func(tx *store.Tx, c Channel) error {
		switch {
		case enabled == !c.Disabled:
			return nil
		case enabled:
			return tx.Append(Subject(name), Enabled{Name: name})
		default:
			return c.disable(tx, "")
		}
	})
}

// turnedOff is the result of a delivery that was waiting when its channel was turned off. Stored rows have this text.
const turnedOff = "the channel was turned off"

func (c Channel) disable(tx *store.Tx, reason string) error {
	if err := c.queueDigest(tx); err != nil {
		return err
	}
	if err := c.dropWaiting(tx, turnedOff); err != nil {
		return err
	}
	return tx.Append(Subject(c.Name), Disabled{Name: c.Name, Reason: reason})
}

// Remove deletes a channel and its secrets. Its deliveries stay in the delivery log until they expire.
func (s *Service) Remove(ctx context.Context, actor policy.Actor, name string) error {
	return s.administer(ctx, actor, name, func(tx *store.Tx, c Channel) error {
		if err := c.dropWaiting(tx, "the channel was removed"); err != nil {
			return err
		}
		if err := c.deleteRows(tx, "destinations", "open_pages"); err != nil {
			return err
		}
		return tx.Append(Subject(name), Removed{Name: name})
	})
}

// administer runs an admin's command on one channel.
func (s *Service) administer(
	ctx context.Context, actor policy.Actor, name string, run func(*store.Tx, Channel) error,
) error {
	return s.guard.Do(ctx, actor, policy.Administer, func(tx *store.Tx, _ policy.Actor) error {
		c, err := findChannel(tx, tx.Stream(), name)
		if err != nil {
			return err
		}
		return run(tx, c)
	})
}

// dropWaiting skips a channel's pending deliveries, and forgets what waits for its next digest or for an opening.
func (c Channel) dropWaiting(w store.Writer, why string) error {
	if err := c.deleteRows(w, "digest_items", "waiting_notices"); err != nil {
		return err
	}
	const skip = "UPDATE deliveries SET state = ?, result = ? WHERE project = ? AND channel = ? AND state = 'pending'"
	return w.Exec(skip, Skipped, why, c.Project, c.Name)
}

// endBackoff ends the backoff of a channel's deliveries.
func (c Channel) endBackoff(tx *store.Tx) error {
	const makeDue = `UPDATE deliveries SET due_at = ?
		WHERE project = ? AND channel = ? AND state = 'pending' AND due_at > ?`
	return tx.Exec(makeDue, tx.Now(), c.Project, c.Name, tx.Now())
}
