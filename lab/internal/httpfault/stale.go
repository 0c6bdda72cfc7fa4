package httpfault

import (
	"net/http"
	"sync/atomic"

	"github.com/sluice-console/sluice/queue/report/plan"
)

const staleAge = "86400"

// Memory keeps the last good reply to the calls that a trigger picks, to be served later as a stale one.
type Memory struct{ body atomic.Pointer[string] }

// Recorder returns an Interceptor that changes nothing.
func (m *Memory) Recorder(trigger plan.Trigger) Interceptor {
	return func(request *http.Request, forward Forward) (*http.Response, error) {
		if !matches(trigger, request) {
			return forward(request)
		}
		response, body, err := exchange(request, forward)
		if err == nil && response.StatusCode == http.StatusOK {
			m.body.Store(new(string(body)))
		}
		return response, err
	}
}

// Body is the reply that was kept, if any.
func (m *Memory) Body() string {
	if body := m.body.Load(); body != nil {
		return *body
	}
	return ""
}

// InterceptFallback is the Interceptor for the fallback's boundary. Once the primary has failed, it serves old data.
func (i *Injector) InterceptFallback(request *http.Request, forward Forward) (*http.Response, error) {
	i.mu.Lock()
	stale := !i.closed && !i.firstHit.IsZero()
	i.mu.Unlock()
	if !stale {
		return forward(request)
	}
	response := reply(http.StatusOK, i.fault.Body)
	response.Header.Set("Age", staleAge)
	i.prove("stale_reply_served")
	return response, nil
}
