package gate

import (
	"fmt"
	"time"
)

// BreakerOpened records that calls to a vendor are stopped. Ref is the action whose attempt opened the breaker.
// The vendor is the subject of every breaker event.
type BreakerOpened struct {
	Ref
	Calls     int       `json:"calls"`
	Bad       int       `json:"bad"`
	ProbeAt   time.Time `json:"probe_at"`
	Fallbacks []string  `json:"fallbacks,omitempty"`
}

// BreakerProbed records a probe that leaves the breaker open.
type BreakerProbed struct {
	Ref
	Succeeded bool      `json:"succeeded"`
	ProbeAt   time.Time `json:"probe_at"`
}

// BreakerClosed records that calls go through again. Probes is zero if an operator closed the breaker.
type BreakerClosed struct {
	Vendor string `json:"vendor"`
	Probes int    `json:"probes,omitempty"`
}

func (BreakerOpened) EventType() string { return "breaker.opened" }
func (BreakerProbed) EventType() string { return "breaker.probed" }
func (BreakerClosed) EventType() string { return "breaker.closed" }

func (e BreakerOpened) Describe() string {
	return fmt.Sprintf("opened the breaker of %s: %d of %d calls failed or are unknown", e.Vendor, e.Bad, e.Calls)
}

func (e BreakerProbed) Describe() string {
	if e.Succeeded {
		return "saw a probe of " + e.Vendor + " succeed"
	}
	return "saw a probe of " + e.Vendor + " fail"
}

func (e BreakerClosed) Describe() string { return "closed the breaker of " + e.Vendor }
