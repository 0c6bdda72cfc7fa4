package account

import (
	"context"
	"time"

	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/store"
)

// IsAway reports whether the member is marked away at a time, which is now or later.
// Being away takes no permission from them: they only stop counting as present.
func (m Member) IsAway(at time.Time) bool { return at.Before(m.AwayUntil) }

// AbsenceAt returns the end of the member's absence, or the zero time if they are not away at a time.
func (m Member) AbsenceAt(at time.Time) time.Time {
	if !m.IsAway(at) {
		return time.Time{}
	}
	return m.AwayUntil
}

// GoAway marks the actor away in their project, from now until a time. It replaces an earlier mark.
func (s *Service) GoAway(ctx context.Context, actor policy.Actor, until time.Time) error {
	until = asStored(until)
	return s.changePresence(ctx, actor, func(tx *store.Tx, member Member) error {
		if until.IsZero() {
			return problem.Field("until", "is required")
		}
		if err := checkEnd("until", until, tx.Now()); err != nil {
			return err
		}
		if member.AwayUntil.Equal(until) {
			return nil
		}
		return tx.Append(member.Project, WentAway{member.Project, member.Name, until})
	})
}

// ComeBack ends the actor's absence early. For somebody who is not away it changes nothing.
func (s *Service) ComeBack(ctx context.Context, actor policy.Actor) error {
	return s.changePresence(ctx, actor, func(tx *store.Tx, member Member) error {
		if !member.IsAway(tx.Now()) {
			return nil
		}
		return tx.Append(member.Project, CameBack{member.Project, member.Name})
	})
}

// changePresence runs a person's change to their own presence. Nothing waits for viewers and auditors,
// so they have no presence to change.
func (s *Service) changePresence(ctx context.Context, actor policy.Actor, change func(*store.Tx, Member) error) error {
	return s.do(ctx, actor, policy.View, func(tx *store.Tx, actor policy.Actor) error {
		if !actor.IsPerson() || !actor.Can(policy.Submit) {
			return problem.New(problem.Forbidden, "forbidden",
				"%s decides nothing in project %s, and so cannot be marked away", actor.Name, actor.Project)
		}
		member, _, err := findMember(tx, actor.Project, actor.Name)
		if err != nil {
			return err
		}
		return change(tx, member)
	})
}
