package incident

import (
	"fmt"

	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/internal/words"
	"github.com/sluice-console/sluice/store"
)

// Seen stands for how bad the incident is. Given it through store.WithSeen, Acknowledge and Snooze refuse an incident
// that has since become more severe, reopened or merged. Those are the changes that would call people again.
func (i Incident) Seen() string { return fmt.Sprintf("%d/%d", i.MovedSeq, i.Severity.Rank()) }

// SeenWithAlerts is Seen for Resolve, which ends alerts, and so also refuses an incident that has new ones,
// or more that fire. A repeat of an alert is not a new one.
func (i Summary) SeenWithAlerts() string {
	return fmt.Sprintf("%s/%d/%d", i.Seen(), i.Tally.Alerts, i.Tally.Firing())
}

// sighting is what a caller had seen of an incident.
type sighting struct {
	movedSeq int64
	rank     int
	alerts   int64
	firing   int64
}

// sightingOf reads what the command's caller had seen. What the caller did not say is taken to be as it is now.
func (i Summary) sightingOf(tx *store.Tx) sighting {
	seen := sighting{movedSeq: i.MovedSeq, rank: i.Severity.Rank(), alerts: i.Tally.Alerts, firing: i.Tally.Firing()}
	text, _ := tx.Seen()
	_, _ = fmt.Sscanf(text, "%d/%d/%d/%d", &seen.movedSeq, &seen.rank, &seen.alerts, &seen.firing)
	return seen
}

// requireNoWorse refuses to quieten an incident that is worse than its caller had seen.
func (i Summary) requireNoWorse(tx *store.Tx) error {
	switch seen := i.sightingOf(tx); {
	case i.Severity.Rank() > seen.rank:
		return problem.Changed("“%s” has become %s since you read it; look at it again", i.Title, i.Severity)
	case i.MovedSeq != seen.movedSeq:
		return problem.Changed("“%s” has reopened or merged since you read it; look at it again", i.Title)
	default:
		return nil
	}
}

// requireNothingNew is requireNoWorse, and also refuses to end alerts that the caller had not seen.
func (i Summary) requireNothingNew(tx *store.Tx) error {
	if err := i.requireNoWorse(tx); err != nil {
		return err
	}
	seen := i.sightingOf(tx)
	if more := i.Tally.Alerts - seen.alerts; more > 0 {
		return problem.Changed("“%s” has %s since you read it; look at it again", i.Title, words.Count(more, "new alert"))
	}
	if i.Tally.Firing() > seen.firing {
		return problem.Changed("an alert of “%s” has fired again since you read it; look at it again", i.Title)
	}
	return nil
}

// requireAwake keeps a page from replacing a snooze that it did not show. A page offers to snooze only while there is
// none, whereas a program may replace one.
func (i Summary) requireAwake(tx *store.Tx) error {
	if _, fromPage := tx.Seen(); fromPage && i.IsSnoozed(tx.Now()) {
		return problem.Changed("it has been snoozed since you read it; end that snooze to set another")
	}
	return nil
}
