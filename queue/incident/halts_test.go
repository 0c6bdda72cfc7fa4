package incident_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/sluice-console/sluice/internal/ids"
	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/internal/testenv"
	"github.com/sluice-console/sluice/internal/trace"
	"github.com/sluice-console/sluice/migrations"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/gate"
	"github.com/sluice-console/sluice/queue/incident"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/store"
)

// halt halts a trace, and returns the function that lifts the halt.
func (f gateFixture) halt(traceID string) (lift func()) {
	f.T.Helper()
	request := gate.HaltRequest{Target: gate.Target{RootTraceID: traceID}, Reason: "stop"}
	halt, _, err := f.Gate.Halt(f.T.Context(), f.operator, request)
	f.OK(err)
	return func() {
		_, err := f.Gate.Lift(f.T.Context(), f.operator, halt.ID)
		f.OK(err)
	}
}

// isHalted asks the gate for a new action from an origin, and reports whether a halt refused it.
func (f gateFixture) isHalted(origin trace.Origin) bool {
	f.T.Helper()
	key := ids.New()
	request := gate.Request{Key: key, Action: review.Action{Name: "render." + key}, Origin: origin}
	_, err := f.Gate.Begin(f.T.Context(), f.agent, request)
	if refusal, ok := problem.As(err); ok && refusal.Code == "halted" {
		return true
	}
	f.OK(err)
	return false
}

// expectHalted checks what the gate answers to calls that name one of the traces and no root.
func (f gateFixture) expectHalted(want bool, traces ...string) {
	f.T.Helper()
	for _, id := range traces {
		if got := f.isHalted(trace.Origin{TraceID: id}); got != want {
			f.T.Errorf("trace %s: halted is %t, want %t", id, got, want)
		}
	}
}

func TestAHaltReachesATraceAtAnyDepth(t *testing.T) {
	eachGateFixture(t, func(_ *testing.T, f gateFixture) {
		level := func(depth int) string { return "level-" + strconv.Itoa(depth) }
		for depth := 1; depth <= 200; depth++ {
			f.link(level(depth), level(depth-1))
		}
		lift := f.halt(level(0))
		f.link(level(0), "episode")
		f.link("credits", "episode")
		f.expectHalted(true, level(0), level(64), level(65), level(79), level(200))
		f.expectHalted(false, "episode", "credits")
		lift()

		f.halt(level(100))
		f.expectHalted(true, level(100), level(101), level(200))
		f.expectHalted(false, level(99), level(0))
	})
}

func TestAHaltOnEitherParentStopsATrace(t *testing.T) {
	eachGateFixture(t, func(_ *testing.T, f gateFixture) {
		f.link("shot", "episode")
		f.link("music", "episode")
		f.link("solo", "music")
		f.link("mix", "shot")
		f.link("mix", "music") // both ends are in one family already
		f.link("master", "mix")

		lift := f.halt("music")
		f.expectHalted(true, "solo", "mix", "master")
		f.expectHalted(false, "shot", "episode")
		lift()

		f.halt("shot")
		f.expectHalted(true, "mix", "master")
		f.expectHalted(false, "music", "solo")
	})
}

func TestAHaltInACycleStopsTheCycleAndWhatLiesUnderIt(t *testing.T) {
	eachGateFixture(t, func(_ *testing.T, f gateFixture) {
		f.link("hen", "farm")
		f.link("cow", "farm")
		f.link("egg", "hen")
		f.link("chick", "egg")
		f.link("hen", "chick")
		f.link("feather", "hen")
		f.halt("chick")
		f.expectHalted(true, "hen", "egg", "chick", "feather")
		f.expectHalted(false, "farm", "cow")
	})
}

func TestAHaltOnAFormerRootKeepsItsWholeFamily(t *testing.T) {
	eachGateFixture(t, func(_ *testing.T, f gateFixture) {
		f.link("take", "shot")
		f.link("cut", "shot")
		f.link("cut", "scene") // scene is the root of take now, though it is no parent of it
		f.halt("scene")
		f.link("scene", "reel")
		f.link("shot", "act")
		f.link("act", "episode")
		f.link("episode", "season")
		f.link("credits", "episode")
		f.link("retake", "take")
		f.expectHalted(true, "scene", "shot", "cut", "take", "retake")
		f.expectHalted(false, "credits", "episode", "season")
	})
}

func TestARepeatedLinkIsRecordedOnce(t *testing.T) {
	eachGateFixture(t, func(t *testing.T, f gateFixture) {
		for range 3 {
			f.link("shot", "episode")
			f.link("music", "episode")
			f.link("solo", "music")
			f.link("mix", "shot")
			f.link("mix", "music")
		}
		if got := len(f.Events("traces.linked")); got != 5 {
			t.Errorf("five links made %d events", got)
		}
	})
}

