package notify

import (
	"cmp"
	"encoding/json"
	"strings"
	"time"

	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/internal/risk"
	"github.com/sluice-console/sluice/internal/words"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/budget"
	"github.com/sluice-console/sluice/queue/incident"
	"github.com/sluice-console/sluice/queue/notify/outbound"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/store"
)

// effect is what an event means for the people whom its topic may need.
type effect int

const (
	informs effect = iota
	calls          // somebody is needed
	reminds        // still is
	answers        // somebody has come
	closes         // nobody is needed any more
)

var effects = map[string]effect{
	"review.opened": calls, "review.reopened": calls, "review.overdue": calls, "budget.exhausted": calls, "incident.raised": calls,
	"incident.acknowledged": answers,
	"review.decided":        closes, "review.expired": closes, "review.cancelled": closes, "review.stale": closes,
	"incident.resolved": closes, "incident.merged": closes,
}

// notice is an event, with all that routing needs to know of it.
type notice struct {
	policy.Occurrence
	message outbound.Message
	seq     int64
	at      time.Time
	topic   string // the review or incident that it concerns, or else its subject
	effect  effect
	moot    bool // it calls to a review that has already left the queue
}

func (n notice) isCall() bool { return n.effect == calls || n.effect == reminds }

// urgency sorts a digest: lower comes first.
func (n notice) urgency() int {
	switch {
	case !n.isCall():
		return 4
	case n.Kind == "":
		return 0
	default:
		return 1 + n.Irreversibility.Rank()
	}
}

// noticeOf puts any event into words. One that this version does not know is told by its type.
func noticeOf(r store.Reader, schema *store.Schema, e store.Event, currency string) (notice, error) {
	n := notice{Occurrence: policy.Occurrence{Type: e.Type}, seq: e.Seq, at: e.Time, topic: e.Subject, effect: effects[e.Type]}
	deed := policy.NameOf(e.Actor) + " " + schema.Describe(e)
	n.message.Item = outbound.Item{Type: e.Type, Headline: headlineOf(e.Type), Title: words.Clip(deed, maxText), Path: "/audit"}
	var err error
	switch {
	case strings.HasPrefix(e.Type, "incident."):
		err = n.aboutIncident(r, e)
	case strings.HasPrefix(e.Type, "review."):
		err = n.aboutReview(r, e, currency)
	case e.Type == budget.Exhausted{}.EventType():
		var exhausted budget.Exhausted
		if err = json.Unmarshal(e.Data, &exhausted); err == nil {
			n.topic = exhausted.ReviewID
			err = n.aboutReview(r, e, currency)
		}
	}
	if problem.Is(err, problem.NotFound) {
		return n, nil // one odd event must not stop all that follow
	}
	return n, err
}

func (n *notice) aboutReview(r store.Reader, e store.Event, currency string) error {
	asked, err := review.Find(r, e.Stream, n.topic)
	if err != nil {
		return err
	}
	n.Kind, n.Irreversibility = string(asked.Kind), asked.Irreversibility
	n.moot = n.isCall() && (asked.State != review.Pending || asked.MovedSeq > e.Seq)
	m := &n.message
	m.Facts = []string{m.Title}
	m.Title, m.Path = asked.Title, review.Path(asked.ID)
	if n.isCall() {
		m.Headline, m.Facts = reviewHeadline(e.Type, asked), reviewFacts(asked, currency)
	}
	if asked.Irreversibility == risk.Irreversible {
		m.Severity = string(incident.Critical)
	}
	return nil
}

func (n *notice) aboutIncident(r store.Reader, e store.Event) error {
	var then incident.Raised // most of an incident's events carry its headline
	if json.Unmarshal(e.Data, &then) != nil || then.Severity == "" || then.Title == "" {
		current, err := incident.Find(r, e.Stream, e.Subject)
		if err != nil {
			return err
		}
		then.Headline = current.Headline
	}
	n.Severity = string(then.Severity)
	m := &n.message
	m.Facts = []string{m.Title}
	m.Title, m.Path, m.Severity = cmp.Or(then.Title, m.Title), incident.Path(e.Subject), n.Severity
	if n.isCall() {
		m.Headline, m.Facts = incidentHeadline(then), []string{"On " + then.Phrase()}
	}
	if n.isCall() && then.Why == incident.Unacknowledged {
		n.effect = reminds
	}
	return nil
}
