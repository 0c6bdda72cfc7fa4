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
	"github.com/sluice-console/sluice/internal/trace"
	"github.com/sluice-console/sluice/migrations"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/gate"
	"github.com/sluice-console/sluice/queue/incident"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/store"
)

// halt halts a trace, and returns the function that lifts the halt.
func (s studio) halt(traceID string) (lift func()) {
	s.T.Helper()
	request := gate.HaltRequest{Target: gate.Target{RootTraceID: traceID}, Reason: "stop"}
	halt, _, err := s.Gate.Halt(s.T.Context(), s.operator, request)
	s.OK(err)
	return func() {
		_, err := s.Gate.Lift(s.T.Context(), s.operator, halt.ID)
		s.OK(err)
	}
}

// isHalted asks the gate for a new action from an origin, and reports whether a halt refused it.
func (s studio) isHalted(origin trace.Origin) bool {
	s.T.Helper()
	key := ids.New()
	request := gate.Request{Key: key, Action: review.Action{Name: "render." + key}, Origin: origin}
	_, err := s.Gate.Begin(s.T.Context(), s.agent, request)
	if refusal, ok := problem.As(err); ok && refusal.Code == "halted" {
		return true
	}
	s.OK(err)
	return false
}

// expectHalted checks what the gate answers to calls that name one of the traces and no root.
func (s studio) expectHalted(want bool, traces ...string) {
	s.T.Helper()
	for _, id := range traces {
		if got := s.isHalted(trace.Origin{TraceID: id}); got != want {
			s.T.Errorf("trace %s: halted is %t, want %t", id, got, want)
		}
	}
}

func TestAHaltReachesATraceAtAnyDepth(t *testing.T) {
	eachStudio(t, func(_ *testing.T, s studio) {
		level := func(depth int) string { return "level-" + strconv.Itoa(depth) }
		for depth := 1; depth <= 200; depth++ {
			s.link(level(depth), level(depth-1))
		}
		lift := s.halt(level(0))
		s.link(level(0), "episode")
		s.link("credits", "episode")
		s.expectHalted(true, level(0), level(64), level(65), level(79), level(200))
		s.expectHalted(false, "episode", "credits")
		lift()

		s.halt(level(100))
		s.expectHalted(true, level(100), level(101), level(200))
		s.expectHalted(false, level(99), level(0))
	})
}

func TestAHaltOnEitherParentStopsATrace(t *testing.T) {
	eachStudio(t, func(_ *testing.T, s studio) {
		s.link("shot", "episode")
		s.link("music", "episode")
		s.link("solo", "music")
		s.link("mix", "shot")
		s.link("mix", "music") // both ends are in one family already
		s.link("master", "mix")

		lift := s.halt("music")
		s.expectHalted(true, "solo", "mix", "master")
		s.expectHalted(false, "shot", "episode")
		lift()

		s.halt("shot")
		s.expectHalted(true, "mix", "master")
		s.expectHalted(false, "music", "solo")
	})
}

func TestAHaltInACycleStopsTheCycleAndWhatLiesUnderIt(t *testing.T) {
	eachStudio(t, func(_ *testing.T, s studio) {
		s.link("hen", "farm")
		s.link("cow", "farm")
		s.link("egg", "hen")
		s.link("chick", "egg")
		s.link("hen", "chick")
		s.link("feather", "hen")
		s.halt("chick")
		s.expectHalted(true, "hen", "egg", "chick", "feather")
		s.expectHalted(false, "farm", "cow")
	})
}

func TestAHaltOnAFormerRootKeepsItsWholeFamily(t *testing.T) {
	eachStudio(t, func(_ *testing.T, s studio) {
		s.link("take", "shot")
		s.link("cut", "shot")
		s.link("cut", "scene") // scene is the root of take now, though it is no parent of it
		s.halt("scene")
		s.link("scene", "reel")
		s.link("shot", "act")
		s.link("act", "episode")
		s.link("episode", "season")
		s.link("credits", "episode")
		s.link("retake", "take")
		s.expectHalted(true, "scene", "shot", "cut", "take", "retake")
		s.expectHalted(false, "credits", "episode", "season")
	})
}

func TestARepeatedLinkIsRecordedOnce(t *testing.T) {
	eachStudio(t, func(t *testing.T, s studio) {
		for range 3 {
			s.link("shot", "episode")
			s.link("music", "episode")
			s.link("solo", "music")
			s.link("mix", "shot")
			s.link("mix", "music")
		}
		if got := len(s.Events("traces.linked")); got != 5 {
			t.Errorf("five links made %d events", got)
		}
	})
}

func TestLinksBindOnlyInTheirOwnProject(t *testing.T) {
	eachStudio(t, func(_ *testing.T, s studio) {
		other := s.AddProject("other")
		elsewhere := desk{World: other, monitor: other.Machine("tempo", policy.Monitor)}
		elsewhere.link("shot", "episode")
		s.link("take", "shot")
		s.halt("episode")
		s.expectHalted(false, "take", "shot")
	})
}

// The replay that ends the test compares the rows of the migration with those that the events give.
func TestTheMigrationFindsTheLinksInTheLog(t *testing.T) {
	eachStudio(t, func(t *testing.T, s studio) {
		s.send(under(firing("Slow", "take", incident.Warning), "shot"), under(firing("Slow", `ü "x"`, ""), "shot"))
		s.link("cut", "shot")
		s.link("cut", "scene")
		s.halt("scene")
		s.link("scene", "episode")
		s.link("credits", "episode")

		folder := "sqlite"
		if s.Database.Options.PostgresURL != "" {
			folder = "postgres"
		}
		migration, err := migrations.Files.ReadFile(folder + "/00011_trace_links.sql")
		s.OK(err)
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
		s.OK(s.Store.Do(t.Context(), store.Command{Stream: s.Project, Actor: store.SystemActor, Run: migrateAgain}))
		s.expectHalted(true, "take", `ü "x"`, "cut")
		s.expectHalted(false, "credits")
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
func (s studio) teach(random *rand.Rand, m haltModel, links []incident.Link, tree bool) {
	for _, link := range links {
		switch random.IntN(3) {
		case 0:
			s.link(link.Trace, link.Parent)
		case 1:
			s.send(under(firing("Slow", link.Trace, incident.Warning), link.Parent))
		default:
			s.isHalted(trace.Origin{TraceID: link.Trace, RootTraceID: link.Parent})
		}
		m.above[link.Trace] = append(m.above[link.Trace], link.Parent)
		if tree {
			continue
		}
		for _, id := range m.traces {
			root, err := incident.RootOf(s.Read(), s.Project, id)
			s.OK(err)
			m.above[id] = append(m.above[id], root)
		}
	}
}

func TestAHaltStopsExactlyTheTracesUnderItInAnyOrderOfLinks(t *testing.T) {
	eachStudio(t, func(t *testing.T, s studio) {
		for seed := range uint64(12) {
			random := rand.New(rand.NewPCG(seed, 2))
			tree := seed%4 == 0
			m := newHaltModel(fmt.Sprintf("seed%d/", seed), 7)
			s.teach(random, m, m.randomLinks(random, tree), tree)
			if !tree {
				s.teach(random, m, m.randomLinks(random, tree)[:3], tree)
			}
			for _, halted := range m.traces {
				lift := s.halt(halted)
				for _, id := range m.traces {
					s.expectHalted(slices.Contains(m.covering(id), halted), id)
				}
				if t.Failed() {
					t.Fatalf("seed %d, with a halt on %s and the traces under %v", seed, halted, m.above)
				}
				lift()
			}
		}
	})
}
