package queue

import (
	"context"

	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/store"
)

// Counts reads how much waits in each part of the console.
func (q *Queue) Counts(ctx context.Context, actor policy.Actor) (Counts, error) {
	return policy.Query(ctx, q.Guard, actor, policy.Read, func(r store.Reader) (Counts, error) {
		return ReadCounts(r, actor.Project)
	})
}

// LastSeq returns the sequence number of the last event in the actor's project, or 0 if it has none.
func (q *Queue) LastSeq(ctx context.Context, actor policy.Actor) (int64, error) {
	return policy.Query(ctx, q.Guard, actor, policy.Read, func(r store.Reader) (int64, error) {
		return store.LastSeq(r, actor.Project)
	})
}

// OutlinesAfter is EventsAfter with only each event's Seq, Type and Subject.
func (q *Queue) OutlinesAfter(ctx context.Context, actor policy.Actor, seq int64, limit int) ([]store.Event, error) {
	return policy.Query(ctx, q.Guard, actor, policy.Read, func(r store.Reader) ([]store.Event, error) {
		return store.OutlinesAfter(r, actor.Project, seq, limit)
	})
}

// Audiences says who may see each of some subjects of the actor's project. The public ones are left out.
func (q *Queue) Audiences(
	ctx context.Context, actor policy.Actor, subjects []string,
) (map[string]store.Audience, error) {
	return policy.Query(ctx, q.Guard, actor, policy.Audit, func(r store.Reader) (map[string]store.Audience, error) {
		return store.AudiencesOf(r, actor.Project, subjects)
	})
}

// EventsAfter reads up to limit of the project's events that follow seq. Unlike FollowLog, it never waits.
func (q *Queue) EventsAfter(ctx context.Context, actor policy.Actor, seq int64, limit int) ([]store.Event, error) {
	return policy.Query(ctx, q.Guard, actor, policy.Read, func(r store.Reader) ([]store.Event, error) {
		return store.EventsAfter(r, actor.Project, seq, limit)
	})
}
