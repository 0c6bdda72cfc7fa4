package wire

import (
	"testing"
	"time"

	"github.com/sluice-console/sluice/policy"
)

func TestOnlySustainedExcessIsAFlood(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		bursts, size int
		apart        time.Duration
		reports      int
	}{
		"one large fan-out":    {1, 5000, 0, 0},
		"fan-outs with pauses": {20, 500, 5 * time.Second, 0},
		"a few refusals":       {30, 1, time.Second, 0},
		"a loop":               {50, 10, 100 * time.Millisecond, 1},
		"a loop for 150 s":     {150, 50, time.Second, 3},
	} {
		watch := newFloodWatch()
		now := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
		reports := 0
		for range c.bursts {
			for range c.size {
				if watch.countExcess(policy.Actor{Name: "looping"}, now) > 0 {
					reports++
				}
			}
			now = now.Add(c.apart)
		}
		if reports != c.reports {
			t.Errorf("%s was reported %d times, want %d", name, reports, c.reports)
		}
	}
}
