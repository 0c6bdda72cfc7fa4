package store

import "time"

// Priority says which waiting command the writer takes first.
type Priority int

// The priorities, lowest first.
const (
	// Ordinary is for agents' new work, and for background work.
	Ordinary Priority = iota
	// ForResult is for results and heartbeats, whose delay would turn a known outcome into an unknown one.
	ForResult
	// ForPerson is for what people do.
	ForPerson

	priorities = iota
)

const (
	// A caller that has had more than heavyUse of the writer's time lately is served as Ordinary, whatever it sends.
	// So a flood of heartbeats, or of calls with a personal token, cannot starve everybody else. Recorded use is
	// halved every useHalfLife, so this is about a third of the writer.
	heavyUse    = 600 * time.Millisecond
	useHalfLife = time.Second
)

// waitLimits bound the commands of one priority that may wait.
type waitLimits struct {
	// Past total, commands are refused, unless their caller has fewer than reserved waiting.
	// So the caller that fills the queue is the one that is refused.
	total, reserved int
}

var (
	commandLimits   = waitLimits{total: 8192, reserved: 64}
	telemetryLimits = waitLimits{total: 256, reserved: 4}
)

// fairQueue orders the commands that wait for the writer. The highest priority goes first. Within a priority, the
// caller that has had least of the writer's time goes first, so large commands earn no more than small ones.
// One caller's commands of one priority keep their order. It is not safe for concurrent use.
type fairQueue struct {
	limits   waitLimits
	callers  map[callerID]*caller
	waiting  [priorities]int
	halvedAt time.Time
}

type callerID struct{ stream, actor, token string }

// caller is one token, one person in the console, or one project's background work.
type caller struct {
	jobs [priorities][]*job
	// used is the writer's time that the caller has had lately.
	used time.Duration
}

func newFairQueue(limits waitLimits) *fairQueue {
	return &fairQueue{limits: limits, callers: map[callerID]*caller{}}
}

func (j *job) callerID() callerID { return callerID{j.Stream, j.Actor, j.Token} }

// callerOf finds a job's caller, or starts to count for it.
func (q *fairQueue) callerOf(j *job) *caller {
	c := q.callers[j.callerID()]
	if c == nil {
		c = &caller{}
		q.callers[j.callerID()] = c
	}
	return c
}

func (q *fairQueue) add(j *job) error {
	c := q.callerOf(j)
	if q.waiting[j.Priority] >= q.limits.total && len(c.jobs[j.Priority]) >= q.limits.reserved {
		return errOverloaded
	}
	c.jobs[j.Priority] = append(c.jobs[j.Priority], j)
	q.waiting[j.Priority]++
	return nil
}

// take returns the next job that its caller still waits for, or nil if none is served at the priority atLeast.
func (q *fairQueue) take(atLeast Priority) *job {
	for {
		c := q.nextCaller()
		if c == nil || c.servedAs() < atLeast {
			return nil
		}
		priority, _ := c.highestWaiting()
		j := c.jobs[priority][0]
		c.jobs[priority][0] = nil // This lets the job be collected.
		c.jobs[priority] = c.jobs[priority][1:]
		q.waiting[priority]--
		if j.take() {
			return j
		}
	}
}

func (q *fairQueue) nextCaller() *caller {
	var next *caller
	for _, c := range q.callers {
		if _, waits := c.highestWaiting(); waits && (next == nil || c.goesBefore(next)) {
			next = c
		}
	}
	return next
}

func (c *caller) highestWaiting() (priority Priority, waits bool) {
	for priority := ForPerson; priority >= Ordinary; priority-- {
		if len(c.jobs[priority]) > 0 {
			return priority, true
		}
	}
	return Ordinary, false
}

func (c *caller) servedAs() Priority {
	if c.used > heavyUse {
		return Ordinary
	}
	priority, _ := c.highestWaiting()
	return priority
}

func (c *caller) goesBefore(other *caller) bool {
	if c.servedAs() != other.servedAs() {
		return c.servedAs() > other.servedAs()
	}
	return c.used < other.used
}

// charge records the writer's time that a job took, and lets old use fade.
func (q *fairQueue) charge(j *job, now time.Time) {
	q.callerOf(j).used += j.took
	if now.Sub(q.halvedAt) < useHalfLife {
		return
	}
	q.halvedAt = now
	for id, c := range q.callers {
		c.used /= 2
		if _, waits := c.highestWaiting(); !waits && c.used < time.Millisecond {
			delete(q.callers, id)
		}
	}
}
