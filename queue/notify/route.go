package notify

import (
	"fmt"

	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/notify/outbound"
	"github.com/sluice-console/sluice/store"
)

// timingOf calls nobody to a review that is over, such as one that a rule approved.
// A program that has asked for such events still gets every one.
func (c Channel) timingOf(n notice, routes []policy.Route, own bool) policy.Timing {
	if program := c.Kind == outbound.Webhook && own; n.moot && !program {
		return policy.SendNever
	}
	return policy.TimingOf(routes, n.Occurrence)
}

func (c Channel) route(tx *store.Tx, n notice, timing policy.Timing) error {
	if c.Kind == outbound.PagerDuty {
		return c.routeToPager(tx, n, timing)
	}
	if n.effect != informs { // whatever it says of its topic replaces the call that waits for the digest
		if err := c.dropHeldCall(tx, n.topic); err != nil {
			return err
		}
	}
	switch timing {
	case policy.SendNow:
		return c.enqueue(tx, n.delivery(tx.Now(), outbound.Page{}))
	case policy.SendDigest:
		return c.hold(tx, n)
	default:
		return nil
	}
}

// routeToPager keeps PagerDuty's alert in step with its review or incident, whatever the routes say of the later events.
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
		return tx.Exec("INSERT INTO open_pages VALUES (?, ?, ?, ?) ON CONFLICT (project, channel, topic) DO UPDATE SET dedup_key = excluded.dedup_key",
			c.Project, c.Name, n.topic, after)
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
	case n.effect == informs: // nothing in Sluice will end it, so it is left to a person there
		return []outbound.Page{{Action: outbound.Trigger, Key: fresh}}, ""
	case open != "":
		return []outbound.Page{{Action: outbound.Trigger, Key: fresh}, {Action: outbound.Resolve, Key: open}}, fresh
	default:
		return []outbound.Page{{Action: outbound.Trigger, Key: fresh}}, fresh
	}
}

func (c Channel) openPage(r store.Reader, topic string) (string, error) {
	return store.Value[string](r, "SELECT dedup_key FROM open_pages WHERE project = ? AND channel = ? AND topic = ?", c.Project, c.Name, topic)
}
