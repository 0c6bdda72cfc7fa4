package gateway

import (
	"fmt"
	"net/http"
	"sync/atomic"
	"time"
)

// Contact is how this process's last call to a vendor went. The gateway makes no calls of its own to find out.
type Contact struct {
	At time.Time // It is zero if there has been no call.
	// Trouble is empty if the vendor answered as a healthy one does.
	Trouble string
}

// health keeps the last Contact.
type health struct {
	now  func() time.Time
	last atomic.Pointer[Contact]
	// stopped holds a string: why the upstream's program is not running, or nothing once it runs again.
	stopped atomic.Value
}

func (h *health) whyStopped() string {
	why, _ := h.stopped.Load().(string)
	return why
}

func (h *health) noteSuccess() { h.last.Store(&Contact{At: h.now()}) }

// noteFailure records trouble, in words that hold no secret.
func (h *health) noteFailure(trouble string) {
	h.last.Store(&Contact{At: h.now(), Trouble: trouble})
}

func (h *health) noteStatus(status int) {
	switch {
	case status == http.StatusUnauthorized:
		h.noteFailure("it did not accept the credentials")
	case status >= http.StatusInternalServerError:
		h.noteFailure(fmt.Sprintf("it answered with status %d", status))
	default:
		h.noteSuccess()
	}
}

func (h *health) contact() Contact {
	if last := h.last.Load(); last != nil {
		return *last
	}
	return Contact{}
}
