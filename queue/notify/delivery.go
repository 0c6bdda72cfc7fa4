package notify

import (
	"context"
	"strings"
	"time"

	"github.com/sluice-console/sluice/internal/ids"
	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/incident"
	"github.com/sluice-console/sluice/queue/notify/outbound"
	"github.com/sluice-console/sluice/store"
)

// State is where a delivery stands.
type State string

// The states.
const (
	Pending   State = "pending"
	Delivered State = "delivered"
	Failed    State = "failed"  // refused for good
	Expired   State = "expired" // not accepted within the policy's retry_for
	Skipped   State = "skipped" // no longer wanted by the time its turn came
)

// States lists them all.
var States = []State{Pending, Delivered, Failed, Expired, Skipped}

// Delivery is one message on its way to one channel.
type Delivery struct {
	ID       string
	Channel  string
	Message  outbound.Message
	State    State
	Attempts int
	QueuedAt time.Time
	DueAt    time.Time // when the next attempt is due; the zero time goes ahead of all others
	Result   string    // how the last attempt ended
	// Reached lists the recipients that have an e-mail which others lack. It is empty once all have it.
	Reached []string

	topic string // deliveries on one topic go in the order of their events
	seq   int64  // the number of its event in the log, or 0 if it has none
}

// CanResend reports whether an admin may queue it again.
func (d Delivery) CanResend() bool {
	switch {
	case d.Message.Type == TestType:
		return false
	case d.State == Skipped:
		return d.Result == turnedOff
	case d.State == Delivered:
		return d.IsPartial()
	default:
		return d.State == Failed || d.State == Expired
	}
}

// IsPartial reports whether some recipients have the message and others do not.
func (d Delivery) IsPartial() bool { return len(d.Reached) > 0 }

func newDelivery(message outbound.Message, now time.Time) Delivery {
	id := ids.New()
	return Delivery{ID: id, Message: message, State: Pending, QueuedAt: now, DueAt: now, topic: id}
}

func (n notice) delivery(now time.Time, page outbound.Page) Delivery {
	d := newDelivery(n.message, now)
	d.Message.Page = page
	d.topic = n.topic
	d.seq = n.seq
	if n.Severity == string(incident.Critical) {
		d.DueAt = time.Time{} // A critical incident does not wait behind a flood of reviews.
	}
	return d
}

const deliveryColumns = "id, channel, topic, seq, message, state, attempts, queued_at, due_at, result, reached"

func (c Channel) enqueue(w store.Writer, d Delivery) error {
	return w.Exec("INSERT INTO deliveries (project, "+deliveryColumns+") VALUES ("+store.Placeholders(12)+")",
		c.Project, d.ID, c.Name, d.topic, d.seq, store.JSON(d.Message), d.State, d.Attempts, d.QueuedAt, d.DueAt, d.Result,
		strings.Join(d.Reached, "\n"))
}

func (d Delivery) save(tx *store.Tx) error {
	const update = `UPDATE deliveries SET state = ?, attempts = ?, queued_at = ?, due_at = ?, result = ?, reached = ?
		WHERE project = ? AND id = ?`
	reached := strings.Join(d.Reached, "\n")
	return tx.Exec(update, d.State, d.Attempts, d.QueuedAt, d.DueAt, d.Result, reached, tx.Stream(), d.ID)
}

func scanDelivery(row store.Row) (d Delivery, err error) {
	var reached string
	err = row.Scan(&d.ID, &d.Channel, &d.topic, &d.seq, store.JSON(&d.Message),
		&d.State, &d.Attempts, &d.QueuedAt, &d.DueAt, &d.Result, &reached)
	if reached != "" {
		d.Reached = strings.Split(reached, "\n")
	}
	return d, err
}

func findDelivery(r store.Reader, project, id string) (Delivery, error) {
	const query = "SELECT " + deliveryColumns + " FROM deliveries WHERE project = ? AND id = ?"
	d, found, err := store.One(r, scanDelivery, query, project, id)
	if err != nil {
		return Delivery{}, err
	}
	if !found {
		return Delivery{}, problem.Missing("delivery", id)
	}
	return d, nil
}

// Filter picks deliveries. Empty fields match everything.
type Filter struct {
	Channel string
	State   State
	store.Paging
}

func (f Filter) read(r store.Reader, project string) ([]Delivery, error) {
	before, err := f.CursorID()
	if err != nil {
		return nil, err
	}
	var where store.Where
	where.And("project = ?", project)
	where.If(f.Channel != "", "channel = ?", f.Channel)
	where.If(f.State != "", "state = ?", f.State)
	where.If(before != "", "id < ?", before)
	query := "SELECT " + deliveryColumns + " FROM deliveries WHERE " + where.SQL() + " ORDER BY id DESC LIMIT ?"
	return store.All(r, scanDelivery, query, append(where.Args(), f.Size()+1)...)
}

// Deliveries reads the delivery log, newest first.
func (s *Service) Deliveries(
	ctx context.Context, actor policy.Actor, filter Filter,
) (page store.Page[Delivery], err error) {
	err = s.guard.Read(ctx, actor, policy.Audit, func(r store.Reader) error {
		deliveries, err := filter.read(r, actor.Project)
		if err != nil {
			return err
		}
		page = store.PageOf(deliveries, filter.Paging, func(d Delivery) string { return d.ID })
		return nil
	})
	return page, err
}
