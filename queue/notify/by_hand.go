package notify

import (
	"context"
	"time"

	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/notify/outbound"
	"github.com/sluice-console/sluice/store"
)

// testPageLasts is how long a test's alert stays open in PagerDuty, which is long enough for a phone to ring.
const testPageLasts = time.Minute

// SendTest sends a test message at once, without routing or retries, and returns how it went.
// If it arrives, the deliveries that were waiting for a retry are due at once.
func (s *Service) SendTest(ctx context.Context, actor policy.Actor, name string) (Delivery, error) {
	var a attempt
	err := s.administer(ctx, actor, name, func(tx *store.Tx, c Channel) (err error) {
		a = attempt{Delivery: c.testDelivery(actor, tx.Now()), channel: c}
		a.to, err = c.destination(tx)
		if err != nil {
			return err
		}
		return tx.Append(Subject(name), Tested{Name: name})
	})
	if err != nil {
		return Delivery{}, err
	}
	result := s.send(ctx, a)
	a.State = Failed
	a.Result = result.Detail
	a.Reached = result.Reached
	if result.Outcome == outbound.Accepted {
		a.State = Delivered
	}
	return a.Delivery, s.do(context.WithoutCancel(ctx), actor.Project, a.recordTest)
}

func (c Channel) testDelivery(actor policy.Actor, now time.Time) Delivery {
	item := outbound.Item{
		Type:     TestType,
		Headline: "Test",
		Title:    actor.Name + " is testing the channel " + c.Name + ". Nothing needs you.",
		Path:     "/",
	}
	d := newDelivery(outbound.Message{Item: item}, now)
	d.Channel = c.Name
	d.Attempts = 1
	if c.Kind == outbound.PagerDuty {
		d.Message.Page = outbound.Page{Action: outbound.Trigger, Key: "sluice/" + c.Project + "/test/" + d.ID}
	}
	return d
}

// recordTest puts a test in the delivery log. After a test that reached PagerDuty, it queues the end of that alert.
func (a attempt) recordTest(tx *store.Tx) error {
	if err := a.channel.enqueue(tx, a.Delivery); err != nil {
		return err
	}
	if err := a.channel.noteTried(tx, a.ID); err != nil {
		return err
	}
	if a.State != Delivered {
		return nil
	}
	if err := a.channel.endBackoff(tx); err != nil {
		return err
	}
	if a.to.Kind != outbound.PagerDuty {
		return nil
	}
	end := newDelivery(a.Message, tx.Now())
	end.Message.Page.Action = outbound.Resolve
	end.DueAt = tx.Now().Add(testPageLasts)
	return a.channel.enqueue(tx, end)
}

// Resend queues a delivery that did not arrive again, under the same ID. It leaves out the recipients that have it.
func (s *Service) Resend(ctx context.Context, actor policy.Actor, id string) error {
	defer s.wake()
	return s.guard.Do(ctx, actor, policy.Administer, func(tx *store.Tx, _ policy.Actor) error {
		d, err := findDelivery(tx, tx.Stream(), id)
		if err != nil {
			return err
		}
		c, err := findChannel(tx, tx.Stream(), d.Channel)
		switch {
		case err != nil:
			return err
		case !d.CanResend():
			return problem.New(problem.Conflict, "not_failed",
				"only a notification that failed, expired, missed a recipient or waited for a channel "+
					"that was turned off can be sent again")
		case c.Disabled:
			return problem.New(problem.Conflict, "channel_disabled", "the channel %s is off; turn it on first", c.Name)
		}
		d.State = Pending
		d.Attempts = 0
		d.QueuedAt = tx.Now()
		d.DueAt = tx.Now()
		tx.MarkChanged()
		return d.save(tx)
	})
}
