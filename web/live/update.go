package live

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/sluice-console/sluice/internal/risk"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/store"
	"github.com/sluice-console/sluice/views"
)

const eventsPerUpdate = 500

// update tells a page what has changed. It is read once for all of a project, and then cut down
// to what each subscriber may see: see privacy.go.
// The console's scripts do not need every field, but other programs may read them.
type update struct {
	Seq     int64        `json:"seq"`
	Counts  queue.Counts `json:"counts"`
	Topics  []string     `json:"topics"` // the subjects and types of the events
	Reviews []reviewNews `json:"reviews"`
	Behind  bool         `json:"behind,omitempty"` // too much was missed to list

	audiences map[string]store.Audience // of the topics that are private
}

// reviewNews is what a page needs to announce a review, or to warn that it has changed.
type reviewNews struct {
	ID           string      `json:"id"`
	Title        string      `json:"title"`
	Revision     int         `json:"revision"`
	Pending      bool        `json:"pending"`
	Arrived      bool        `json:"arrived"`
	Irreversible bool        `json:"irreversible"`
	Label        string      `json:"label"`
	Tone         string      `json:"tone"`
	Line         string      `json:"line"`
	Lane         review.Lane `json:"lane,omitempty"`

	onlyFor string // the one person who is told that it has arrived, or empty for everybody
}

// hubActor is the actor for whom updates are read. It sees everything, and changes nothing.
func hubActor(project string) policy.Actor {
	return policy.Actor{Kind: policy.Person, Project: project, Roles: []policy.Role{policy.Auditor}}
}

// readUpdate describes the events that follow the event after. If there are none, the update's Seq is after.
func (h *Hub) readUpdate(ctx context.Context, project string, after int64) (update, error) {
	actor := hubActor(project)
	now := h.q.Store.Now()
	events, err := h.q.OutlinesAfter(ctx, actor, after, eventsPerUpdate)
	if err != nil {
		return update{}, err
	}
	if len(events) == 0 {
		return update{Seq: after}, nil
	}
	u := update{Seq: events[len(events)-1].Seq}
	var changed []string
	for _, e := range events {
		u.Topics = append(u.Topics, e.Type, e.Subject)
		if strings.HasPrefix(e.Type, "review.") && !slices.Contains(changed, e.Subject) {
			changed = append(changed, e.Subject)
		}
	}
	slices.Sort(u.Topics)
	u.Topics = slices.Compact(u.Topics)
	for _, id := range changed {
		current, err := h.q.Reviews.Find(ctx, actor, id)
		if err != nil {
			return u, err
		}
		var voters review.Voters
		if current.State == review.Pending && len(current.Votes) > 0 {
			voters, err = h.q.Reviews.Voters(ctx, actor)
			if err != nil {
				return u, err
			}
		}
		news := newsOf(current, voters, after, now)
		if err := h.keepForOwner(ctx, &news, current); err != nil {
			return u, err
		}
		u.Reviews = append(u.Reviews, news)
	}
	// This comes last, since a review may turn private while it is read.
	u.audiences, err = h.q.Audiences(ctx, actor, u.Topics)
	if err != nil {
		return u, err
	}
	u.Counts, err = h.q.Counts(ctx, actor)
	return u, err
}

func newsOf(r review.Review, voters review.Voters, after int64, now time.Time) reviewNews {
	badge := views.ReviewBadge(r)
	pending := r.State == review.Pending
	return reviewNews{
		ID:           r.ID,
		Title:        views.Visible(r.Title),
		Revision:     r.Revision,
		Pending:      pending,
		Arrived:      pending && r.MovedSeq > after,
		Irreversible: r.Irreversibility == risk.Irreversible,
		Label:        badge.Label,
		Tone:         string(badge.Tone),
		Lane:         r.Lane(),
		Line:         views.CountedReviewLine(r, voters, now),
	}
}

func (u update) encode() []byte {
	message, _ := json.Marshal(u) // plain data
	return message
}
