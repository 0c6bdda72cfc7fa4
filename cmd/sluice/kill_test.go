package main

import (
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/sluice-console/sluice/internal/testenv"
	"github.com/sluice-console/sluice/store/storetest"
)

const (
	// killsForADatabase keeps a long run from spending its time on verifying an ever longer log.
	killsForADatabase = 10
	// extraKills bounds the kills that are added because none has yet caught a call in flight.
	extraKills = 30
)

func TestKillsAtSeededOffsetsLoseNothingAcknowledged(t *testing.T) {
	t.Parallel()
	testenv.Slow(t, "it kills servers under load")
	wanted := numberFrom(t, "SLUICE_TEST_KILLS", 3)
	random := seeded(t, 0)
	answers := map[string]int{}
	kills := 0
	// Whether a kill catches a call depends on timing, so kills go on until one has.
	needsMore := func() bool { return kills < wanted || (answers[noAnswer] == 0 && kills < wanted+extraKills) }
	for needsMore() {
		before := kills
		passed := t.Run(fmt.Sprint("from kill ", kills+1), func(t *testing.T) {
			here := installation(storetest.SQLite(t).Flags())
			f := newClusterFixture(t, here, 1)
			server := f.serve(0, here)
			for ; needsMore() && kills < before+killsForADatabase; kills++ {
				stop := f.load(kills)
				f.awaitAnswers(1 + random.Int64N(100))
				time.Sleep(time.Duration(random.Int64N(int64(20 * time.Millisecond))))
				server.signal(os.Kill)
				stop()

				here.run(t, "verify")
				server = f.serve(0, here)
				for answer, count := range f.checkHistories() {
					answers[answer] += count
				}
			}
		})
		if !passed || kills == before { // it failed, or -run left it out
			return
		}
	}
	t.Logf("%d kills; answers: %v", kills, answers)
	if answers[noAnswer] == 0 {
		t.Errorf("none of %d kills caught a call in flight", kills)
	}
}
