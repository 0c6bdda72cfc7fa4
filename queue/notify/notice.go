package notify

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/internal/risk"
	"github.com/sluice-console/sluice/internal/words"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/budget"
	"github.com/sluice-console/sluice/queue/checkpoint"
	"github.com/sluice-console/sluice/queue/incident"
	"github.com/sluice-console/sluice/queue/notify/outbound"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/store"
)

// effect says what an event changes about whether its review or incident needs a person.
type effect int

const (
	informs effect = iota // nothing changes
	calls                 // a person is needed
	reminds               // a person is still needed
	answers               // a person has taken it on
	closes                // nobody is needed any more
)

// effects holds the events whose effect is other than informs.
var effects = map[string]effect{
	"review.opened":         calls,
	"review.reopened":       calls,
	"review.overdue":        calls,
	"review.escalated":      calls,
	"review.routed":         calls, // This holds only for a move: see aboutMove.
	"budget.exhausted":      calls,
	"incident.raised":       calls,
	"incident.acknowledged": answers,
	"review.decided":        closes,
	"review.expired":        closes,
	"review.cancelled":      closes,
	"review.superseded":     closes,
	"review.stale":          closes,
	"incident.resolved":     closes,
	"incident.merged":       closes,
}

// notice is an event, with all that routing needs to know of it.
type notice struct {
	policy.Occurrence
	message  outbound.Message
	seq      int64
	at       time.Time
	topic    string // the review or incident that it concerns, or else its subject
	effect   effect
	obsolete bool // it asks for a person for a review that has since left the queue
	movement movement
	held     bool // its incident is flapping, so people hear of it later or never

	team         string // the team whose hours it waits for
	irreversible bool   // it is about an action that cannot be undone

	review review.Review // the review that it concerns, if any, as it is now
}

func (n notice) isCall() bool { return n.effect == calls || n.effect == reminds }

// urgency sorts a digest: lower comes first.
func (n notice) urgency() int {
	switch {
	case !n.isCall():
		return 4
	case n.Kind == "": // It has no kind of review, so it is an incident.
		return 0
	default:
		return 1 + n.Irreversibility.Rank()
	}
}

// noticeOf puts any event into words. An event that this version does not know is described by its type.
func noticeOf(r store.Reader, schema *store.Schema, e store.Event, currency string) (notice, error) {
	n := notice{
		Occurrence: policy.Occurrence{Type: e.Type},
		seq:        e.Seq,
		at:         e.Time,
		topic:      e.Subject,
		effect:     effects[e.Type],
	}
	title := words.Clip(policy.NameOf(e.Actor)+" "+schema.Describe(e), maxText)
	n.message.Item = outbound.Item{Type: e.Type, Headline: headlineOf(e.Type), Title: title, Path: "/audit"}
	var err error
	switch {
	case strings.HasPrefix(e.Type, "incident."):
		err = n.aboutIncident(r, e)
	case strings.HasPrefix(e.Type, "review."):
		err = n.aboutReview(r, e, currency)
	case e.Type == budget.Exhausted{}.EventType():
		var exhausted budget.Exhausted
		if err := json.Unmarshal(e.Data, &exhausted); err != nil {
			return n, err
		}
		n.topic = exhausted.ReviewID
		err = n.aboutReview(r, e, currency)
	case e.Type == budget.Low{}.EventType():
		err = n.aboutLowBudget(e, currency)
	case e.Type == checkpoint.Signed{}.EventType():
		err = n.aboutCheckpoint(e)
	}
	if problem.Is(err, problem.NotFound) {
		return n, nil // The plain wording will do. One event whose subject is missing must not stop all that follow.
	}
	return n, err
}

func (n *notice) aboutReview(r store.Reader, e store.Event, currency string) error {
	asked, err := review.Find(r, e.Stream, n.topic)
	if err != nil {
		return err
	}
	n.Kind = string(asked.Kind)
	n.review = asked
	n.Irreversibility = asked.Irreversibility
	if err := n.aboutMove(e, asked); err != nil {
		return err
	}
	n.obsolete = n.isCall() && (asked.State != review.Pending || asked.MovedSeq > e.Seq)
	m := &n.message
	m.Facts = []string{m.Title}
	m.Title = asked.Title
	m.Path = review.Path(asked.ID)
	switch {
	case n.isEscalation(): // Its first fact says why it escalated.
		m.Facts = append(m.Facts, reviewFacts(asked, currency)...)
	case n.isCall():
		m.Headline = reviewHeadline(e.Type, asked)
		m.Facts = reviewFacts(asked, currency)
	}
	if asked.Irreversibility == risk.Irreversible {
		m.Severity = string(incident.Critical)
	}
	return n.aboutTeams(e, asked)
}

func (n *notice) aboutLowBudget(e store.Event, currency string) error {
	var low budget.Low
	if err := json.Unmarshal(e.Data, &low); err != nil {
		return err
	}
	m := &n.message
	m.Title = fmt.Sprintf("%s has spent %s of %s",
		words.Capitalized(low.Scope.String()), low.Balance.Spent.Format(currency), low.Balance.Authorized.Format(currency))
	m.Path = budget.Path(low.Scope.Budget)
	m.Facts = []string{low.Balance.Available().Format(currency) + " available"}
	if !low.RunsOutAt.IsZero() {
		date := low.RunsOutAt.UTC().Format("2 Jan 2006")
		m.Facts = append(m.Facts, fmt.Sprintf("at %s a day it runs out on %s", low.PerDay.Format(currency), date))
	}
	return nil
}

func (n *notice) aboutCheckpoint(e store.Event) error {
	var signed checkpoint.Signed
	if err := json.Unmarshal(e.Data, &signed); err != nil {
		return err
	}
	m := &n.message
	m.Title = fmt.Sprintf("The log of %s, up to event %d", e.Stream, signed.Length)
	m.Facts = []string{"Keep this message. It can show later that the log was not rewritten."}
	m.Verbatim = signed.Text
	return nil
}

func (n *notice) aboutIncident(r store.Reader, e store.Event) error {
	// Most of an incident's events carry its headline as it was then, in the same fields as Raised.
	var then incident.Raised
	if json.Unmarshal(e.Data, &then) != nil || then.Severity == "" || then.Title == "" {
		current, err := incident.Find(r, e.Stream, e.Subject)
		if err != nil {
			return err
		}
		then.Headline = current.Headline
	}
	n.Severity = string(then.Severity)
	n.movement = movementOf(e, then.Why)
	m := &n.message
	m.Facts = []string{m.Title}
	m.Title = cmp.Or(then.Title, m.Title)
	m.Path = incident.Path(e.Subject)
	m.Severity = n.Severity
	if n.isCall() {
		m.Headline = incidentHeadline(then)
		m.Facts = []string{"On " + then.Phrase()}
	}
	if n.isCall() && then.Why == incident.Unacknowledged {
		n.effect = reminds
	}
	return nil
}
