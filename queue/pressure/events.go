package pressure

import (
	"fmt"
	"time"

	"github.com/sluice-console/sluice/store"
)

// Subject is the subject of events about the level. An admission's is its key.
const Subject = "pressure"

// Changed records a new level, or the start or end of congestion.
type Changed struct {
	Level             Level   `json:"level"`
	Congested         bool    `json:"congested"`
	MedianWaitSeconds float64 `json:"median_wait_seconds"`
	Pending           int     `json:"pending"`
	Limit             int     `json:"limit"`
}

// PausedByHand records an operator's pause.
type PausedByHand struct {
	Reason string `json:"reason,omitempty"`
}

// Resumed records the end of an operator's pause.
type Resumed struct{}

// Granted records an admission.
type Granted struct {
	Requested int       `json:"requested"`
	Granted   int       `json:"granted"`
	ExpiresAt time.Time `json:"expires_at"`
}

// Used records that a review took one place of an admission.
type Used struct{}

// Released records that an admission's unused places were given back.
type Released struct{}

func (Changed) EventType() string      { return "pressure.changed" }
func (PausedByHand) EventType() string { return "pressure.paused" }
func (Resumed) EventType() string      { return "pressure.resumed" }
func (Granted) EventType() string      { return "admission.granted" }
func (Used) EventType() string         { return "admission.used" }
func (Released) EventType() string     { return "admission.released" }

func (e Changed) Describe() string {
	return fmt.Sprintf("found upstream %s, with %d waiting and a limit of %d", e.Level, e.Pending, e.Limit)
}
func (e PausedByHand) Describe() string { return store.WithNote("paused upstream", e.Reason) }
func (Resumed) Describe() string        { return "ended the pause" }
func (e Granted) Describe() string {
	return fmt.Sprintf("was admitted for %d of %d", e.Granted, e.Requested)
}
func (Used) Describe() string     { return "used a place of its admission" }
func (Released) Describe() string { return "gave back the rest of its admission" }
