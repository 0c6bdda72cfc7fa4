package queue

import (
	"context"
	"slices"
	"time"

	"github.com/sluice-console/sluice/internal/check"
	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/policy/account"
	"github.com/sluice-console/sluice/queue/gate"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/store"
)

// Entry is an event, put into words.
type Entry struct {
	store.Event
	Description string
	// Payload lets a page use words of its own. It is nil if the event is hidden, large or of an unknown type.
	Payload store.Payload `json:"-"`
}

// FollowLog returns the project's events after seq, waiting for the first if there is none yet.
func (q *Queue) FollowLog(
	ctx context.Context, actor policy.Actor, seq int64, limit int, wait time.Duration,
) (events []store.Event, err error) {
	wait = min(wait, review.MaxWait)
	err = q.Guard.AwaitAfter(ctx, actor, policy.Read, seq, wait, func(r store.Reader) (bool, error) {
		events, err = store.EventsAfter(r, actor.Project, seq, limit)
		return len(events) > 0, err
	})
	return events, err
}

// History is the latest events about a subject, oldest first.
type History struct {
	Subject string
	Entries []Entry
	Before  int64 // If there are earlier events, this is the Before of a search for them. Otherwise it is 0.
}

// History reads as much of a subject's history as fits on a page.
func (q *Queue) History(ctx context.Context, actor policy.Actor, subject string) (History, error) {
	entries, before, err := q.SearchLog(ctx, actor, store.Search{Subject: subject, Limit: store.MaxLimit})
	if err != nil {
		return History{}, err
	}
	slices.Reverse(entries)
	return History{Subject: subject, Entries: entries, Before: before}, nil
}

// SearchLog is store.SearchLog on the actor's project.
func (q *Queue) SearchLog(
	ctx context.Context, actor policy.Actor, search store.Search,
) (entries []Entry, next int64, err error) {
	err = q.Guard.Read(ctx, actor, policy.View, func(r store.Reader) (err error) {
		var events []store.Event
		events, next, err = store.SearchLog(r, actor.Project, search)
		entries = q.describe(events)
		q.addPayloads(entries)
		return err
	})
	return entries, next, err
}

// checkDays refuses a search that ends before it starts. Its empty result would read as "nothing happened".
func checkDays(search store.Search) error {
	if !search.Until.IsZero() && !search.Until.After(search.From) {
		return problem.Field("to", "is before the start")
	}
	return nil
}

// SearchLogByKey is SearchLog for a subject that somebody typed, which may be the key of a review or of an action.
func (q *Queue) SearchLogByKey(
	ctx context.Context, actor policy.Actor, search store.Search,
) (entries []Entry, next int64, err error) {
	search, err = policy.Query(ctx, q.Guard, actor, policy.View, func(r store.Reader) (store.Search, error) {
		if err := checkDays(search); err != nil {
			return search, err
		}
		return withKeys(r, actor.Project, search)
	})
	if err != nil {
		return nil, 0, err
	}
	return q.SearchLog(ctx, actor, search)
}

// withKeys widens a search to the reviews and the action whose key is its subject.
func withKeys(r store.Reader, project string, search store.Search) (store.Search, error) {
	if search.Subject == "" {
		return search, nil
	}
	if err := check.Text("subject", search.Subject, check.MaxNote); err != nil {
		return search, err
	}
	for _, kind := range review.KindNames {
		asked, found, err := review.FindByKey(r, project, kind, search.Subject)
		if err != nil {
			return search, err
		}
		if found {
			search.OtherSubjects = append(search.OtherSubjects, asked.ID)
		}
	}
	action, found, err := gate.FindByKey(r, project, search.Subject)
	if found {
		search.OtherSubjects = append(search.OtherSubjects, action.ActionID)
	}
	return search, err
}

// SearchAccountLog is SearchLog on the accounts stream, cut down to the actor's project and its people.
func (q *Queue) SearchAccountLog(
	ctx context.Context, actor policy.Actor, search store.Search,
) (entries []Entry, next int64, err error) {
	err = q.Guard.Read(ctx, actor, policy.Audit, func(r store.Reader) error {
		if err := checkDays(search); err != nil {
			return err
		}
		ours, err := aboutProject(r, actor.Project)
		if err != nil {
			return err
		}
		var events []store.Event
		events, next, err = store.SearchLog(r, account.Stream, search)
		entries = q.describe(slices.DeleteFunc(events, func(e store.Event) bool { return !ours(e) }))
		return err
	})
	return entries, next, err
}

// addPayloads decodes each event that can be read. The others keep only their descriptions.
func (q *Queue) addPayloads(entries []Entry) {
	for i, entry := range entries {
		if entry.Data == nil || entry.IsStub() {
			continue
		}
		if payload, err := q.Store.Schema().Decode(entry.Event); err == nil {
			entries[i].Payload = payload
		}
	}
}

func (q *Queue) describe(events []store.Event) []Entry {
	entries := make([]Entry, len(events))
	for i, e := range events {
		entries[i] = Entry{Event: e, Description: "recorded a large event"} // Search.MaxData has left its data out.
		if e.Data != nil {
			entries[i].Description = q.Store.Schema().Describe(e)
		}
	}
	return entries
}
