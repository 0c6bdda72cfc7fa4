package notify

import (
	"slices"
	"strings"

	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/queue/incident"
	"github.com/sluice-console/sluice/queue/notify/outbound"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/store"
)

// A message may wait for hours, behind a receiver that is down or until an admin sends it again.
// So each attempt first reads what has become of its review or incident.

// The ways in which a message can be out of date. They are added to its headline.
const (
	sinceResolved     = "since resolved"
	sinceAcknowledged = "since acknowledged"
	sinceReopened     = "since reopened"
	sinceClosed       = "since closed"
	nowFlapping       = "now flapping"
	earlierEpisode    = "an earlier episode"
)

// outdatedBy says what has made an item untrue or its call needless, or returns "".
// seq is the number of its event, or 0 if that is not known.
func outdatedBy(r store.Reader, project string, item outbound.Item, seq int64) (string, error) {
	var change string
	var err error
	if id, ok := strings.CutPrefix(item.Path, incident.Path("")); ok {
		change, err = incidentChange(r, project, id, item, seq)
	}
	if id, ok := strings.CutPrefix(item.Path, review.Path("")); ok && effects[item.Type] == calls {
		change, err = reviewChange(r, project, id)
	}
	if problem.Is(err, problem.NotFound) { // A restore has lost it, and the message can still go.
		return "", nil
	}
	return change, err
}

func reviewChange(r store.Reader, project, id string) (string, error) {
	asked, err := review.Find(r, project, id)
	if err != nil {
		return "", err
	}
	if asked.State == review.Pending {
		return "", nil
	}
	return sinceClosed, nil
}

func incidentChange(r store.Reader, project, id string, item outbound.Item, seq int64) (string, error) {
	current, err := incident.Find(r, project, id)
	if err != nil {
		return "", err
	}
	f, err := findFlap(r, project, id)
	if err != nil {
		return "", err
	}
	isCall := effects[item.Type] == calls
	isAllClear := item.Type == incident.Resolved{}.EventType()
	switch {
	case isAllClear && current.Unresolved():
		return sinceReopened, nil
	case isCall && current.State == incident.StateAcknowledged:
		return sinceAcknowledged, nil
	case f.isFlapping() && strings.HasSuffix(item.Headline, flappingHeadline):
		return "", nil
	case isCall && current.Unresolved() && seq != 0 && seq < current.MovedSeq:
		return earlierEpisode, nil
	case current.Unresolved(), !isCall && !isAllClear:
		return "", nil
	case f.isFlapping(): // Its next reopening will be held back, so nobody may take it for resolved.
		return nowFlapping, nil
	case isCall:
		return sinceResolved, nil
	default:
		return "", nil
	}
}

// upToDate returns the delivery's message, whose headline and those of its items say how they are out of date.
func (a attempt) upToDate(r store.Reader) (outbound.Message, error) {
	m := a.Message
	if strings.HasPrefix(m.Path, review.Path("")) {
		// Only a webhook is still called to a review that has closed, and its data says where the review stands.
		return m, nil
	}
	items := slices.Concat([]outbound.Item{m.Item}, m.Items)
	for i, item := range items {
		change, err := outdatedBy(r, a.channel.Project, item, a.seq)
		if err != nil {
			return m, err
		}
		if change != "" {
			items[i].Headline += " (" + change + ")"
		}
	}
	m.Item = items[0]
	m.Items = items[1:]
	return m, nil
}

// callIsOver reports whether a delivery that was held up would now call people for nothing. Of an incident, people
// still want to read, so that one is over only for a pager.
func (a attempt) callIsOver(r store.Reader) (bool, error) {
	m := a.Message
	isPager := a.to.Kind == outbound.PagerDuty
	if effects[m.Type] != calls || a.to.Kind == outbound.Webhook || (isPager && m.Page.Action != outbound.Trigger) {
		return false, nil
	}
	change, err := outdatedBy(r, a.channel.Project, m.Item, a.seq)
	if err != nil {
		return false, err
	}
	if !isPager {
		return change == sinceClosed, nil
	}
	// The page is still open here if the channel was off when its review or incident ended.
	open, err := a.channel.openPage(r, a.topic)
	if err != nil {
		return false, err
	}
	return m.Page.Key != open || change == sinceClosed || change == sinceResolved, nil
}
