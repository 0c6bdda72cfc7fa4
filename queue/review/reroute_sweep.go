package review

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/sluice-console/sluice/internal/clock"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/policy/account"
	"github.com/sluice-console/sluice/store"
)

// A newer policy, or a change in who is present, can concern any number of pending reviews. A command on a review
// obeys both at once, through Reroute. So that the others move too, the sweep makes a pass over the pending reviews
// whenever either has changed. A pass only reads, except for the reviews that it finds out of date.
//
// How far a pass has got is kept in memory. That is safe to lose, since a process starts with a new pass.

// checkedInOneSweep keeps a long pass from holding up deadlines.
const checkedInOneSweep = 25 * sweepPage

// pass is the latest pass over one project's pending reviews. Only projects whose policy routes have one.
type pass struct {
	policyVersion int
	people        string    // This stands for who was present, in which teams and with which roles.
	policyIsNew   bool      // The rules are run again, and not only the people counted.
	pending       []string  // These reviews have not been checked yet.
	nextChange    time.Time // At this time a membership or an absence ends by itself.
}

// registerRouting registers the events of routing, and what keeps it up to date.
func (s *Service) registerRouting() {
	schema := s.guard.Store().Schema()
	projectChange[Routed](schema)
	projectChange[Escalated](schema)
	projectChange[Stranded](schema)
	projectChange[Unstranded](schema)

	recheckPresenceAfter[Tightened](s)
	recheckPresenceAfter[Voted](s)
	recheckPresenceAfter[Decided](s)
	recheckPresenceAfter[TimedOut](s)
	recheckPresenceAfter[Withdrawn](s)
	recheckPresenceAfter[WentStale](s)

	s.policies.BeforeDroppingTeams(refuseDroppedTeams)
	store.React(schema, s.rerouteSome)
	store.React(schema, s.rescheduleRetimed)
	store.React(schema, func(tx *store.Tx, _ store.Event, _ store.ClockSteppedBack) error {
		s.RerouteSoon(tx.Stream())
		return nil
	})
}

// RerouteSoon makes this process's next sweep of a project start a new pass.
func (s *Service) RerouteSoon(project string) { s.passes.Delete(project) }

// rerouteSome makes a new policy hold at once in a queue of ordinary size. The sweep does the rest of a longer one.
func (s *Service) rerouteSome(tx *store.Tx, _ store.Event, _ policy.Applied) error {
	rules, err := s.policies.Current(tx, tx.Stream())
	if err != nil || !rules.Routes() {
		return err
	}
	const query = "SELECT id FROM reviews WHERE project = ? AND state = 'pending' LIMIT ?"
	ids, err := store.All(tx, store.Column[string], query, tx.Stream(), mostChangedAtOnce)
	if err != nil {
		return err
	}
	for _, id := range ids {
		if _, err := s.Reroute(tx, id); err != nil {
			return err
		}
	}
	return nil
}

// rescheduleRetimed counts a review's open time again, since its times have moved to other hours of the week.
func (s *Service) rescheduleRetimed(tx *store.Tx, e store.Event, _ Retimed) error {
	review, err := Find(tx, tx.Stream(), e.Subject)
	if err != nil || len(review.Steps) == 0 {
		return err
	}
	_, err = s.followPolicy(tx, review)
	return err
}

// sweepRouting starts a pass if the policy or the people have changed, and goes on with one that is unfinished.
func (s *Service) sweepRouting(ctx context.Context, project string) error {
	st := s.guard.Store()
	r := st.Read(ctx)
	rules, err := s.policies.Current(r, project)
	if err != nil {
		return err
	}
	if !rules.Routes() {
		s.passes.Delete(project)
		return nil
	}
	members, err := account.MembersOf(r, project)
	if err != nil {
		return err
	}
	on := conditions{rules: rules, members: members, now: st.Now()}
	current, err := s.passUnder(r, project, on)
	if err != nil {
		return err
	}
	for checked := 0; checked < checkedInOneSweep && len(current.pending) > 0; checked += sweepPage {
		size := min(sweepPage, len(current.pending))
		if err := s.rerouteOutdated(ctx, project, current.pending[:size], on, current.policyIsNew); err != nil {
			return err
		}
		current.pending = current.pending[size:]
		if len(current.pending) == 0 {
			current.pending = nil // This frees the list.
		}
		s.passes.Store(project, current)
	}
	return nil
}

