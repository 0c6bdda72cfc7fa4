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

// DoAsSystem is Do for background work, which runs in the name of SystemActor.
func (s *Store) DoAsSystem(ctx context.Context, stream string, run func(*Tx) error) error {
	return s.Do(ctx, Command{Stream: stream, Actor: SystemActor, Run: run})
}

// submit queues a job and returns its answer.
func (s *Store) submit(ctx context.Context, job *job) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	newLane, err := s.writer.enqueue(job)
	if err != nil {
		return err
	}
	if newLane != nil {
		s.writer.lead(newLane, job)
		return <-job.done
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
// A lane exists for as long as it has work. The caller who starts one runs its first batch, which spares a lone
// command two hand-overs between threads. Later batches get a goroutine.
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

// enqueue puts a job in its lane. If that starts the lane, it returns it, and the caller must lead it with the job.
func (w *writer) enqueue(j *job) (newLane *lane, err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.closed {
		return nil, errClosed
	}
	if g := w.gathering; g != nil {
		g.jobs = append(g.jobs, j)
		signal(g.queued)
		return nil, nil
	}
	l, isNew := w.laneFor(j)
	if !isNew {
		return nil, l.queueFor(j).add(j)
	}
	w.running.Add(1)
	return l, nil
}

// laneFor finds a job's lane, or makes it. The caller holds the mutex, and must see that a new lane is run.
func (w *writer) laneFor(j *job) (l *lane, isNew bool) {
	name := ""
	if w.store.db.writerPerLog {
		name = j.Stream
	}
	if l := w.lanes[name]; l != nil {
		return l, false
	}
	l = &lane{name: name, jobs: newFairQueue(commandLimits), telemetry: newFairQueue(telemetryLimits)}
	w.lanes[name] = l
	return l, true
}

func (l *lane) queueFor(j *job) *fairQueue {
	if j.Telemetry {
		return l.telemetry
	}
	return l.jobs
}

// lead commits the first batch of a new lane, and leaves any later ones to a goroutine.
func (w *writer) lead(l *lane, first *job) {
	defer w.running.Done()
	if next := w.commitFrom(l, first); next != nil {
		w.running.Go(func() { w.drain(l, next) })
	}
}

// drain commits batches until the lane is empty.
func (w *writer) drain(l *lane, first *job) {
	for first != nil {
		first = w.commitFrom(l, first)
	}
}

// commitFrom commits the batch that starts with first, and returns the job that starts the next, if there is one.
// Telemetry may start every other batch, so it is slowed but not starved.
func (w *writer) commitFrom(l *lane, first *job) *job {
	ran := w.store.commitBatch(first, func(last *job) *job { return w.after(l, last) })
	w.charge(l, ran)
	return w.startBatch(l, !first.Telemetry)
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
