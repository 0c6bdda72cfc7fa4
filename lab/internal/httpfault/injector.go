package httpfault

import (
	"cmp"
	"context"
	"maps"
	"net/http"
	"path"
	"strings"
	"sync"
	"time"

	"github.com/sluice-console/sluice/queue/report/plan"
)

// Hooks let an injector reach the rest of the experiment.
type Hooks struct {
	// Fired is called each time that a fault takes hold, before the caller can notice it.
	Fired func()
	// AtCall makes a fault that is not an HTTP one, while the chosen call is held. It reports whether the call goes on.
	AtCall func() bool
	// Restart restarts the receiver before a redelivery.
	Restart func() error
	// Admit counts a call that the injector makes itself, and reports whether it may go ahead.
	Admit func() bool
}

// Injector gives one run's chosen calls their fault. It is safe for concurrent use.
type Injector struct {
	fault plan.Fault
	hooks Hooks
	// life ends with the run. A call that must commit goes on under it after its caller has left.
	life    context.Context
	armedAt time.Time
	working sync.WaitGroup

	mu       sync.Mutex
	closed   bool
	calls    int
	firstHit time.Time
	proofs   map[string]int
}

// NewInjector arms a fault whose trigger has no random part left. Its offset counts from now.
func NewInjector(life context.Context, fault plan.Fault, hooks Hooks) *Injector {
	return &Injector{
		fault:   fault,
		hooks:   hooks,
		life:    life,
		armedAt: time.Now().Add(fault.Trigger.Offset.Std()),
		proofs:  map[string]int{},
	}
}

// Intercept is the Interceptor for the fault's boundary.
func (i *Injector) Intercept(request *http.Request, forward Forward) (*http.Response, error) {
	if !i.choose(request) {
		return forward(request)
	}
	defer i.working.Done()
	return i.answer(request, forward)
}

// choose counts a call and decides whether it meets the fault. If so, it is added to the work under way.
func (i *Injector) choose(request *http.Request) bool {
	trigger := i.fault.Trigger
	now := time.Now()
	i.mu.Lock()
	defer i.mu.Unlock()
	if i.closed || now.Before(i.armedAt) || !matches(trigger, request) {
		return false
	}
	i.calls++
	hit := i.calls - cmp.Or(trigger.Attempt, 1)
	if hit == 0 {
		i.firstHit = now
	}
	if hit < 0 || hit >= i.mostHits() || (i.fault.Lasts > 0 && now.Sub(i.firstHit) > i.fault.Lasts.Std()) {
		return false
	}
	i.working.Add(1)
	return true
}

func (i *Injector) mostHits() int {
	const all = 1 << 30
	if f := i.fault; f.Response.IsHTTP() && (f.Lasts > 0 || f.Response == plan.StaleFallback) {
		return cmp.Or(f.Trigger.Times, all)
	}
	return cmp.Or(i.fault.Trigger.Times, 1)
}

func matches(trigger plan.Trigger, request *http.Request) bool {
	onPath, _ := path.Match(trigger.Path, request.URL.Path) // the plan's pattern is valid
	return (trigger.Path == "" || onPath) && (trigger.Method == "" || strings.EqualFold(trigger.Method, request.Method))
}

// prove counts a symptom that a caller was really given.
func (i *Injector) prove(code string) {
	i.hooks.Fired()
	i.mu.Lock()
	defer i.mu.Unlock()
	i.proofs[code]++
}

// Close disarms the fault, waits for what it has begun, a late redelivery included, and returns its symptoms.
func (i *Injector) Close() map[string]int {
	i.mu.Lock()
	i.closed = true
	i.mu.Unlock()
	i.working.Wait()
	i.mu.Lock()
	defer i.mu.Unlock()
	return maps.Clone(i.proofs)
}

// pause waits, and reports false if the run or the given context ended first.
func (i *Injector) pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
	case <-i.life.Done():
	}
	return false
}
