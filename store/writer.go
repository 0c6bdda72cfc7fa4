package store

import (
	"context"
	"sync"
	"sync/atomic"
	"time"
)

// Command is a change to one stream.
type Command struct {
	Stream string
	Actor  string
	// Token is the ID of the token that sent the command, if one did. Each has its own share of the writer.
	Token    string
	Priority Priority
	// Telemetry marks bulk work, such as alerts, that gives way to other commands and is refused first.
	Telemetry bool
	// Run reads state and appends events. It must do no other I/O, and must not call Do.
	// It runs a second time if the database rejects a row of its batch, so it should assign
	// its results to the caller's variables, and not add to them.
	Run func(*Tx) error
}

// Do runs a command and returns once its outcome is durable. If ctx ends while the command
// still waits for its turn, it never runs; once started, it is seen through.
func (s *Store) Do(ctx context.Context, command Command) error {
	changes := changesOf(ctx)
	job := &job{Command: command, done: make(chan error, 1), rehearsal: changes.isRehearsal(), seen: seenOf(ctx)}
	if err := s.submit(ctx, job); err != nil {
		return err
	}
	if job.changed {
		changes.record()
	}
	return nil
}

// submit queues a job and returns its answer.
func (s *Store) submit(ctx context.Context, job *job) error {
	if err := s.writer.enqueue(job); err != nil {
		return err
	}
	select {
	case err := <-job.done:
		return err
	case <-ctx.Done():
		if job.take() {
			job.Run = nil // The job stays in its queue for a while, and must not keep the request's data alive.
			return ctx.Err()
		}
		return <-job.done
	}
}

type job struct {
	Command
	taken atomic.Bool
	done  chan error
	// rehearsal makes the batch undo the job whatever it answers.
	rehearsal bool
	seen      *string
	// keepsBatchOpen makes the batch take the next job however long it has run.
	keepsBatchOpen bool
	// took is how long the job held the writer.
	took time.Duration

	// outcome is that of the latest run. firstRun is nil unless that is the second.
	outcome
	firstRun *outcome
}

// take settles whether the writer runs the job or its caller abandons it.
func (j *job) take() bool { return j.taken.CompareAndSwap(false, true) }

// writer queues commands in lanes: one for all of SQLite, one for each stream of PostgreSQL.
// A lane has a goroutine for as long as it has work.
type writer struct {
	store   *Store
	running sync.WaitGroup

	mu     sync.Mutex
	lanes  map[string]*lane
	closed bool
	// gathering is nil unless a test is forcing commands into one batch.
	gathering *gathering
}

type lane struct {
	name            string
	jobs, telemetry *fairQueue
	// forced jobs run before all others, in their order. See Store.Together.
	forced []*job
}

func newWriter(s *Store) *writer { return &writer{store: s, lanes: map[string]*lane{}} }

func (w *writer) enqueue(j *job) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.closed {
		return errClosed
	}
	if g := w.gathering; g != nil {
		g.jobs = append(g.jobs, j)
		signal(g.queued)
		return nil
	}
	return w.laneFor(j).queueFor(j).add(j)
}

// laneFor finds a job's lane, or starts it. The caller holds the mutex.
func (w *writer) laneFor(j *job) *lane {
	name := ""
	if w.store.db.writerPerLog {
		name = j.Stream
	}
	l := w.lanes[name]
	if l == nil {
		l = &lane{name: name, jobs: newFairQueue(commandLimits), telemetry: newFairQueue(telemetryLimits)}
		w.lanes[name] = l
		w.running.Go(func() { w.drain(l) })
	}
	return l
}

func (l *lane) queueFor(j *job) *fairQueue {
	if j.Telemetry {
		return l.telemetry
	}
	return l.jobs
}

// drain commits batches until the lane is empty. Telemetry may start every other one, so it is slowed but not starved.
func (w *writer) drain(l *lane) {
	telemetryFirst := false
	for {
		first := w.startBatch(l, telemetryFirst)
		if first == nil {
			return
		}
		telemetryFirst = !first.Telemetry
		ran := w.store.commitBatch(first, func(last *job) *job { return w.after(l, last) })
		w.charge(l, ran)
	}
}

// startBatch takes the first job of a batch. If there is none, it retires the lane and returns nil.
func (w *writer) startBatch(l *lane, telemetryFirst bool) *job {
	w.mu.Lock()
	defer w.mu.Unlock()
	first := l.take(ForPerson)
	if first == nil && telemetryFirst {
		first = l.telemetry.take(Ordinary)
	}
	if first == nil {
		first = l.takeAny()
	}
	if first == nil {
		delete(w.lanes, l.name)
	}
	return first
}

// after takes the job that follows last in its batch. No command waits for telemetry that runs after it.
func (w *writer) after(l *lane, last *job) *job {
	w.mu.Lock()
	defer w.mu.Unlock()
	if last.Telemetry {
		return l.takeAny()
	}
	return l.take(Ordinary)
}

// take returns the next command, telemetry apart, that is served at the priority atLeast. There may be none.
func (l *lane) take(atLeast Priority) *job {
	for len(l.forced) > 0 {
		j := l.forced[0]
		l.forced = l.forced[1:]
		if j.take() {
			return j
		}
	}
	return l.jobs.take(atLeast)
}

func (l *lane) takeAny() *job {
	if j := l.take(Ordinary); j != nil {
		return j
	}
	return l.telemetry.take(Ordinary)
}

// charge counts a batch's time against the callers whose jobs were in it.
func (w *writer) charge(l *lane, jobs []*job) {
	w.mu.Lock()
	defer w.mu.Unlock()
	now := time.Now()
	for _, j := range jobs {
		l.queueFor(j).charge(j, now)
	}
}

func (w *writer) close() {
	w.mu.Lock()
	w.closed = true
	w.mu.Unlock()
	w.running.Wait()
}
