package tcpfault

import (
	"errors"
	"net"
	"sync"
	"syscall"
	"time"

	"github.com/sluice-console/sluice/queue/report/plan"
)

// noticeable is the shortest wait that is put down to a fault, and not to an ordinary delay.
const noticeable = 50 * time.Millisecond

// Witness looks for one fault's symptom in a relay's traffic. A nil Witness sees nothing.
type Witness struct {
	fault plan.Fault

	mu       sync.Mutex
	waits    map[net.Conn]*wait
	traffic  bool
	symptoms map[string]int
}

// wait is a request, and what has come of its reply.
type wait struct {
	since    time.Time
	received int
}

// NewWitness returns a witness for a TCP fault.
func NewWitness(fault plan.Fault) *Witness {
	return &Witness{fault: fault, waits: map[net.Conn]*wait{}, symptoms: map[string]int{}}
}

func (w *Witness) locked(do func()) {
	if w != nil {
		w.mu.Lock()
		defer w.mu.Unlock()
		do()
	}
}

func (w *Witness) sent(conn net.Conn) {
	w.locked(func() {
		w.traffic = true
		if current := w.waits[conn]; current == nil || current.received > 0 {
			w.waits[conn] = &wait{since: time.Now()}
		}
	})
}

func (w *Witness) received(conn net.Conn, n int) {
	w.locked(func() {
		current := w.waits[conn]
		if current == nil {
			return
		}
		current.received += n
		if symptom := w.symptomOf(current); symptom != "" {
			w.symptoms[symptom]++
			delete(w.waits, conn)
		} else if w.fault.Response == plan.Latency {
			delete(w.waits, conn) // only a reply's first byte shows its delay
		}
	})
}

func (w *Witness) symptomOf(reply *wait) string {
	took := time.Since(reply.since)
	atTheLimit := time.Duration(reply.received) * time.Millisecond / time.Duration(max(1, w.fault.RateKBPerS))
	switch {
	case w.fault.Response == plan.Latency && took >= w.fault.Delay.Std().Truncate(time.Millisecond):
		return "reply_delayed"
	case w.fault.Response == plan.Bandwidth && atTheLimit >= noticeable && took >= atTheLimit*3/4:
		return "reply_throttled"
	default:
		return ""
	}
}

func (w *Witness) ended(conn net.Conn, cause error) {
	w.locked(func() {
		current := w.waits[conn]
		unanswered := current != nil && current.received == 0
		// A connection that is older than the toxic is closed by it, not reset.
		if w.fault.Response == plan.Reset && (unanswered || errors.Is(cause, syscall.ECONNRESET)) {
			w.traffic = true
			w.symptoms["connection_reset"]++
		}
		// The timeout toxic swallows the reply, and passes on the far side's hanging up.
		if w.fault.Response == plan.Timeout && unanswered {
			w.symptoms["reply_withheld"]++
			delete(w.waits, conn)
		}
		w.giveUp(conn)
	})
}

// giveUp stops waiting for a reply. Silence is the symptom where the caller's patience was shorter than the fault.
func (w *Witness) giveUp(conn net.Conn) {
	current := w.waits[conn]
	unanswered := current != nil && current.received == 0
	if unanswered && time.Since(current.since) >= noticeable && w.fault.Response != plan.Reset {
		w.symptoms["reply_withheld"]++
	}
	delete(w.waits, conn)
}

// Testify ends the watch. It returns the symptoms seen, and whether anything crossed the relay at all.
func (w *Witness) Testify() (symptoms map[string]int, traffic bool) {
	w.locked(func() {
		for conn := range w.waits {
			w.giveUp(conn)
		}
		symptoms, traffic = w.symptoms, w.traffic
		w.symptoms = map[string]int{}
	})
	return symptoms, traffic
}
