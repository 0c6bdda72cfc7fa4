package wire

import (
	"context"
	"maps"
	"sync"
	"time"

	"github.com/sluice-console/sluice/policy"
)

// A request is excess if its token is over a limit, or already has floodOpen requests open, not counting waits.
// A token floods once it has sent floodRequests of them over floodTime or longer, with no pause of floodPause.
// So a burst, such as one large fan-out, is no flood, and a loop is.
const (
	floodOpen     = 128
	floodRequests = 100
	floodTime     = 3 * time.Second
	floodPause    = 2 * time.Second

	// floodReportEvery is how often a flood that goes on is reported again.
	floodReportEvery = time.Minute
)

// floodWatch notices tokens that flood this process.
type floodWatch struct {
	open *Slots

	mu       sync.Mutex
	excesses map[holder]excess
}

// excess is a holder's latest unbroken series of excess requests.
type excess struct {
	first, last time.Time
	requests    int
	reportedAt  time.Time
}

func newFloodWatch() *floodWatch {
	return &floodWatch{open: NewSlots(floodOpen), excesses: map[holder]excess{}}
}

// watchForFlood counts a request that has just been admitted or refused, and reports a flood if it completes one.
func (t *Tokens) watchForFlood(ctx context.Context, exchange *Exchange, refused bool) {
	if exchange.Waits {
		return
	}
	if !refused {
		exchange.open = t.floods.open.Take(exchange.Actor)
	}
	if exchange.open {
		return
	}
	excess := t.floods.countExcess(exchange.Actor, t.clock.Now())
	if excess > 0 && t.OnFlood != nil {
		t.OnFlood(ctx, exchange.Actor, excess)
	}
}

// countExcess records an excess request. It returns the length of the series if that is a flood to report now,
// and otherwise zero.
func (f *floodWatch) countExcess(actor policy.Actor, now time.Time) (requests int) {
	f.mu.Lock()
	defer f.mu.Unlock()
	h := holderOf(actor)
	series := f.excesses[h]
	if now.Sub(series.last).Abs() >= floodPause {
		maps.DeleteFunc(f.excesses, func(_ holder, old excess) bool { return now.Sub(old.last) > floodReportEvery })
		series = excess{first: now, reportedAt: series.reportedAt}
	}
	series.last = now
	series.requests++

	floods := series.requests >= floodRequests && now.Sub(series.first) >= floodTime
	if floods && now.Sub(series.reportedAt).Abs() >= floodReportEvery {
		series.reportedAt = now
		requests = series.requests
	}
	f.excesses[h] = series
	return requests
}