func TestLinksBindOnlyInTheirOwnProject(t *testing.T) {
	eachGateFixture(t, func(_ *testing.T, f gateFixture) {
		other := f.AddProject("other")
		elsewhere := fixture{World: other, monitor: other.Machine("tempo", policy.Monitor)}
		elsewhere.link("shot", "episode")
		f.link("take", "shot")
		f.halt("episode")
		f.expectHalted(false, "take", "shot")
	})
}

// The replay that ends the test compares the rows of the migration with those that the events give.
func TestTheMigrationFindsTheLinksInTheLog(t *testing.T) {
	eachGateFixture(t, func(t *testing.T, f gateFixture) {
		f.send(under(firing("Slow", "take", incident.Warning), "shot"), under(firing("Slow", `ü "x"`, ""), "shot"))
		f.link("cut", "shot")
		f.link("cut", "scene")
		f.halt("scene")
		f.link("scene", "episode")
		f.link("credits", "episode")

		folder := "sqlite"
		if f.Database.Options.PostgresURL != "" {
			folder = "postgres"
		}
		migration, err := migrations.Files.ReadFile(folder + "/00011_trace_links.sql")
		f.OK(err)
		migrateAgain := func(tx *store.Tx) error {
			for statement := range strings.SplitSeq("DROP TABLE trace_links;\n"+string(migration), ";\n") {
				if statement == "" {
					continue
				}
				if err := tx.Exec(statement); err != nil {
					return err
				}
			}
			return nil
		}
		f.OK(f.Store.Do(t.Context(), store.Command{Stream: f.Project, Actor: store.SystemActor, Run: migrateAgain}))
		f.expectHalted(true, "take", `ü "x"`, "cut")
		f.expectHalted(false, "credits")
	})
}

// haltModel says which traces a halt must stop, from the links and from the roots that traces have had.
type haltModel struct {
	traces []string
	above  map[string][]string // the parents of each trace, and every root that it has had
}

func newHaltModel(prefix string, size int) haltModel {
	m := haltModel{above: map[string][]string{}}
	for n := range size {
		m.traces = append(m.traces, prefix+strconv.Itoa(n))
	}
	return m
}

// covering lists the traces on which a halt stops this one.
func (m haltModel) covering(id string) []string {
	found := map[string]bool{}
	var visit func(string)
	visit = func(id string) {
		if found[id] {
			return
		}
		found[id] = true
		for _, next := range m.above[id] {
			visit(next)
		}
	}
	visit(id)
	return slices.Collect(maps.Keys(found))
}

// randomLinks gives either a tree or any graph at all, in a random order.
func (m haltModel) randomLinks(random *rand.Rand, tree bool) []incident.Link {
	traces := slices.Clone(m.traces)
	random.Shuffle(len(traces), func(i, j int) { traces[i], traces[j] = traces[j], traces[i] })
	var links []incident.Link
	for n := 1; n < len(traces); n++ {
		link := incident.Link{Trace: traces[n], Parent: traces[random.IntN(n)]}
		if !tree {
			link = incident.Link{Trace: traces[random.IntN(len(traces))], Parent: traces[random.IntN(len(traces))]}
		}
		links = append(links, link)
	}
	random.Shuffle(len(links), func(i, j int) { links[i], links[j] = links[j], links[i] })
	return links
}

// teach sends each link by a span, an alert or a call to the gate, and keeps the model in step.
// In a tree the model takes no roots from the product, so it holds the true ancestors and no more.
func (f gateFixture) teach(random *rand.Rand, m haltModel, links []incident.Link, tree bool) {
	for _, link := range links {
		switch random.IntN(3) {
		case 0:
			f.link(link.Trace, link.Parent)
		case 1:
			f.send(under(firing("Slow", link.Trace, incident.Warning), link.Parent))
		default:
			f.isHalted(trace.Origin{TraceID: link.Trace, RootTraceID: link.Parent})
		}
		m.above[link.Trace] = append(m.above[link.Trace], link.Parent)
		if tree {
			continue
		}
		for _, id := range m.traces {
			root, err := incident.RootOf(f.Read(), f.Project, id)
			f.OK(err)
			m.above[id] = append(m.above[id], root)
		}
	}
}

func TestAHaltStopsExactlyTheTracesUnderItInAnyOrderOfLinks(t *testing.T) {
	testenv.Slow(t, "it tries many orders")
	eachGateFixture(t, func(t *testing.T, f gateFixture) {
		for seed := range uint64(12) {
			random := rand.New(rand.NewPCG(seed, 2))
			tree := seed%4 == 0
			m := newHaltModel(fmt.Sprintf("seed%d/", seed), 7)
			f.teach(random, m, m.randomLinks(random, tree), tree)
			if !tree {
				f.teach(random, m, m.randomLinks(random, tree)[:3], tree)
			}
			for _, halted := range m.traces {
				lift := f.halt(halted)
				for _, id := range m.traces {
					f.expectHalted(slices.Contains(m.covering(id), halted), id)
				}
				if t.Failed() {
					t.Fatalf("seed %d, with a halt on %s and the traces under %v", seed, halted, m.above)
				}
				lift()
			}
		}
	})
}
