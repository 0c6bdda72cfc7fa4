package notify

import (
	"context"
	"time"

	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/notify/outbound"
	"github.com/sluice-console/sluice/store"
)

// The types of the messages that no single event stands behind.
const (
	DigestType = "notification.digest"
	TestType   = "notification.test"
)

// holdForDigest keeps a notice for the channel's next digest.
func (c Channel) holdForDigest(tx *store.Tx, n notice) error {
	item := n.message.Item
	item.Subject = n.topic
	return tx.Exec("INSERT INTO digest_items VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
		c.Project, n.topic, c.Name, n.seq, n.isCall(), n.urgency(), n.at, store.JSON(item))
}

// dropHeldCall takes out of the next digest the item that asks for a person on this topic.
func (c Channel) dropHeldCall(w store.Writer, topic string) error {
	const remove = "DELETE FROM digest_items WHERE project = ? AND topic = ? AND channel = ? AND is_call = 1"
	return w.Exec(remove, c.Project, topic, c.Name)
}

func (c Channel) digestIsDue(r store.Reader, rules policy.Notifications, now time.Time) (bool, error) {
	const query = "SELECT held_at FROM digest_items WHERE project = ? AND channel = ? ORDER BY held_at LIMIT 1"
	first, err := store.Value[time.Time](r, query, c.Project, c.Name)
	if err != nil {
		return false, err
	}
	return !first.IsZero() && !now.Before(first.Add(rules.DigestAfter.Std())), nil
}

// closeDigests queues the digests that are due. It looks without the project's lock first, so that an idle
// channel costs no write. The command looks again, since another process may have been quicker.
func (s *Service) closeDigests(ctx context.Context, channels []Channel, rules policy.Notifications) error {
	for _, c := range channels {
		due, err := c.digestIsDue(s.store.Read(ctx), rules, s.store.Now())
		if err != nil {
			return err
		}
		if !due {
			continue
		}
		if err := s.do(ctx, c.Project, func(tx *store.Tx) error { return c.closeDigest(tx, rules) }); err != nil {
			return err
		}
	}
	return nil
}

// closeDigest queues the channel's digest if it is due.
func (c Channel) closeDigest(tx *store.Tx, rules policy.Notifications) error {
	due, err := c.digestIsDue(tx, rules, tx.Now())
	if err != nil {
		return err
	}
	if !due {
		return nil
	}
	return c.queueDigest(tx)
}

// queueDigest turns all that is held into one delivery, which lists the most urgent and counts the rest.
func (c Channel) queueDigest(tx *store.Tx) error {
	var count int
	scan := func(row store.Row) (item outbound.Item, err error) {
		err = row.Scan(store.JSON(&item), &count)
		return item, err
	}
	const query = `SELECT item, count(*) OVER () FROM digest_items WHERE project = ? AND channel = ?
		ORDER BY urgency, seq LIMIT ?`
	items, err := store.All(tx, scan, query, c.Project, c.Name, outbound.MaxItems)
	if err != nil {
		return err
	}
	if count == 0 {
		return nil
	}
	title := digestTitle(count, c.Project)
	digest := outbound.Message{
		Item:  outbound.Item{Type: DigestType, Headline: "Digest", Title: title, Path: "/"},
		Items: items,
		More:  count - len(items),
	}
	if err := c.enqueue(tx, newDelivery(digest, tx.Now())); err != nil {
		return err
	}
	return c.deleteRows(tx, "digest_items")
}
