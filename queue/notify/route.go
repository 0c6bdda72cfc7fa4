package notify

import (
	"fmt"

	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/budget"
	"github.com/sluice-console/sluice/queue/notify/outbound"
	"github.com/sluice-console/sluice/store"
)

// isForProgram is true of a webhook with routes of its own, which gets every event that it asked for.
func (c Channel) isForProgram(ownRoutes bool) bool { return c.Kind == outbound.Webhook && ownRoutes }

// timingOf says when to send a notice. It calls nobody to a review that is over, such as one that a rule approved.
func (c Channel) timingOf(n notice, routes []policy.Route, own bool) policy.Timing {
	if n.obsolete && !c.isForProgram(own) {
		return policy.SendNever
	}
	// A low budget is no reason to wake anybody, and no event would resolve its alert.
	if c.Kind == outbound.PagerDuty && !own && n.Type == (budget.Low{}).EventType() {
		return policy.SendNever
	}
	timing := policy.TimingOf(routes, n.Occurrence)
	switch {
	case n.message.Verbatim == "" || timing == policy.SendNever:
		return timing
	case c.Kind == outbound.PagerDuty: // A checkpoint is for keeping, and a pager keeps nothing.
		return policy.SendNever
	default: // A digest has only titles, so it would lose the checkpoint.
		return policy.SendNow
	}
}

// holdsFlaps reports whether the change of a flapping incident waits, when its route has this timing.
// A pager's alert follows its incident whatever the routes say, and a digest keeps only the latest call anyway.
func (c Channel) holdsFlaps(timing policy.Timing, ownRoutes bool) bool {
	return c.Kind == outbound.PagerDuty || (timing == policy.SendNow && !c.isForProgram(ownRoutes))
}

// routeNew routes the notice of a new event, unless it is held back.
func (c Channel) routeNew(tx *store.Tx, rules *policy.Policy, n notice, routes []policy.Route, own bool) error {
	timing := c.timingOf(n, routes, own)
	switch {
	case n.held && c.holdsFlaps(timing, own):
		return c.dropHeldCall(tx, n.topic)
	case n.isEscalation() && timing == policy.SendNever: // The review's own team is still called, in its digest.
		return nil
	default:
		return c.routeInHours(tx, rules, n, timing)
	}
}

func (c Channel) route(tx *store.Tx, n notice, timing policy.Timing) error {
	if c.Kind == outbound.PagerDuty {
		return c.routeToPager(tx, n, timing)
	}
	if n.effect != informs { // This notice makes an earlier call on its topic out of date.
		if err := c.dropHeldCall(tx, n.topic); err != nil {
			return err
		}
	}
	switch timing {
	case policy.SendNow:
		return c.enqueue(tx, n.delivery(tx.Now(), outbound.Page{}))
	case policy.SendDigest:
		return c.holdForDigest(tx, n)
	default:
		return nil
	}
}

// routeToPager keeps PagerDuty's alert in step with its review or incident.
// Once an alert is open, it is acknowledged and resolved even if no route asks for those events.
func (c Channel) routeToPager(tx *store.Tx, n notice, timing policy.Timing) error {
	if n.effect == informs && timing != policy.SendNow {
		return nil
	}
	before, err := c.openPage(tx, n.topic)
	if err != nil {
		return err
	}
	pages, after := pagerSteps(n, timing, before, fmt.Sprintf("sluice/%s/%.100s/%d", c.Project, n.topic, n.seq))
	for _, page := range pages {
		if err := c.enqueue(tx, n.delivery(tx.Now(), page)); err != nil {
			return err
		}
	}
	switch after {
	case before:
		return nil
	case "":
		return tx.Exec("DELETE FROM open_pages WHERE project = ? AND channel = ? AND topic = ?", c.Project, c.Name, n.topic)
	default:
		const upsert = `INSERT INTO open_pages VALUES (?, ?, ?, ?)
			ON CONFLICT (project, channel, topic) DO UPDATE SET dedup_key = excluded.dedup_key`
		return tx.Exec(upsert, c.Project, c.Name, n.topic, after)
	}
}

// pagerSteps says what to tell PagerDuty, given the key of the topic's open alert, and which key is open afterwards.
// An acknowledged alert rings nobody when it is triggered again, so a new call takes a fresh key and resolves the old.
func pagerSteps(n notice, timing policy.Timing, open, fresh string) (pages []outbound.Page, stillOpen string) {
	switch {
	case n.effect == closes && open != "":
		return []outbound.Page{{Action: outbound.Resolve, Key: open}}, ""
	case n.effect == answers && open != "":
		return []outbound.Page{{Action: outbound.Acknowledge, Key: open}}, open
	case n.effect == closes, n.effect == answers, timing != policy.SendNow:
		return nil, open
	case open != "" && n.effect != calls:
		return []outbound.Page{{Action: outbound.Trigger, Key: open}}, open
	case n.effect == informs: // No event will end this alert, so a person must resolve it in PagerDuty.
		return []outbound.Page{{Action: outbound.Trigger, Key: fresh}}, ""
	case open != "":
		return []outbound.Page{{Action: outbound.Trigger, Key: fresh}, {Action: outbound.Resolve, Key: open}}, fresh
	default:
		return []outbound.Page{{Action: outbound.Trigger, Key: fresh}}, fresh
	}
}

// openPage returns the key of the topic's open alert in PagerDuty, or "" if it has none.
func (c Channel) openPage(r store.Reader, topic string) (string, error) {
	const query = "SELECT dedup_key FROM open_pages WHERE project = ? AND channel = ? AND topic = ?"
	return store.Value[string](r, query, c.Project, c.Name, topic)
}
