package incident

import (
	"cmp"
	"time"

	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/store"
)

// change is an event that alters one incident's record.
type change interface {
	store.Payload
	apply(i *Incident, e store.Event)
}

func (c Raised) apply(i *Incident, e store.Event) {
	if !i.Unresolved() {
		i.open(e)
		i.Held = e.Actor != store.SystemActor
	}
	if c.Why == Unacknowledged {
		i.Reminders++
	} else {
		i.Reminders = 0
	}
	i.Calls++
	i.Headline = c.Headline
	i.State = StateOpen
	i.RemindAt = c.RemindAt
	i.Acknowledged = Stamp{}
	i.Snooze = Snooze{}
	i.CallOwed = false
}

func (c ReopenedQuietly) apply(i *Incident, e store.Event) {
	i.open(e)
	i.Headline = c.Headline
	i.CallOwed = true
}

func (c Relapsed) apply(i *Incident, e store.Event) {
	i.open(e)
	i.Headline = c.Headline
	i.CallOwed = c.Snoozed
}

func (i *Incident) open(e store.Event) {
	i.State = StateOpen
	i.OpenedAt = e.Time
	i.MovedSeq = e.Seq
	i.Acknowledged = Stamp{}
	i.Resolved = Stamp{}
}

func (c Recorded) apply(i *Incident, e store.Event) {
	i.open(e)
	Resolved{Headline: c.Headline}.apply(i, e)
}

func (c Resolved) apply(i *Incident, e store.Event) {
	i.Headline = c.Headline
	i.State = StateResolved
	i.MovedSeq = e.Seq
	i.Resolved = Stamp{By: e.Actor, At: e.Time}
	i.RemindAt = time.Time{}
	i.CallOwed = false
	i.Held = false
}

func (Acknowledged) apply(i *Incident, e store.Event) {
	i.State = StateAcknowledged
	i.Acknowledged = Stamp{By: e.Actor, At: e.Time}
	i.CallOwed = false
	i.Assignee = cmp.Or(i.Assignee, policy.NameOf(e.Actor))
}

func (c Snoozed) apply(i *Incident, e store.Event) {
	i.Snooze = Snooze{Until: later(c.Until, e.Time), Severity: i.Severity}
}

func (c Merged) apply(i *Incident, _ store.Event) {
	i.State = stateMerged
	i.MergedInto = c.Into
}

func (c Regraded) apply(i *Incident, _ store.Event) { i.Headline = c.Headline }
func (c Retitled) apply(i *Incident, _ store.Event) { i.Headline = c.Headline }
func (c Rerooted) apply(i *Incident, _ store.Event) { i.RootTraceID = c.RootTraceID }
func (c Assigned) apply(i *Incident, _ store.Event) { i.Assignee = c.To }
