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
// Slips has a bit for each mistake that a careless agent can make.
type step struct {
	Move              string
	Pick, Luck, Slips int
}

var scripts = rapid.SliceOfN(rapid.Custom(func(t *rapid.T) step {
	// rapid favours small numbers, which would starve the later moves, so one draw is scattered over all the fields.
	n := int(rapid.Uint64().Draw(t, "step") * 0x9e3779b97f4a7c15 >> 24)
	return step{Move: moveNames[n%len(moveNames)], Pick: n >> 5 % 60, Luck: n >> 11 % 60, Slips: n >> 17}
}), 120, 200)

var moveNames = strings.Fields(`start start start start deliver deliver deliver deliver deliver deliver deliver
	burst burst call call call call call duplicate drop heartbeat crash wait wait lookup operate rekey`)

// setUp makes a model in a new project. It may choose the jobs by the script's first step.
type setUp func(*queuetest.World, step) *model

// Workers run against a vendor that keeps its own books, with lost, repeated and reordered messages, crashes, slow
// calls and operators. The books must show no effect twice, none unapproved and no overdraft, and must agree with the
// ledger. For a longer search: go test ./queue/gate -run VendorsBooks -rapid.seed=7 -rapid.checks=300
func TestByTheVendorsBooksNothingGoesWrong(t *testing.T) {
	checkBooks(t, carefulModel, "action.lapsed", "action.found", "action.escalated", "action.settled",
		"action.extended", "budget.exhausted")
}

func TestByTheVendorsBooksACarelessAgentDoesNoHarm(t *testing.T) {
	checkBooks(t, carelessModel, "action.lapsed", "action.found", "action.settled", "action.priced",
		"action.counted", "review.used", "budget.exhausted")
}

// checkBooks plays scripts on both databases. Between them, they must lead to each of the events.
func checkBooks(t *testing.T, newModel setUp, events ...string) {
	testenv.Slow(t, "it needs many scripts to meet every case")
	queuetest.Each(t, func(t *testing.T, w *queuetest.World) {
		runs := 0
		seen := map[string]int{}
		rapid.Check(t, func(rt *rapid.T) {
			runs++
			script := scripts.Draw(rt, "script")
			m := newModel(w.AddProject(fmt.Sprint("run", runs)), script[0])
			if fault := m.play(script); fault != "" {
				rt.Fatal(fault)
			}
			for _, e := range m.Events("") {
				seen[e.Type]++
			}
		})
		for _, event := range events {
			if seen[event] == 0 {
				t.Errorf("no script led to %s, so the model proves too little: %v", event, seen)
			}
		}
	})
}

func TestTheModelFailsWithACheckRemoved(t *testing.T) {
	testenv.Slow(t, "it searches many scripts")
	for _, c := range []struct {
		check    string
		newModel setUp
		want     string
	}{
		{"state", carefulModel, "applied twice"},
		{"duplicates", carefulModel, "applied twice"},
		{"approval", carefulModel, "not approved"},
		{"budget", carefulModel, "overdrawn"},
		{"binding", carelessModel, "applied twice"},
		{"objection", carelessModel, "not approved"},
		{"later refusal", carelessModel, "not approved"},
		{"risk", carelessModel, "more than was approved"},
		{"compensation", carelessModel, "applied twice"},
		{"terms", carelessModel, "overdrawn"},
		{"limits", carelessModel, "applied twice"},
	} {
		t.Run(c.check, func(t *testing.T) {
			t.Parallel()
			w := queuetest.New(t, storetest.SQLite(t))
			w.Gate.RemoveCheck(c.check)
			for seed := range 100 {
				script := scripts.Example(seed)
				m := c.newModel(w.AddProject(fmt.Sprint("run", seed)), script[0])
				if strings.Contains(m.play(script), c.want) {
					t.Logf("script %d found it", seed)
					return
				}
			}
			t.Fatalf("with no %s check, no script ended with something %s", c.check, c.want)
		})
	}
}
