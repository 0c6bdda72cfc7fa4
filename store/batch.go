package store

import (
	"context"
	"errors"
	"time"
)

const (
	// batchTime bounds how long a batch goes on taking commands, and so how long its first one waits.
	batchTime = 15 * time.Millisecond
	// batchBytes ends a batch of large commands sooner. Their rows are written and synced after the last has run,
	// which batchTime does not count, and which a person who arrives meanwhile must wait for.
	batchBytes = 512 << 10
	// After a batch of largeBatch commands or more, the writer pauses to let their callers send the next ones.
	// Otherwise the first caller to come back would get a write to disk all to itself.
	largeBatch           = 40
	pauseAfterLargeBatch = time.Millisecond
)

// batch is several commands in one transaction, sharing one write to disk.
type batch struct {
	store  *Store
	jobs   []*job
	heads  map[string]head
	events []decoded
}

// nextJob takes the job that follows last in its batch, or returns nil.
type nextJob func(last *job) *job

// commitBatch runs first and whatever else is waiting, then answers them all. Nobody hears
// anything before the commit, since even a refusal may rest on a neighbour's writes. It returns the jobs that it took.
func (s *Store) commitBatch(first *job, next nextJob) []*job {
	b := batch{store: s, jobs: []*job{first}, heads: map[string]head{}}
	err := b.commit(next)
	if _, rejected := errors.AsType[rejectedRowError](err); rejected && len(b.jobs) > 1 {
		s.rerunAlone(b.jobs)
		return b.jobs
	}
	for _, j := range b.jobs {
		if err != nil {
			j.done <- err
		} else {
			j.done <- j.answer
		}
	}
	if len(b.jobs) >= largeBatch {
		time.Sleep(pauseAfterLargeBatch)
	}
	return b.jobs
}

func (b *batch) commit(next nextJob) error {
	s := b.store
	// No caller's context reaches the SQL: one cancelled statement would roll back its neighbours.
	ctx := context.Background()
	if s.db.batchTimeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, s.db.batchTimeout)
		defer cancel()
	}
	if err := s.db.transact(ctx, func(w Writer) error { return b.fill(w, next) }); err != nil {
		return err
	}
	s.commits.add(b.heads)
	s.feed.publish(b.events)
	s.logClockEvents(b.events)
	signal(s.committed)
	return nil
}

func (b *batch) fill(w Writer, next nextJob) error {
	if statement := b.store.db.limitIdleTime; statement != "" {
		if err := w.Exec(statement); err != nil {
			return err
		}
	}
	if query := b.store.db.dataVersion; query != "" {
		if err := w.transaction().inheritMemo(query); err != nil {
			return err
		}
	}
	started := time.Now()
	j := b.jobs[0]
	for {
		jobStarted := time.Now()
		if err := b.run(w, j); err != nil {
			return err
		}
		j.took = time.Since(jobStarted)
		full := time.Since(started) > batchTime || w.transaction().totalBytes > batchBytes
		if full && !j.keepsBatchOpen {
			break
		}
		j = next(j)
		if j == nil {
			break
		}
		b.jobs = append(b.jobs, j)
	}
	return b.saveHeads(w)
}

// run runs a job and records its answer. An error that it returns fails the whole batch.
func (b *batch) run(w Writer, j *job) error {
	j.outcome = outcome{interrupted: true} // until it has run
	start, err := b.lockHead(w, j.Stream)
	if err != nil {
		return err
	}
	if b.store.checksContracts && w.transaction().checker == nil {
		if err := b.startChecking(w.transaction()); err != nil {
			return err
		}
	}
	w.transaction().useMemoFor(j.Stream)
	switch err := b.store.checkEndOnce(w, j.Stream); {
	case errors.Is(err, ErrDamaged):
		j.answer = err
		return nil
	case err != nil:
		return err
	}
	now := b.store.Now()
	if b.store.mustStepBack(start, now) {
		step := stepBack(j.Stream, start.at)
		if err := b.runAt(w, step, now); err != nil {
			return err
		}
		if !step.kept { // The command must not run at the earlier time until the step is recorded.
			j.answer = step.answer
			return nil
		}
	} else if now.Before(start.at) {
		now = start.at
	}
	return b.runAt(w, j, now)
}

func (b *batch) runAt(w Writer, j *job, now time.Time) error {
	tx := &Tx{Writer: w, schema: b.store.schema, stream: j.Stream, actor: j.Actor, now: now, head: b.heads[j.Stream]}
	return w.transaction().command(func() bool {
		tx.seen = j.seen
		keep, answer := tx.run(j.Run)
		keep = keep && !j.rehearsal
		interrupted := w.transaction().broken != nil
		latest := outcome{kept: keep, changed: tx.changed, answer: answer, appended: tx.appended, interrupted: interrupted}
		if j.firstRun != nil && !latest.repeats(*j.firstRun) {
			j.answer = errOutcomeChanged
			return false
		}
		j.outcome = latest
		if !keep {
			return false
		}
		b.heads[j.Stream] = tx.head
		b.events = append(b.events, tx.appended...)
		return true
	})
}

// startChecking turns the checks of contracts on for a transaction that has locked its first head.
func (b *batch) startChecking(tx *transaction) error {
	c := &checker{tx: tx, report: b.store.reportMisuse, othersWrote: func() bool { return false }}
	tx.checker = c
	if !b.store.db.writerPerLog {
		return nil
	}
	conn := tx.conn
	conn.trace = nil
	before, err := CountEvents(conn)
	if err != nil {
		return err
	}
	c.othersWrote = func() bool {
		now, err := CountEvents(conn)
		return err != nil || now != before
	}
	return nil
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
	const update = "UPDATE heads SET seq = ?, at = ?, hash = ? WHERE stream = ? AND seq < ?"
	for stream, h := range b.heads {
		if err := w.Exec(update, h.seq, h.at, []byte(h.hash), stream, h.seq); err != nil {
			return err
		}
	}
	if announce := b.store.db.announce; announce != "" {
		return w.Exec(announce)
	}
	return nil
}