// passUnder returns the project's pass, after starting a new one if the last began under other conditions.
func (s *Service) passUnder(r store.Reader, project string, on conditions) (current pass, err error) {
	last, found := s.lastPass(project)
	current = pass{policyVersion: on.rules.Version}
	current.people, current.nextChange = describePeople(on.members, on.now)
	samePolicy := found && last.policyVersion == current.policyVersion
	if samePolicy && last.people == current.people {
		current.policyIsNew = last.policyIsNew
		current.pending = last.pending
	} else {
		current.policyIsNew = !samePolicy || (last.policyIsNew && len(last.pending) > 0)
		const query = "SELECT id FROM reviews WHERE project = ? AND state = 'pending'"
		current.pending, err = store.All(r, store.Column[string], query, project)
		if err != nil {
			return pass{}, err
		}
	}
	s.passes.Store(project, current)
	return current, nil
}

func (s *Service) lastPass(project string) (pass, bool) {
	value, _ := s.passes.Load(project)
	last, found := value.(pass)
	return last, found
}

// describePeople gives a text that changes whenever a count of the people present could, and the time at which that
// next happens with no event. The time is zero if there is none.
func describePeople(members []account.Member, now time.Time) (description string, nextChange time.Time) {
	var text strings.Builder
	for _, member := range members {
		teams := member.TeamsAt(now)
		if len(teams) == 0 {
			continue
		}
		fmt.Fprintln(&text, member.Name, member.Roles, teams, member.Disabled, member.IsAway(now))
		if member.IsAway(now) {
			nextChange = clock.Earliest(nextChange, member.AwayUntil)
		}
		for _, membership := range member.MembershipsAt(now) {
			nextChange = clock.Earliest(nextChange, membership.Until)
		}
	}
	return text.String(), nextChange
}

// rerouteOutdated reads some reviews, and runs Reroute on those that it would change.
func (s *Service) rerouteOutdated(
	ctx context.Context, project string, ids []string, on conditions, policyIsNew bool,
) error {
	r := s.guard.Store().Read(ctx)
	var outdated []string
	for _, id := range ids {
		review, err := Find(r, project, id)
		if err != nil {
			return err
		}
		if review.State != Pending {
			continue
		}
		needed, err := s.needsRerouting(r, review, on, policyIsNew)
		if err != nil {
			return err
		}
		if needed {
			outdated = append(outdated, id)
		}
	}
	do := func(run func(*store.Tx) error) error { return s.guard.Store().DoAsSystem(ctx, project, run) }
	return store.InPieces(outdated, do, func(tx *store.Tx, id string) error {
		_, err := s.Reroute(tx, id)
		return err
	})
}

// NextRerouting is when Sweep will next have to look at who decides a project's reviews, or the zero time.
func (s *Service) NextRerouting(r store.Reader, project string) (time.Time, error) {
	last, routes := s.lastPass(project)
	if !routes {
		return time.Time{}, nil
	}
	if len(last.pending) > 0 {
		return s.guard.Store().Now(), nil
	}
	const query = "SELECT routing_due FROM reviews WHERE project = ? AND routing_due > 0 ORDER BY routing_due LIMIT 1"
	due, err := store.Value[time.Time](r, query, project)
	return clock.Earliest(due, last.nextChange), err
}

// FollowsPeople reports whether a change of the accounts can give Sweep work in the project, as far as the last sweep
// of it knows.
func (s *Service) FollowsPeople(project string) bool {
	_, routes := s.lastPass(project)
	return routes
}
