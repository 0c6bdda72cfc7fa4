package gate_test

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/sluice-console/sluice/internal/testenv"
	"github.com/sluice-console/sluice/queue/queuetest"
	"github.com/sluice-console/sluice/store/storetest"
)

// Pass -rapid.seed and -rapid.checks to search further.
func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "12", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

// step is one move of the model. Pick chooses among jobs, workers or messages, and Luck what befalls them.
type step struct {
	Move       string
	Pick, Luck int
}

var scripts = rapid.SliceOfN(rapid.Custom(func(t *rapid.T) step {
	// rapid favours small numbers, which would starve the later moves, so one draw is scattered over all three.
	n := int(rapid.Uint32().Draw(t, "step") * 2654435761 >> 8)
	return step{Move: moveNames[n%len(moveNames)], Pick: n / 32 % 60, Luck: n / 2048 % 60}
}), 120, 200)

var moveNames = strings.Fields(`start start start start deliver deliver deliver deliver deliver deliver deliver
	call call call call call duplicate drop heartbeat crash wait wait lookup operate rekey`)

func TestByTheVendorsBooksNothingGoesWrong(t *testing.T) {
	testenv.Slow(t, "it needs many scripts to meet every case")
	queuetest.Each(t, func(t *testing.T, w *queuetest.World) {
		runs, seen := 0, map[string]int{}
		rapid.Check(t, func(rt *rapid.T) {
			runs++
			m := newModel(w.AddProject(fmt.Sprint("run", runs)))
			if fault := m.play(scripts.Draw(rt, "script")); fault != "" {
				rt.Fatal(fault)
			}
			for _, e := range m.Events("") {
				seen[e.Type]++
			}
		})
		for _, event := range []string{"action.lapsed", "action.found", "action.escalated", "action.settled", "action.extended", "budget.exhausted"} {
			if seen[event] == 0 {
				t.Errorf("no script led to %s, so the model proves too little: %v", event, seen)
			}
		}
	})
}

func TestTheModelFailsWithACheckRemoved(t *testing.T) {
	testenv.Slow(t, "it searches many scripts")
	for check, want := range map[string]string{"state": "applied twice", "twins": "applied twice", "approval": "not approved", "budget": "overdrawn"} {
		t.Run(check, func(t *testing.T) {
			t.Parallel()
			w := queuetest.New(t, storetest.SQLite(t))
			w.Gate.RemoveCheck(check)
			for seed := range 100 {
				if strings.Contains(newModel(w.AddProject(fmt.Sprint("run", seed))).play(scripts.Example(seed)), want) {
					return
				}
			}
			t.Fatalf("with no %s check, no script ended with something %s", check, want)
		})
	}
}
