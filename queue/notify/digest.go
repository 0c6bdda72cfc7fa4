package notify

import (
	"context"
	"time"

	"github.com/sluice-console/sluice/internal/words"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/notify/outbound"
	"github.com/sluice-console/sluice/store"
)

// The types of the messages that no single event stands behind.
const (
	DigestType = "notification.digest"
	TestType   = "notification.test"
)

func (c Channel) hold(tx *store.Tx, n notice) error {
	return tx.Exec("INSERT INTO digest_items VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
		c.Project, n.topic, c.Name, n.seq, n.isCall(), n.urgency(), n.at, store.JSON(n.message.Item))
}

func (c Channel) dropHeldCall(w store.Writer, topic string) error {
	return w.Exec("DELETE FROM digest_items WHERE project = ? AND topic = ? AND channel = ? AND is_call = 1", c.Project, topic, c.Name)
}

func (c Channel) digestIsDue(r store.Reader, rules policy.Notifications, now time.Time) (bool, error) {
	first, err := store.Value[time.Time](r, "SELECT held_at FROM digest_items WHERE project = ? AND channel = ? ORDER BY held_at LIMIT 1", c.Project, c.Name)
	return !first.IsZero() && !now.Before(first.Add(rules.DigestAfter.Std())), err
}

// closeDigests looks without the lock first, and then again inside the command.
func (s *Service) closeDigests(ctx context.Context, channels []Channel, rules policy.Notifications) error {
	for _, c := range channels {
		due, err := c.digestIsDue(s.store.Read(ctx), rules, s.store.Now())
		if due {
			err = s.do(ctx, c.Project, func(tx *store.Tx) error { return c.closeDigest(tx, rules) })
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// closeDigest turns all that is held into one delivery, which lists the most urgent and counts the rest.
func (c Channel) closeDigest(tx *store.Tx, rules policy.Notifications) error {
	if due, err := c.digestIsDue(tx, rules, tx.Now()); !due {
		return err
	}
	var count int
	items, err := store.All(tx, func(row store.Row) (item outbound.Item, err error) {
		err = row.Scan(store.JSON(&item), &count)
		return item, err
	}, "SELECT item, count(*) OVER () FROM digest_items WHERE project = ? AND channel = ? ORDER BY urgency, seq LIMIT ?", c.Project, c.Name, outbound.MaxItems)
	if err != nil {
		return err
	}
	digest := outbound.Message{
		Item:  outbound.Item{Type: DigestType, Headline: "Digest", Title: words.Count(count, "item") + " in " + c.Project, Path: "/"},
		Items: items, More: count - len(items),
	}
	if err := c.enqueue(tx, newDelivery(digest, tx.Now())); err != nil {
		return err
	}
	return c.forget(tx, "digest_items")
}
