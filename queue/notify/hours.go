package notify

import (
	"context"
	"slices"
	"time"

	"github.com/sluice-console/sluice/internal/risk"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/budget"
	"github.com/sluice-console/sluice/queue/notify/outbound"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/store"
)

// Outside a team's hours, its messages wait for the next opening. Only the event's number is kept. At the opening the
// event is routed as if it were new, by the policy and the review as they are then. So a review that has closed
// meanwhile calls nobody, and a notice that is looked at too early simply waits again.

// wakePage is the most waiting notices that one command routes.
const wakePage = 50

// lookAgain is an opening that has always passed.
var lookAgain = time.UnixMicro(1)

// cannotWait reports whether a notice goes out at any hour, because it is an escalation or cannot be undone.
func (n notice) cannotWait() bool {
	isEscalation := n.isEscalation() || n.Type == budget.Exhausted{}.EventType()
	return isEscalation || n.irreversible || n.Irreversibility == risk.Irreversible
}

func (n notice) isEscalation() bool { return n.Type == review.Escalated{}.EventType() }

// waitsUntil says when a notice may go to the channel by a route. That is now, unless its team is closed.
func (c Channel) waitsUntil(n notice, route policy.Route, own bool, rules *policy.Policy, now time.Time) time.Time {
	// A program may be waiting for a decision, and the end of a pager's alert wakes nobody.
	isForMachine := c.isForProgram(own) || (c.Kind == outbound.PagerDuty && n.effect != informs)
	if n.cannotWait() || (isForMachine && (!n.isCall() || n.obsolete)) {
		return now
	}
	team := n.team
	if len(route.Teams) > 0 && !slices.Contains(route.Teams, team) { // The route is for a team that was escalated to.
		team = n.Teams[slices.IndexFunc(n.Teams, func(name string) bool { return slices.Contains(route.Teams, name) })]
	}
	if team == "" {
		return now
	}
	return rules.HoursFor(team).NextOpening(now)
}

// routeInHours routes a notice that has this timing, or keeps it until its team opens.
func (c Channel) routeInHours(tx *store.Tx, rules *policy.Policy, n notice, timing policy.Timing) error {
	if timing == policy.SendNever || len(n.Teams) == 0 {
		return c.route(tx, n, timing)
	}
	routes, own := rules.Notifications.RoutesFor(c.Name)
	if n.isCall() && !c.isForProgram(own) { // People need only the latest call.
		const drop = "DELETE FROM waiting_notices WHERE project = ? AND topic = ? AND channel = ? AND is_call = 1 AND seq < ?"
		if err := tx.Exec(drop, c.Project, n.topic, c.Name, n.seq); err != nil {
			return err
		}
	}
	route, _ := policy.RouteOf(routes, n.Occurrence)
	opening := c.waitsUntil(n, route, own, rules, tx.Now())
	if !opening.After(tx.Now()) {
		return c.route(tx, n, timing)
	}
	if n.effect == closes {
		if err := c.dropHeldCall(tx, n.topic); err != nil {
			return err
		}
	}
	const wait = "INSERT INTO waiting_notices VALUES (?, ?, ?, ?, ?, ?)"
	return tx.Exec(wait, c.Project, n.topic, c.Name, n.seq, n.isCall(), opening)
}

// reconsider makes the waiting notices due that these new ones may bear on: all of them after a new policy,
// and a review's own once it may have another team or have become irreversible.
func reconsider(tx *store.Tx, notices []notice) error {
	const makeDue = "UPDATE waiting_notices SET opens_at = ? WHERE project = ?"
	for _, n := range notices {
		var err error
		switch n.Type {
		case policy.Applied{}.EventType():
			err = tx.Exec(makeDue, lookAgain, tx.Stream())
		case review.Routed{}.EventType(), review.Tightened{}.EventType():
			err = tx.Exec(makeDue+" AND topic = ?", lookAgain, tx.Stream(), n.topic)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// nextOpening is when the first waiting notice is due, or the zero time if none waits.
func nextOpening(r store.Reader, project string) (time.Time, error) {
	return store.Value[time.Time](r, "SELECT min(opens_at) FROM waiting_notices WHERE project = ?", project)
}

// routeWaiting routes the notices whose teams have opened.
// It looks without the project's lock first, so that a sweep with nothing to do costs no write.
func (s *Service) routeWaiting(ctx context.Context, project string) error {
	for range mostPages {
		opening, err := nextOpening(s.store.Read(ctx), project)
		if err != nil {
			return err
		}
		if opening.IsZero() || opening.After(s.store.Now()) {
			return nil
		}
		if err := s.do(ctx, project, s.routeSomeWaiting); err != nil {
			return err
		}
	}
	return nil
}

// waitingNotice is an event that waits to go to a channel.
type waitingNotice struct {
	topic, channel string
	seq            int64
}

func (s *Service) routeSomeWaiting(tx *store.Tx) error {
	rules, err := s.policies.Current(tx, tx.Stream())
	if err != nil {
		return err
	}
	scan := func(row store.Row) (w waitingNotice, err error) {
		err = row.Scan(&w.topic, &w.channel, &w.seq)
		return w, err
	}
	const query = `SELECT topic, channel, seq FROM waiting_notices WHERE project = ? AND opens_at <= ?
		ORDER BY opens_at, seq LIMIT ?`
	due, err := store.All(tx, scan, query, tx.Stream(), tx.Now(), wakePage)
	if err != nil {
		return err
	}
	for _, waiting := range due {
		if err := s.routeAgain(tx, rules.Policy, waiting); err != nil {
			return err
		}
	}
	return nil
}

func (s *Service) routeAgain(tx *store.Tx, rules *policy.Policy, w waitingNotice) error {
	const remove = "DELETE FROM waiting_notices WHERE project = ? AND topic = ? AND channel = ? AND seq = ?"
	if err := tx.Exec(remove, tx.Stream(), w.topic, w.channel, w.seq); err != nil {
		return err
	}
	c, err := findChannel(tx, tx.Stream(), w.channel) // Turning a channel off, or removing it, drops its rows.
	if err != nil {
		return err
	}
	e, err := eventAt(tx, tx.Stream(), w.seq)
	if err != nil {
		return err
	}
	n, err := s.noticeWithTeams(tx, e, rules)
	if err != nil {
		return err
	}
	routes, own := rules.Notifications.RoutesFor(c.Name)
	timing := c.timingOf(n, routes, own)
	if n.obsolete || timing == policy.SendNever {
		return nil
	}
	return c.routeInHours(tx, rules, n, timing)
}
