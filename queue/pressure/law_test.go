package pressure

import (
	"fmt"
	"testing"
	"time"

	"github.com/sluice-console/sluice/policy"
)

func TestTheLaw(t *testing.T) {
	defaults, err := policy.Parse(nil)
	if err != nil {
		t.Fatal(err)
	}
	load := func(pending, ageMinutes, recentMinutes, cleared int) Load {
		return Load{
			Pending:    pending,
			PendingAge: time.Duration(ageMinutes) * time.Minute,
			RecentWait: time.Duration(recentMinutes) * time.Minute,
			Cleared:    cleared,
			Span:       30 * time.Minute,
		}
	}
	congested := state{congested: true}
	for name, c := range map[string]struct {
		before   state
		load     Load
		admitted int
		want     string // level, limit, room
	}{
		"idle":                          {state{}, load(0, 0, 0, 0), 0, "open 5 5"},
		"paced though not congested":    {state{}, load(10, 5, 5, 30), 2, "open 12 0"},
		"a fast team meets the maximum": {state{}, load(1, 1, 1, 900), 0, "open 100 99"},
		"at the SLO exactly":            {state{}, load(3, 15, 0, 40), 0, "open 16 13"},
		"unattended":                    {state{}, load(5, 16, 0, 0), 0, "paused 5 0"},
		"recent waits count":            {state{}, load(3, 1, 16, 40), 0, "slowed 10 7"},
		"congestion lingers":            {congested, load(3, 12, 0, 40), 0, "slowed 10 7"},
		"congestion ends below 80%":     {congested, load(3, 11, 0, 40), 0, "open 16 13"},
		"nothing pending is no wait":    {congested, load(0, 0, 60, 40), 0, "open 16 16"},
		"paused by hand":                {state{pausedBy: "dana"}, load(0, 0, 0, 0), 0, "paused 5 0"},
	} {
		s := assess(defaults.Pressure, c.before, c.load, c.admitted)
		if got := fmt.Sprintf("%s %d %d", s.Level, s.Limit, s.Room); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}
