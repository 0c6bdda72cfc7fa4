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
	Lease = outbound.Timeout + 10*time.Second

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

// next finds the delivery whose turn it is. There is none while the channel is leased or paused.
// A delivery never overtakes an earlier one on the same topic, unless that one has reached some of its recipients:
// one full mailbox must not keep news from the others.
func (c Channel) next(r store.Reader, now time.Time) (Delivery, bool, error) {
	const selectFreeAt = "SELECT free_at FROM destinations WHERE project = ? AND channel = ?"
	freeAt, found, err := store.One(r, store.Column[time.Time], selectFreeAt, c.Project, c.Name)
	if err != nil {
		return Delivery{}, false, err
	}
	if !found || now.Before(freeAt) {
		return Delivery{}, false, nil
	}
	const selectNext = "SELECT " + deliveryColumns + ` FROM deliveries d
		WHERE project = ? AND channel = ? AND state = 'pending' AND due_at <= ? AND NOT EXISTS (
			SELECT 1 FROM deliveries earlier
			WHERE earlier.project = d.project AND earlier.channel = d.channel AND earlier.topic = d.topic
				AND earlier.state = 'pending' AND earlier.seq < d.seq AND earlier.reached = '')
		ORDER BY due_at, seq, id LIMIT 1`
	return store.One(r, scanDelivery, selectNext, c.Project, c.Name, now)
}

// claim leases a channel for its next delivery. It looks without the lock first, so an idle channel costs no write.
func (s *Service) claim(ctx context.Context, c Channel) (a attempt, claimed bool, err error) {
	_, due, err := c.next(s.store.Read(ctx), s.store.Now())
	if err != nil {
		return attempt{}, false, err
	}
	if !due {
		return attempt{}, false, nil
	}
	a = attempt{channel: c, lease: ids.New()}
	err = s.do(ctx, c.Project, func(tx *store.Tx) (err error) {
		a.Delivery, claimed, err = c.next(tx, tx.Now())
		if err != nil {
			return err
		}
		if !claimed { // Another process was quicker.
			return nil
		}
		a.to, err = c.destination(tx)
		if err != nil {
			return err
		}
		a.Attempts++
		if err := a.save(tx); err != nil {
			return err
		}
		const takeLease = "UPDATE destinations SET lease = ?, free_at = ? WHERE project = ? AND channel = ?"
		return tx.Exec(takeLease, a.lease, tx.Now().Add(Lease), c.Project, c.Name)
	})
	if err != nil {
		return attempt{}, false, err
	}
	return a, claimed, nil
}

// after returns the delivery as it stands once an attempt has ended with this result.
func (d Delivery) after(result outbound.Result, now time.Time) Delivery {
	d.Result = result.Detail
	if result.Outcome == outbound.Accepted || len(result.Reached) > 0 {
		d.Reached = result.Reached
	}
	switch result.Outcome {
	case outbound.Accepted:
		d.State = Delivered
	case outbound.TryAgain:
		d.DueAt = now.Add(max(backoff(d.Attempts), result.Pause))
	case unwanted:
		d.State = Skipped
		d.Attempts-- // Nothing was sent.
	default:
		d.State = Failed
	}
	return d
}

// finish records an attempt's result and frees the channel. From a process whose lease has passed
// to another, only a success counts.
func (a attempt) finish(tx *store.Tx, result outbound.Result) error {
	c := a.channel
	const selectLease = "SELECT lease FROM destinations WHERE project = ? AND channel = ?"
	lease, err := store.Value[string](tx, selectLease, c.Project, c.Name)
	if err != nil {
		return err
	}
	held := lease == a.lease
	if held {
		const endLease = "UPDATE destinations SET lease = '', free_at = ? WHERE project = ? AND channel = ?"
		if err := tx.Exec(endLease, pausedUntil(tx.Now(), result.Pause), c.Project, c.Name); err != nil {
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

// pausedUntil is when a channel may send again. With no pause it is the zero time and not now,
// so that a replica whose clock is behind need not wait.
func pausedUntil(now time.Time, pause time.Duration) time.Time {
	if pause == 0 {
		return time.Time{}
	}
	return now.Add(pause)
}

func (a attempt) record(tx *store.Tx, d Delivery, result outbound.Result) error {
	if err := d.save(tx); err != nil {
		return err
	}
	if result.Outcome == unwanted {
		return nil
	}
	if err := a.channel.noteTried(tx, d.ID); err != nil {
		return err
	}
	switch {
	case result.Outcome == outbound.TryAgain && !d.IsPartial():
		// Later deliveries on the topic are put off as well, so that next need not skip over their rows each time.
		const putOff = `UPDATE deliveries SET due_at = ?
			WHERE project = ? AND channel = ? AND topic = ? AND state = 'pending' AND seq > ?`
		return tx.Exec(putOff, d.DueAt, tx.Stream(), d.Channel, d.topic, d.seq)
	case result.Outcome == outbound.Gone:
		current, err := a.channel.destination(tx)
		if err != nil {
			return err
		}
		if current != a.to { // The answer came from an address that the channel no longer has.
			return nil
		}
		return a.channel.disable(tx, "the receiver answered 410 Gone")
	default:
		return nil
	}
}
