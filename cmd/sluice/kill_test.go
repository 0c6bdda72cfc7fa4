package main

import (
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/sluice-console/sluice/store/storetest"
)

// killsForADatabase keeps a long run from spending its time on verifying an ever longer log.
const killsForADatabase = 10

func TestKillsAtSeededOffsetsLoseNothingAcknowledged(t *testing.T) {
	t.Parallel()
	kills, random, answers := numberFrom(t, "SLUICE_TEST_KILLS", 3), seeded(t, 0), map[string]int{}
	for first := 0; first < kills; first += killsForADatabase {
		t.Run(fmt.Sprint("from kill ", first+1), func(t *testing.T) {
			here := installation(storetest.SQLite(t).Flags())
			a := newArena(t, here, 1)
			server := a.serve(0, here)
			for kill := first; kill < min(kills, first+killsForADatabase); kill++ {
				stop := a.load(kill)
				a.progresses(1 + random.Int64N(100))
				time.Sleep(time.Duration(random.Int64N(int64(20 * time.Millisecond))))
				server.signal(os.Kill)
				stop()

				here.run(t, "verify")
				server = a.serve(0, here)
				for answer, count := range a.judge() {
					answers[answer] += count
				}
			}
		})
	}
	if t.Logf("%d kills; answers: %v", kills, answers); answers[noAnswer] == 0 {
		t.Error("no kill caught a call in flight")
	}
}
