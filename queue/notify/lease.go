package notify

import (
	"context"
	"time"

	"github.com/sluice-console/sluice/internal/ids"
	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/queue/notify/outbound"
	"github.com/sluice-console/sluice/store"
)

const (
	// Lease is how long one process has a channel to itself for one attempt. If it dies, another takes over after that.
	Lease = 3 * outbound.Timeout

	firstBackoff   = 5 * time.Second
	longestBackoff = 30 * time.Minute
)

// backoff doubles with each attempt. It needs no jitter, since a channel sends one delivery at a time.
func backoff(attempts int) time.Duration {
	return min(firstBackoff<<min(attempts-1, 16), longestBackoff)
}

// attempt is one try at a delivery, which was recorded before it began.
type attempt struct {
	Delivery
	channel Channel
	to      outbound.Destination
	lease   string
}

// next finds the delivery whose turn it is, unless the channel is leased or resting.
func (c Channel) next(r store.Reader, now time.Time) (Delivery, bool, error) {
	freeAt, found, err := store.One(r, store.Column[time.Time], "SELECT free_at FROM destinations WHERE project = ? AND channel = ?", c.Project, c.Name)
	if !found || now.Before(freeAt) {
		return Delivery{}, false, err
	}
	return store.One(r, scanDelivery, "SELECT "+deliveryColumns+` FROM deliveries d
		WHERE project = ? AND channel = ? AND state = 'pending' AND due_at <= ? AND NOT EXISTS (SELECT 1 FROM deliveries earlier
			WHERE earlier.project = d.project AND earlier.channel = d.channel AND earlier.topic = d.topic AND earlier.state = 'pending' AND earlier.seq < d.seq)
		ORDER BY due_at, seq, id LIMIT 1`, c.Project, c.Name, now)
}

// claim leases a channel for its next delivery. It looks without the lock first, so an idle channel costs no write.
func (s *Service) claim(ctx context.Context, c Channel) (a attempt, claimed bool, err error) {
	if _, due, err := c.next(s.store.Read(ctx), s.store.Now()); !due {
		return a, false, err
	}
	a = attempt{channel: c, lease: ids.New()}
	err = s.do(ctx, c.Project, func(tx *store.Tx) (err error) {
		if a.Delivery, claimed, err = c.next(tx, tx.Now()); !claimed {
			return err
		}
		if a.to, err = c.destination(tx); err != nil {
			return err
		}
		a.Attempts++
		if err := a.save(tx); err != nil {
			return err
		}
		return tx.Exec("UPDATE destinations SET lease = ?, free_at = ? WHERE project = ? AND channel = ?", a.lease, tx.Now().Add(Lease), c.Project, c.Name)
	})
	return a, claimed && err == nil, err
}

// after is the delivery once an attempt has ended so.
func (d Delivery) after(result outbound.Result, now time.Time) Delivery {
	d.Result = result.Detail
	switch result.Outcome {
	case outbound.Accepted:
		d.State = Delivered
	case outbound.TryAgain:
		d.DueAt = now.Add(max(backoff(d.Attempts), result.Pause))
	case unwanted:
		d.State, d.Attempts = Skipped, d.Attempts-1
	default:
		d.State = Failed
	}
	return d
}

// settle records an attempt's result and frees the channel. From a process whose lease has passed
// to another, only a success counts.
func (a attempt) settle(tx *store.Tx, result outbound.Result) error {
	c := a.channel
	lease, err := store.Value[string](tx, "SELECT lease FROM destinations WHERE project = ? AND channel = ?", c.Project, c.Name)
	if err != nil {
		return err
	}
	held := lease == a.lease
	if held {
		if err := tx.Exec("UPDATE destinations SET lease = '', free_at = ? WHERE project = ? AND channel = ?", restUntil(tx.Now(), result.Pause), c.Project, c.Name); err != nil {
			return err
		}
	}
	d, err := findDelivery(tx, c.Project, a.ID)
	switch {
	case problem.Is(err, problem.NotFound):
		return nil // it has left the delivery log meanwhile
	case err != nil:
		return err
	case result.Outcome == outbound.Accepted || (held && d.State == Pending):
		return a.record(tx, d.after(result, tx.Now()), result)
	default:
		return nil
	}
}

// restUntil is zero for no pause, so that a replica whose clock is behind need not wait.
func restUntil(now time.Time, pause time.Duration) time.Time {
	if pause == 0 {
		return time.Time{}
	}
	return now.Add(pause)
}

func (a attempt) record(tx *store.Tx, d Delivery, result outbound.Result) error {
	if err := d.save(tx); err != nil {
		return err
	}
	switch result.Outcome {
	case outbound.TryAgain: // what must follow it waits as long, so that next does not step over those rows
		return tx.Exec("UPDATE deliveries SET due_at = ? WHERE project = ? AND channel = ? AND topic = ? AND state = 'pending' AND seq > ?",
			d.DueAt, tx.Stream(), d.Channel, d.topic, d.seq)
	case outbound.Gone:
		if to, err := a.channel.destination(tx); err != nil || to != a.to {
			return err
		}
		return a.channel.disable(tx, "the receiver answered 410 Gone")
	default:
		return nil
	}
}
