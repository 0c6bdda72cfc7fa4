package incident

import (
	"cmp"
	"context"
	"time"

	"github.com/sluice-console/sluice/internal/check"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/store"
)

// A sender may cut its messages short, and the resolve of an alert may be among what it leaves out. When it later says
// that the whole group has resolved, Sluice ends the rest itself. It does so only for a group that has been cut short.
// In any other, an alert that is missing has been silenced at the sender, and may well be firing.

// GroupStatus is what a message says about the whole group of alerts that it belongs to.
type GroupStatus struct {
	Group     string
	Truncated bool // The message leaves out some of the group's alerts.
	Resolved  bool // Every alert of the group has ended.
	// EndedAt is the latest end in the message, or zero. An alert that began later is of another outage.
	EndedAt time.Time
}

// GroupTruncated records that a sender has left alerts out of a group's messages.
// With Ended, it records that the group has resolved, and that Sluice has ended those alerts.
type GroupTruncated struct {
	Group string `json:"group"`
	Ended bool   `json:"ended,omitempty"`
}

// EventType implements store.Payload.
func (GroupTruncated) EventType() string { return "alerts.truncated" }

// Describe implements store.Payload.
func (e GroupTruncated) Describe() string {
	if e.Ended {
		return store.WithNote("resolved a whole group, with the alerts that it had left out", e.Group)
	}
	return store.WithNote("left some alerts out of a group's message", e.Group)
}

// truncatedCounter is 1 from a group's first truncated message until it resolves.
func truncatedCounter(group string) string { return "alerts.truncated/" + group }

func applyTruncated(w store.Writer, e store.Event, truncated GroupTruncated) error {
	if truncated.Ended {
		return store.Count(w, e.Stream, truncatedCounter(truncated.Group), -1)
	}
	return store.Count(w, e.Stream, truncatedCounter(truncated.Group), +1)
}

// ReceiveGroupStatus takes note of what a message says about its group. The caller gives the message's alerts to
// Receive first. It is safe to repeat.
func (s *Service) ReceiveGroupStatus(ctx context.Context, actor policy.Actor, status GroupStatus) error {
	if status.Group == "" || (!status.Truncated && !status.Resolved) {
		return nil
	}
	if err := cmp.Or(actor.Need(policy.SendAlerts), check.Line("group", status.Group, check.MaxKey)); err != nil {
		return err
	}
	marked, err := store.Counter(s.guard.Store().Read(ctx), actor.Project, truncatedCounter(status.Group))
	if err != nil {
		return err
	}
	if marked == 0 && !status.Truncated {
		return nil
	}
	if marked == 0 {
		if err := s.markGroup(ctx, actor, GroupTruncated{Group: status.Group}); err != nil {
			return err
		}
	}
	if !status.Resolved {
		return nil
	}
	if err := s.resolveGroup(ctx, actor, status); err != nil {
		return err
	}
	return s.markGroup(ctx, actor, GroupTruncated{Group: status.Group, Ended: true})
}

// markGroup appends the event, unless another message has already had its effect.
func (s *Service) markGroup(ctx context.Context, actor policy.Actor, event GroupTruncated) error {
	return s.guard.DoTelemetry(ctx, actor, policy.SendAlerts, func(tx *store.Tx, _ policy.Actor) error {
		marked, err := store.Counter(tx, tx.Stream(), truncatedCounter(event.Group))
		if err != nil || (marked > 0) != event.Ended {
			return err
		}
		return tx.Append(batchSubject, event)
	})
}

// alertSet picks the alerts that meet a condition with one argument, and whose keys come after a text.
type alertSet struct{ condition, argument, after string }

// resolveGroup ends a group's alerts: those on traces, whose rows name the group, and those in its own incident.
func (s *Service) resolveGroup(ctx context.Context, actor policy.Actor, status GroupStatus) error {
	onTraces := alertSet{condition: "sender_group <> '' AND sender_group = ?", argument: status.Group}
	if err := s.resolveAll(ctx, actor, status, onTraces); err != nil {
		return err
	}
	i, found, err := findByScope(s.guard.Store().Read(ctx), actor.Project, Scope{Group: status.Group})
	if err != nil || !found {
		return err
	}
	prefix := keyOf(i.ID, "")
	return s.resolveAll(ctx, actor, status, alertSet{"key < ?", store.PrefixEnd(prefix), prefix})
}

// resolveAll records, piece by piece, the resolves that the sender left out. Each names the episode that was read,
// so an alert that has begun another in the meantime goes on firing.
func (s *Service) resolveAll(ctx context.Context, actor policy.Actor, status GroupStatus, set alertSet) error {
	r := s.guard.Store().Read(ctx)
	condition := isUnresolved + " AND own = 0 AND " + set.condition + " AND key > ? ORDER BY key"
	for {
		keys, more, err := readPieceOfAlerts(r, condition, actor.Project, set.argument, set.after)
		if err != nil || len(keys) == 0 {
			return err
		}
		rows, err := readAlertRows(r, actor.Project, keys)
		if err != nil {
			return err
		}
		var resolves []arrival
		for _, key := range keys {
			if a := rows.alerts[key]; status.ends(a) {
				resolve, err := newSentArrival(a.resolve(status.Group))
				if err != nil {
					return err
				}
				resolves = append(resolves, resolve)
			}
		}
		if err := takeIn(ctx, s, actor, resolves, s.recordPiece); err != nil || !more {
			return err
		}
		set.after = keys[len(keys)-1]
	}
}

// ends reports whether the group's resolve is also that of one of its alerts.
func (g GroupStatus) ends(a Alert) bool {
	beganLater := a.dated && !g.EndedAt.IsZero() && a.Since.After(g.EndedAt)
	return a.unresolved() && !beganLater
}

// resolve is the notice that ends the alert's current episode, on all its traces.
func (a Alert) resolve(group string) Notice {
	n := Notice{About: a.About, Status: Ended, Group: group}
	if a.dated {
		n.StartsAt = a.Since
	}
	if a.isSplit() {
		n.RootTraceID = cmp.Or(n.RootTraceID, n.TraceID)
		n.TraceID = ""
	}
	return n
}
