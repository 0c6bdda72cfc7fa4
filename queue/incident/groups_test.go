package incident_test

import (
	"fmt"
	"math/bits"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/sluice-console/sluice/internal/testenv"
	"github.com/sluice-console/sluice/internal/trace"
	"github.com/sluice-console/sluice/queue/gate"
	"github.com/sluice-console/sluice/queue/incident"
	"github.com/sluice-console/sluice/store/storetest"
)

func nth(prefix string, depth int) string { return fmt.Sprintf("%s/%05d", prefix, depth) }

// chainOrders are the orders in which the links of a chain may come. Each rearranges the depths 1, 2, 3 and so on.
var chainOrders = map[string]func(depths []int){
	"parent first": func([]int) {},
	"child first":  slices.Reverse[[]int],
	"shuffled": func(depths []int) {
		rand.New(rand.NewPCG(1, 1)).Shuffle(len(depths), func(i, j int) { depths[i], depths[j] = depths[j], depths[i] })
	},
	"halves of like size": func(depths []int) {
		slices.SortStableFunc(depths, func(a, b int) int { return bits.TrailingZeros(uint(a)) - bits.TrailingZeros(uint(b)) })
	},
	"long runs, child first": func(depths []int) {
		slices.Reverse(depths)
		slices.SortStableFunc(depths, func(a, b int) int { return min(b%40, 1) - min(a%40, 1) })
	},
}

// chain gives the spans that put each trace under the one before it.
func chain(prefix string, links int, order func([]int)) (spans []incident.Span) {
	depths := make([]int, links)
	for i := range depths {
		depths[i] = i + 1
	}
	order(depths)
	for _, depth := range depths {
		spans = append(spans, incident.Span{TraceID: nth(prefix, depth), SpanID: "s", StartedBy: nth(prefix, depth-1)})
	}
	return spans
}

func TestAChainCostsTheSameForEachLinkInAnyOrder(t *testing.T) {
	testenv.Slow(t, "it sends 6,000 links")
	for name, order := range chainOrders {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			const links = 1200
			log := &storetest.StatementLog{}
			f := newCountingFixture(t, log)
			rows := f.rowsChangedBy(func() { f.export(chain("c", links, order)...) })
			statements := len(log.Take())
			if rows > 30*links || statements > 30*links {
				t.Errorf("each link changed %d rows, with %d statements", rows/links, statements/links)
			}
			for depth := range links + 1 {
				if root, err := incident.RootOf(f.Read(), f.Project, nth("c", depth)); root != nth("c", 0) {
					t.Fatalf("trace %d has the root %q: %v", depth, root, err)
				}
			}
		})
	}
}

func TestHaltsBindALongChainInAnyOrder(t *testing.T) {
	testenv.Slow(t, "it sends 500 links")
	eachGateFixture(t, func(_ *testing.T, f gateFixture) {
		for name, order := range chainOrders {
			f.export(chain(name, 100, order)...)
			lift := f.halt(nth(name, 0))
			f.expectHalted(true, nth(name, 0), nth(name, 1), nth(name, 50), nth(name, 100))
			lift()
			for _, depth := range []int{32, 68, 69} { // A group is named after a trace near one of these.
				lift = f.halt(nth(name, depth))
				f.expectHalted(true, nth(name, depth), nth(name, 100))
				f.expectHalted(false, nth(name, depth-1), nth(name, 0))
				lift()
			}
		}
	})
}

func fan(root string, leaves int) (spans []incident.Span) {
	for i := range leaves {
		spans = append(spans, incident.Span{TraceID: nth(root, i), SpanID: "s", StartedBy: root})
	}
	return spans
}

func TestJoiningLargeFamiliesChangesAPieceOfRows(t *testing.T) {
	t.Parallel()
	f := newCountingFixture(t, &storetest.StatementLog{})
	f.export(slices.Concat(fan("shot", 1000), fan("episode", 1000))...)
	if rows := f.rowsChangedBy(func() { f.linkInCommand("shot", "episode") }); rows > 300 {
		t.Errorf("the link changed %d rows", rows)
	}
}

func TestAFamilyInSeveralGroupsIsOneFamily(t *testing.T) {
	testenv.Slow(t, "it sends 1,850 links")
	eachGateFixture(t, func(t *testing.T, f gateFixture) {
		f.export(slices.Concat(fan("shot", 900), fan("episode", 950))...)
		last := nth("shot", 899)
		f.report(f.begin(render("one", last, "acme")), gate.Unknown)
		f.link("shot", "episode")
		f.send(firing("Slow", last, incident.Warning), firing("Slow", nth("episode", 0), incident.Warning))

		// The second link closes a cycle, which gives the family a root that it has had before.
		for _, step := range [][3]string{{"episode", "season", "season"}, {"season", "shot", "episode"}} {
			child, parent, want := step[0], step[1], step[2]
			f.link(child, parent)
			found := f.list(incident.Filter{Trace: nth("episode", 7)})
			if len(found) != 2 {
				t.Fatalf("got %+v, want the incidents of the root and of the vendor", found)
			}
			own := found[slices.IndexFunc(found, func(i incident.Summary) bool { return i.Vendor == "" })]
			if unknown := f.story(own.ID).Work.Unknown; own.RootTraceID != want || unknown != 1 {
				t.Errorf("the root is %s with %d unknown, want %s with 1", own.RootTraceID, unknown, want)
			}
			lift := f.halt(want)
			f.expectHalted(true, last, nth("shot", 0), nth("episode", 949))
			lift()
			if f.isHalted(trace.Origin{TraceID: last}) {
				t.Error("a lifted halt still binds")
			}
		}
	})
}

func TestLargeFamiliesHaveTheSameRootsInAnyOrderOfLinks(t *testing.T) {
	eachFixture(t, func(t *testing.T, f fixture) {
		const traces = 200
		random := rand.New(rand.NewPCG(3, 3))
		links := make([][2]int, traces)
		for i := range links {
			links[i] = [2]int{random.IntN(traces), random.IntN(traces)}
		}
		rootsAfter := func(prefix string) (roots []string) {
			random.Shuffle(len(links), func(i, j int) { links[i], links[j] = links[j], links[i] })
			var spans []incident.Span
			for _, link := range links {
				spans = append(spans, incident.Span{TraceID: nth(prefix, link[0]), StartedBy: nth(prefix, link[1])})
			}
			f.export(spans...)
			for n := range traces {
				root, err := incident.RootOf(f.Read(), f.Project, nth(prefix, n))
				f.OK(err)
				roots = append(roots, root[len(prefix):])
			}
			return roots
		}
		if first, second := rootsAfter("a"), rootsAfter("b"); !slices.Equal(first, second) {
			t.Errorf("the roots are\n%v\nand in another order\n%v", first, second)
		}
		if len(f.Events("traces.grouped")) == 0 {
			t.Error("no family was large")
		}
	})
}
