package plan

import "slices"

// FaultClass groups the faults that try the same defence of a workflow.
type FaultClass string

// The classes of fault.
const (
	ClassOutage     FaultClass = "outage"
	ClassSlowness   FaultClass = "slowness"
	ClassThrottling FaultClass = "throttling"
	ClassBadReply   FaultClass = "bad_reply"
	ClassLostReply  FaultClass = "lost_reply"
	ClassDuplicate  FaultClass = "duplicate"
	ClassCrash      FaultClass = "crash"
	ClassOther      FaultClass = "other" // a command, or another tool's fault in words
)

// FaultClasses lists the classes that any boundary can be tried against. ClassOther is not among them.
func FaultClasses() []FaultClass {
	return []FaultClass{
		ClassOutage, ClassSlowness, ClassThrottling, ClassBadReply, ClassLostReply, ClassDuplicate, ClassCrash,
	}
}

// Responses lists the lab's faults of this class, the most usual first.
func (c FaultClass) Responses() []Response {
	return map[FaultClass][]Response{
		ClassOutage:     {Unavailable, Reset},
		ClassSlowness:   {Slow, Latency, Timeout, Bandwidth},
		ClassThrottling: {Throttle},
		ClassBadReply:   {Malformed, CutStream, StaleFallback},
		ClassLostReply:  {DropReply},
		ClassDuplicate:  {Redeliver},
		ClassCrash:      {Kill, MemoryPressure},
		ClassOther:      {Command},
	}[c]
}

// Class is the class that this fault belongs to.
func (r Response) Class() FaultClass {
	for _, class := range FaultClasses() {
		if slices.Contains(class.Responses(), r) {
			return class
		}
	}
	return ClassOther
}
