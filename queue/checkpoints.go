package queue

import (
	"context"
	"errors"
	"time"

	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/policy/account"
	"github.com/sluice-console/sluice/queue/checkpoint"
	"github.com/sluice-console/sluice/store"
)

// Checkpoint signs where the actor's project's log ends now, and then where the accounts log does. It records nothing.
func (q *Queue) Checkpoint(ctx context.Context, actor policy.Actor, key checkpoint.Key) (string, error) {
	signed, err := policy.Query(ctx, q.Guard, actor, policy.Administer, func(r store.Reader) (checkpoint.Signed, error) {
		return signEnds(r, actor.Project, key, q.Store.Now())
	})
	if err != nil {
		return "", err
	}
	if signed.Text == "" {
		return "", problem.New(problem.Conflict, "log_empty", "nothing has happened yet, so there is nothing to sign")
	}
	return signed.Text, nil
}

// signEnds signs a project's log and the accounts log. It leaves out one that has no event.
func signEnds(r store.Reader, project string, key checkpoint.Key, now time.Time) (checkpoint.Signed, error) {
	var signed checkpoint.Signed
	for _, stream := range []string{project, account.Stream} {
		length, err := store.LastSeq(r, stream)
		if err != nil {
			return signed, err
		}
		if length == 0 {
			continue
		}
		hash, err := store.HashAt(r, stream, length)
		if err != nil {
			return signed, err
		}
		if len(hash) == 0 {
			return signed, errors.New("the log of " + stream + " has lost its end; run sluice verify")
		}
		text, err := key.Sign(checkpoint.Checkpoint{Project: stream, Length: length, Hash: hash, Time: now})
		if err != nil {
			return signed, err
		}
		signed.Text += text
		if stream == project {
			signed.Length = length
		}
	}
	return signed, nil
}

// ScheduleCheckpoints makes the sweeps record a checkpoint in each project this often, which its channels are then
// sent. One is made even if nothing has happened, so that a receiver can tell when they stop. Call it before Run.
func (q *Queue) ScheduleCheckpoints(key checkpoint.Key, every time.Duration) {
	schedule := checkpointSchedule{store: q.Store, key: key, every: every}
	q.sweeps = append([]sweep{schedule.sweep}, q.sweeps...) // It comes first, so that the same round routes its event.
}

type checkpointSchedule struct {
	store *store.Store
	key   checkpoint.Key
	every time.Duration
}

// sweep signs outside its command, so that it signs only what is committed.
func (s checkpointSchedule) sweep(ctx context.Context, project string) error {
	r := s.store.Read(ctx)
	due, err := s.isDue(r, project, s.store.Now())
	if err != nil {
		return err
	}
	if !due {
		return nil
	}
	signed, err := signEnds(r, project, s.key, s.store.Now())
	if err != nil {
		return err
	}
	if signed.Length == 0 {
		return nil
	}
	record := func(tx *store.Tx) error {
		due, err := s.isDue(tx, project, tx.Now())
		if err != nil {
			return err
		}
		if !due { // Another process was quicker.
			return nil
		}
		return tx.Append(checkpoint.Subject, signed)
	}
	return s.store.DoAsSystem(ctx, project, record)
}

// isDue also holds if the last checkpoint was made under a fast clock, which would otherwise put off the next.
func (s checkpointSchedule) isDue(r store.Reader, project string, now time.Time) (bool, error) {
	last, err := lastSigned(r, project)
	if err != nil {
		return false, err
	}
	return !now.Before(last.Add(s.every)) || last.After(now.Add(store.ClockTolerance)), nil
}

// LastCheckpoint reads when the server last signed the actor's project's log. It is zero if it never has.
func (q *Queue) LastCheckpoint(ctx context.Context, actor policy.Actor) (time.Time, error) {
	return policy.Query(ctx, q.Guard, actor, policy.View, func(r store.Reader) (time.Time, error) {
		return lastSigned(r, actor.Project)
	})
}

func lastSigned(r store.Reader, project string) (time.Time, error) {
	const query = "SELECT at FROM events WHERE stream = ? AND subject = ? AND type = ? ORDER BY seq DESC LIMIT 1"
	return store.Value[time.Time](r, query, project, checkpoint.Subject, checkpoint.Signed{}.EventType())
}

// MatchCheckpoints fails unless each checkpoint's log still has the event that was signed.
// That vouches for the events before it only if the chain holds, so call Store.Verify as well.
func (q *Queue) MatchCheckpoints(ctx context.Context, checkpoints []checkpoint.Checkpoint) error {
	r := q.Store.Read(ctx)
	for _, c := range checkpoints {
		length, err := store.LastSeq(r, c.Project)
		if err != nil {
			return err
		}
		if err := c.CheckLength(length); err != nil {
			return err
		}
		hash, err := store.HashAt(r, c.Project, c.Length)
		if err != nil {
			return err
		}
		if err := c.CheckHash(hash); err != nil {
			return err
		}
	}
	return nil
}
