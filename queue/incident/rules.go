package incident

import (
	"cmp"
	"time"

	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/store"
)

// situation is what the rules need to know beside the incident itself.
type situation struct {
	tally   Tally
	title   string   // of the worst alert that is firing, if it is to replace the incident's
	worst   Headline // of its episode at its worst, if nothing fires any more
	unknown bool     // whether one of the incident's actions has an unknown outcome
	timings policy.Incidents
	now     time.Time

	titleIsSilent bool // The alert that gives the title is no longer heard from.
}

// nextEvent returns the event that makes an incident agree with its alerts, or nil if it does already.
// An incident that is not yet recorded has no state.
func (i Incident) nextEvent(s situation) store.Payload {
	level := s.tally.Level()
	headline := i.headlineIn(s)
	muted := i.isMuted(s)
	switch {
	case i.State == "" && level == "":
		return Recorded{headline}
	case i.State == "":
		return raise(headline, Opened, s.timings, s.now)
	case level != "" && level == i.level() && headline.Title != i.Title:
		return Retitled{Headline: headline, Silent: s.titleIsSilent}
	case level == i.level(), level == "" && (s.unknown || i.Held):
		return nil
	case level == "":
		return Resolved{Headline: s.worst, Automatic: true}
	case !i.Unresolved() && muted:
		return ReopenedQuietly{headline}
	case !i.Unresolved():
		return raise(headline, Reopened, s.timings, s.now)
	case level.Rank() > i.Severity.Rank() && !muted:
		return raise(headline, SeverityRose, s.timings, s.now)
	default:
		return Regraded{headline}
	}
}

// relapse returns the events for a new outage in a dormant incident. The call is nil while a snooze holds it back.
func (i Incident) relapse(s situation) (relapsed Relapsed, call store.Payload) {
	relapsed = Relapsed{Headline: i.headlineIn(s), Snoozed: i.isMuted(s)}
	if relapsed.Snoozed {
		return relapsed, nil
	}
	return relapsed, raise(relapsed.Headline, Reopened, s.timings, s.now)
}

func (i Incident) headlineIn(s situation) Headline {
	return Headline{Title: cmp.Or(s.title, i.Title), Severity: cmp.Or(s.tally.Level(), s.tally.Peak), Scope: i.Scope}
}

// isMuted reports whether the incident is snoozed, and no worse than it was then.
func (i Incident) isMuted(s situation) bool {
	return i.IsSnoozed(s.now) && s.tally.Level().Rank() <= i.Snooze.Severity.Rank()
}

func raise(headline Headline, why Why, timings policy.Incidents, now time.Time) Raised {
	raised := Raised{Headline: headline, Why: why}
	if headline.Severity == Critical {
		raised.RemindAt = now.Add(timings.RemindAfter.Std())
	}
	return raised
}

// remind returns the call that has fallen due, or nil. Each reminder doubles the wait for
// the next, up to a day, so an abandoned incident is neither forgotten nor a storm of its own.
func (i Incident) remind(timings policy.Incidents, now time.Time) store.Payload {
	switch due := i.dueAt(); {
	case due.IsZero() || now.Before(due):
		return nil
	case i.CallOwed:
		return raise(i.Headline, Reopened, timings, now)
	}
	wait := timings.RemindAfter.Std()
	longest := max(wait, 24*time.Hour)
	for doubled := 0; doubled <= i.Reminders && wait < longest; doubled++ {
		wait *= 2
	}
	return Raised{Headline: i.Headline, Why: Unacknowledged, RemindAt: now.Add(min(wait, longest))}
}

// compareSurvivors sorts first the incident that should carry on after a merge. It prefers the worst,
// so that a merge calls nobody. Then it prefers the latest acknowledged, the largest and the oldest.
func compareSurvivors(a, b Summary) int {
	return cmp.Or(
		cmp.Compare(b.level().Rank(), a.level().Rank()),
		b.Acknowledged.At.Compare(a.Acknowledged.At),
		cmp.Compare(b.Tally.Alerts, a.Tally.Alerts),
		cmp.Compare(a.MovedSeq, b.MovedSeq),
	)
}
