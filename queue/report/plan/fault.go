package plan

import (
	"slices"

	"github.com/sluice-console/sluice/internal/duration"
)

// Fault is the one thing that an experiment breaks.
type Fault struct {
	Boundary    string            `json:"boundary"`               // Where the fault is put.
	Trigger     Trigger           `json:"trigger,omitzero"`       // When it fires.
	Response    Response          `json:"response"`               // What the workflow meets: one of the lab's faults, or any words for another tool's.
	Lasts       duration.Duration `json:"lasts,omitzero"`         // How long it stays; if left out, for the triggered calls or until the worker ends.
	Delay       duration.Duration `json:"delay,omitzero"`         // For slow, latency and a late redelivery: how long.
	RetryAfter  duration.Duration `json:"retry_after,omitzero"`   // For throttle and unavailable: the Retry-After header.
	Body        string            `json:"body,omitzero"`          // For malformed and stale_fallback: the reply.
	AfterEvents int               `json:"after_events,omitzero"`  // For cut_stream: the whole events that pass before the cut.
	Cut         Cut               `json:"cut,omitzero"`           // For cut_stream: where the cut falls; mid_event if left out.
	Redelivery  Redelivery        `json:"redelivery,omitzero"`    // For redeliver: when the copy arrives.
	RateKBPerS  int               `json:"rate_kb_per_s,omitzero"` // For bandwidth: kilobytes a second.
	HeadroomMB  int               `json:"headroom_mb,omitzero"`   // For memory_pressure: the megabytes left to grow into.
	Service     string            `json:"service,omitzero"`       // The service to kill, squeeze or restart, in place of the worker.
	Inject      []Step            `json:"inject,omitempty"`       // For command: the steps that make the fault.
	Prove       Checks            `json:"prove,omitempty"`        // For command: true only while the fault is active.
	Restore     []Step            `json:"restore,omitempty"`      // For command: the steps that undo it. They must be safe to repeat.
	Restored    Checks            `json:"restored,omitempty"`     // For command: true once it is undone; if left out, that prove no longer holds.
}

// Trigger says when a fault fires.
type Trigger struct {
	Description string            `json:"description,omitzero"` // The trigger in words.
	At          Moment            `json:"at,omitzero"`          // The moment, for faults that are not an HTTP reply; start if left out.
	Method      string            `json:"method,omitzero"`      // Count only calls with this HTTP method.
	Path        string            `json:"path,omitzero"`        // Count only calls whose path matches; * stands for one segment.
	Attempt     int               `json:"attempt,omitzero"`     // The first counted call that meets the fault; 1 if left out.
	Times       int               `json:"times,omitzero"`       // How many calls in a row meet an HTTP fault; 1 if left out, or all while it lasts.
	Offset      duration.Duration `json:"offset,omitzero"`      // How long after the worker starts the fault is armed.
	Random      bool              `json:"random,omitzero"`      // Draw attempt and offset from the seed, with the given values as the most.
}

// Moment is a point in a workflow run.
type Moment string

// The moments at which a fault can fire.
const (
	AtStart      Moment = "start"         // as the worker starts, or an offset later
	BeforeEffect Moment = "before_effect" // a call has left the worker and not reached the far side
	AfterEffect  Moment = "after_effect"  // the far side has answered and the worker has not heard
	AtEnd        Moment = "end"           // the worker has finished; it then runs again
)

// Moments lists the moments in the order of a run.
func Moments() []Moment { return []Moment{AtStart, BeforeEffect, AfterEffect, AtEnd} }

// OnCall reports whether the moment is tied to a call across the boundary.
func (m Moment) OnCall() bool { return m == BeforeEffect || m == AfterEffect }

// Cut says how a stream is cut short.
type Cut string

// The cuts.
const (
	MidEvent      Cut = "mid_event"      // Half an event arrives, and the connection breaks.
	BetweenEvents Cut = "between_events" // The reply ends with no error, so only its missing end marker shows the cut.
)

// Cuts lists the cuts.
func Cuts() []Cut { return []Cut{MidEvent, BetweenEvents} }

// Redelivery says when the second copy of a request arrives.
type Redelivery string

// The kinds of redelivery.
const (
	Concurrent   Redelivery = "concurrent"
	Late         Redelivery = "late"
	AfterRestart Redelivery = "after_restart"
)

// Redeliveries lists the kinds of redelivery.
func Redeliveries() []Redelivery { return []Redelivery{Concurrent, Late, AfterRestart} }

// Response is what a workflow meets when the fault fires.
type Response string

// The faults that the lab can make.
const (
	Throttle       Response = "throttle"
	Unavailable    Response = "unavailable"
	Slow           Response = "slow"
	DropReply      Response = "drop_reply"
	Malformed      Response = "malformed"
	CutStream      Response = "cut_stream"
	Redeliver      Response = "redeliver"
	StaleFallback  Response = "stale_fallback"
	Latency        Response = "latency"
	Reset          Response = "reset"
	Timeout        Response = "timeout"
	Bandwidth      Response = "bandwidth"
	Kill           Response = "kill"
	MemoryPressure Response = "memory_pressure"
	Command        Response = "command"
)

var (
	httpResponses = []Response{Throttle, Unavailable, Slow, DropReply, Malformed, CutStream, Redeliver, StaleFallback}
	tcpResponses  = []Response{Latency, Reset, Timeout, Bandwidth}
)

// Responses lists the faults that the lab can make.
func Responses() []Response {
	return slices.Concat(httpResponses, tcpResponses, []Response{Kill, MemoryPressure, Command})
}

// IsHTTP reports whether an HTTP proxy makes this fault.
func (r Response) IsHTTP() bool { return slices.Contains(httpResponses, r) }

// IsTCP reports whether Toxiproxy makes this fault.
func (r Response) IsTCP() bool { return slices.Contains(tcpResponses, r) }
