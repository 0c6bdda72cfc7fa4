package gate

import (
	"github.com/sluice-console/sluice/store"
)

// Halted records a halt. The halt's ID is the subject of every halt event.
type Halted struct {
	HaltID string `json:"halt_id"`
	HaltRequest
}

// Lifted records the end of a halt.
type Lifted struct {
	HaltID string `json:"halt_id"`
	Target
}

func (Halted) EventType() string  { return "halt.set" }
func (Lifted) EventType() string  { return "halt.lifted" }
func (e Halted) Describe() string { return store.WithNote("halted "+e.String(), e.Reason) }
func (e Lifted) Describe() string { return "lifted the halt on " + e.String() }

// AgentHalted is version 2 of Halted, which may name an agent. A reader that knows only version 1 would take it
// for a halt on the whole project. Halts on the other targets are still written as version 1.
type AgentHalted struct{ Halted }

// AgentLifted is version 2 of Lifted, for the same reason.
type AgentLifted struct{ Lifted }

func (AgentHalted) EventVersion() int { return 2 }
func (AgentLifted) EventVersion() int { return 2 }

// versioned returns the event in the oldest version that can express it.
func (e Halted) versioned() store.Payload {
	if e.Agent != "" {
		return AgentHalted{e}
	}
	return e
}

func (e Lifted) versioned() store.Payload {
	if e.Agent != "" {
		return AgentLifted{e}
	}
	return e
}
