package store

import (
	"context"
	"time"
)

const (
	// batchTime bounds how long a batch goes on taking commands, and so how long its first one waits.
	batchTime = 15 * time.Millisecond
	// After answering a crowd the writer rests a moment, or the first caller to come back would get a write to disk all to itself.
	crowd       = 40
	regroupTime = time.Millisecond
)

// batch is several commands in one transaction, sharing one write to disk.
type batch struct {
	store   *Store
	jobs    []*job
	answers []error
	heads   map[string]head
	events  []Event
	stream  string // of the last command
}

// commitBatch runs first and whatever else is waiting, then answers them all. Nobody hears
// anything before the commit, since even a refusal may rest on a neighbour's writes.
func (s *Store) commitBatch(first *job, next func(last *job) *job) {
	// No caller's context reaches the SQL: one cancelled statement would roll back its neighbours.
	ctx := context.Background()
	if s.db.batchTimeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, s.db.batchTimeout)
		defer cancel()
	}
	b := batch{store: s, jobs: []*job{first}, heads: map[string]head{}}
	err := s.db.transact(ctx, func(w Writer) error { return b.fill(w, next) })
	if err == nil {
		s.feed.publish(b.events)
		signal(s.committed)
	}
	for i, j := range b.jobs {
		if err != nil {
			j.done <- err
		} else {
			j.done <- b.answers[i]
		}
	}
	if len(b.jobs) >= crowd {
		time.Sleep(regroupTime)
	}
}

func (b *batch) fill(w Writer, next func(last *job) *job) error {
	if bound := b.store.db.boundIdle; bound != "" {
		if err := w.Exec(bound); err != nil {
			return err
		}
	}
	started := time.Now()
	for j := b.jobs[0]; ; b.jobs = append(b.jobs, j) {
		if err := b.run(w, j); err != nil {
			return err
		}
		if time.Since(started) > batchTime {
			break
		}
		if j = next(j); j == nil {
			break
		}
	}
	return b.saveHeads(w)
}

// run records the job's answer. An error that it returns fails the whole batch.
func (b *batch) run(w Writer, j *job) error {
	start, err := b.lockHead(w, j.Stream)
	if err != nil {
		return err
	}
	if j.Stream != b.stream {
		clear(memoOf(w))
		b.stream = j.Stream
	}
	tx := &Tx{Writer: w, schema: b.store.schema, stream: j.Stream, actor: j.Actor, now: b.store.Now(), head: start}
	if tx.now.Before(start.at) {
		tx.now = start.at
	}
	return w.transaction().command(func() bool {
		keep, answer := tx.run(j.Run)
		if b.answers = append(b.answers, answer); !keep {
			return false
		}
		b.heads[j.Stream] = tx.head
		for _, a := range tx.appended {
			b.events = append(b.events, a.event)
		}
		return true
	})
}

func (b *batch) lockHead(w Writer, stream string) (head, error) {
	if known, ok := b.heads[stream]; ok {
		return known, nil
	}
	locked, found, err := One(w, scanHead, selectHead+b.store.db.lockHead, stream)
	if err != nil {
		return head{}, err
	}
	if !found {
		if err := w.Exec("INSERT INTO heads VALUES (?, 0, 0, ?) ON CONFLICT DO NOTHING", stream, []byte{}); err != nil {
			return head{}, err
		}
		return b.lockHead(w, stream)
	}
	b.heads[stream] = locked
	return locked, nil
}

func (b *batch) saveHeads(w Writer) error {
	if len(b.events) == 0 {
		return nil
	}
	for stream, h := range b.heads {
		err := w.Exec("UPDATE heads SET seq = ?, at = ?, hash = ? WHERE stream = ? AND seq < ?", h.seq, h.at, []byte(h.hash), stream, h.seq)
		if err != nil {
			return err
		}
	}
	if announce := b.store.db.announce; announce != "" {
		return w.Exec(announce)
	}
	return nil
}
