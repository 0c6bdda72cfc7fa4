package notify

import (
	"context"
	"fmt"
	"strings"

	"github.com/sluice-console/sluice/queue/incident"
	"github.com/sluice-console/sluice/queue/notify/outbound"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/store"
)

// unwanted is the outcome of an attempt that was not worth making.
const unwanted outbound.Outcome = -1

// send makes the attempt. If Sluice cannot read what it is to send, the delivery is tried again later.
func (s *Service) send(ctx context.Context, a attempt) outbound.Result {
	r := s.store.Read(ctx)
	over, err := a.callIsOver(r)
	if err != nil {
		return s.unreadable(a, err)
	}
	if over {
		return outbound.Result{Outcome: unwanted, Detail: "it had been dealt with by then"}
	}
	message, wanted, err := s.withoutPrivate(r, a)
	if err != nil {
		return s.unreadable(a, err)
	}
	if !wanted {
		return outbound.Result{Outcome: unwanted, Detail: nowPrivate}
	}
	a.Message = message
	letter, err := s.letter(r, a)
	if err != nil {
		return s.unreadable(a, err)
	}
	return s.sender.Send(ctx, a.to, letter)
}

func (s *Service) unreadable(a attempt, err error) outbound.Result {
	s.store.Logger().Warn("could not write a notification", "project", a.channel.Project, "delivery", a.ID, "error", err)
	return outbound.Result{Outcome: outbound.TryAgain, Detail: "Sluice could not read what it was to send"}
}

// letter prepares a delivery's message for sending. For a webhook it adds the event, or the items of a digest.
func (s *Service) letter(r store.Reader, a attempt) (outbound.Letter, error) {
	message, err := a.upToDate(r)
	if err != nil {
		return outbound.Letter{}, err
	}
	l := outbound.Letter{
		Message: message,
		ID:      a.ID,
		Project: a.channel.Project,
		BaseURL: s.baseURL,
		At:      a.QueuedAt,
		Reached: a.Reached,
	}
	switch {
	case a.to.Kind != outbound.Webhook:
		return l, nil
	case a.seq == 0:
		l.Event.Data = listOf(l)
		return l, nil
	}
	e, err := eventAt(r, l.Project, a.seq)
	if err != nil {
		return l, err
	}
	l.At = e.Time
	l.Event = outbound.Event{Seq: e.Seq, Actor: e.Actor, Subject: e.Subject, Data: e.Data}
	if strings.HasPrefix(e.Type, "review.") {
		// The review is read again for each attempt. So no copy of it outlives an erasure,
		// and a late retry never shows a cancelled approval as good.
		detail, err := review.ReadDetail(r, l.Project, e.Subject)
		if err != nil {
			return l, err
		}
		l.Event.Data = detail.Document(s.baseURL, s.store.Now())
	}
	if l.Path == incident.Path(e.Subject) {
		current, err := incident.Find(r, l.Project, e.Subject)
		if err != nil {
			return l, err
		}
		l.Event.IncidentState = string(current.State)
	}
	return l, nil
}

func eventAt(r store.Reader, project string, seq int64) (store.Event, error) {
	events, err := store.EventsAfter(r, project, seq-1, 1)
	if err != nil {
		return store.Event{}, err
	}
	if len(events) == 0 {
		return store.Event{}, fmt.Errorf("there is no event %d", seq)
	}
	return events[0], nil
}

// itemList is a digest as a webhook carries it.
type itemList struct {
	Count int          `json:"count"`
	Items []listedItem `json:"items"`
}

type listedItem struct {
	Type  string `json:"type"`
	Title string `json:"title"`
	URL   string `json:"url"`
}

func listOf(l outbound.Letter) itemList {
	list := itemList{Count: len(l.Items) + l.More, Items: make([]listedItem, len(l.Items))}
	for i, item := range l.Items {
		list.Items[i] = listedItem{Type: item.Type, Title: item.Title, URL: l.Link(item.Path)}
	}
	return list
}
