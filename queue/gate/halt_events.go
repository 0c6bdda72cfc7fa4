package gate

import (
	"github.com/sluice-console/sluice/store"
)

// Halted records a halt. Its ID is the subject of both events here.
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
