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
	if i.Reminders++; c.Why != Unacknowledged {
		i.Reminders = 0
	}
	i.Calls++
	i.Headline, i.State, i.RemindAt = c.Headline, StateOpen, c.RemindAt
	i.Acknowledged, i.Snooze, i.CallOwed = Stamp{}, Snooze{}, false
}

func (c ReopenedQuietly) apply(i *Incident, e store.Event) {
	i.open(e)
	i.Headline, i.CallOwed = c.Headline, true
}

func (i *Incident) open(e store.Event) {
	i.State, i.OpenedAt, i.MovedSeq = StateOpen, e.Time, e.Seq
	i.Acknowledged, i.Resolved = Stamp{}, Stamp{}
}

func (c Recorded) apply(i *Incident, e store.Event) {
	i.open(e)
	Resolved{Headline: c.Headline}.apply(i, e)
}

func (c Resolved) apply(i *Incident, e store.Event) {
	i.Headline, i.State, i.MovedSeq, i.Resolved = c.Headline, StateResolved, e.Seq, Stamp{e.Actor, e.Time}
	i.RemindAt, i.CallOwed, i.Held = time.Time{}, false, false
}

func (Acknowledged) apply(i *Incident, e store.Event) {
	i.State, i.Acknowledged, i.CallOwed = StateAcknowledged, Stamp{e.Actor, e.Time}, false
	i.Assignee = cmp.Or(i.Assignee, policy.NameOf(e.Actor))
}

func (c Snoozed) apply(i *Incident, e store.Event) {
	i.Snooze = Snooze{Until: later(c.Until, e.Time), Severity: i.Severity}
}

func (c Merged) apply(i *Incident, _ store.Event)   { i.State, i.MergedInto = stateMerged, c.Into }
func (c Regraded) apply(i *Incident, _ store.Event) { i.Headline = c.Headline }
func (c Rerooted) apply(i *Incident, _ store.Event) { i.RootTraceID = c.RootTraceID }
func (c Assigned) apply(i *Incident, _ store.Event) { i.Assignee = c.To }
