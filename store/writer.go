package store

import (
	"context"
	"sync"
	"sync/atomic"
)

// Past these many waiting commands, more are refused. Telemetry is shed first.
const (
	maxWaiting          = 8192
	maxWaitingTelemetry = 256
)

// Command is a change to one stream.
type Command struct {
	Stream string
	Actor  string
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
	job := &job{Command: command, done: make(chan error, 1)}
	if err := s.writer.enqueue(job); err != nil {
		return err
	}
	select {
	case err := <-job.done:
		return err
	case <-ctx.Done():
		if job.take() {
			return ctx.Err()
		}
		return <-job.done
	}
}

type job struct {
	Command
	taken atomic.Bool
	done  chan error
	// keepsBatchOpen makes the batch take the next job however long it has run.
	keepsBatchOpen bool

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
	jobs, telemetry []*job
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
	return w.laneFor(j).add(j)
}

// laneFor finds a job's lane, or starts it. The caller holds the mutex.
func (w *writer) laneFor(j *job) *lane {
	name := ""
	if w.store.db.writerPerLog {
		name = j.Stream
	}
	l := w.lanes[name]
	if l == nil {
		l = &lane{name: name}
		w.lanes[name] = l
		w.running.Go(func() { w.drain(l) })
	}
	return l
}

func (l *lane) add(j *job) error {
	switch {
	case !j.Telemetry && len(l.jobs) < maxWaiting:
		l.jobs = append(l.jobs, j)
	case j.Telemetry && len(l.telemetry) < maxWaitingTelemetry:
		l.telemetry = append(l.telemetry, j)
	default:
		return errOverloaded
	}
	return nil
}

// drain starts every other batch with telemetry, if any waits, so that it is slowed but never starved.
func (w *writer) drain(l *lane) {
	telemetryFirst := false
	for !w.retireIfIdle(l) {
		var first *job
		if telemetryFirst {
			first = w.next(&l.telemetry)
		}
		if first == nil {
			first = w.next(&l.jobs, &l.telemetry)
		}
		if first != nil {
			telemetryFirst = !first.Telemetry
			w.store.commitBatch(first, func(last *job) *job { return w.after(l, last) })
		}
	}
}

// after takes the job that follows last in its batch. No command waits for telemetry that runs after it.
func (w *writer) after(l *lane, last *job) *job {
	if last.Telemetry {
		return w.next(&l.jobs, &l.telemetry)
	}
	return w.next(&l.jobs)
}

func (w *writer) retireIfIdle(l *lane) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	idle := len(l.jobs)+len(l.telemetry) == 0
	if idle {
		delete(w.lanes, l.name)
	}
	return idle
}

// next takes the first job that its caller still waits for, or returns nil.
func (w *writer) next(queues ...*[]*job) *job {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, waiting := range queues {
		for len(*waiting) > 0 {
			j := (*waiting)[0]
			(*waiting)[0] = nil // so that the job can be collected
			*waiting = (*waiting)[1:]
			if j.take() {
				return j
			}
		}
	}
	return nil
}

func (w *writer) close() {
	w.mu.Lock()
	w.closed = true
	w.mu.Unlock()
	w.running.Wait()
}
