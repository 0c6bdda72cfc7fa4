package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/anishathalye/porcupine"

	"github.com/sluice-console/sluice/client"
	"github.com/sluice-console/sluice/internal/testenv"
)

const (
	contestants  = 6
	movesOfEach  = 5
	contestLanes = 2 // contests that go on at once
)

// numberFrom reads a setting for a longer run of a test, or for another seed.
func numberFrom(t *testing.T, name string, usual int) int {
	t.Helper()
	if os.Getenv(name) == "" {
		return usual
	}
	n, err := strconv.Atoi(os.Getenv(name))
	if err != nil {
		t.Fatalf("%s must be a number: %v", name, err)
	}
	return n
}

func seeded(t *testing.T, stream int) *rand.Rand {
	t.Helper()
	return rand.New(rand.NewPCG(uint64(numberFrom(t, "SLUICE_TEST_SEED", 1)), uint64(stream)))
}

// arena runs contests against servers that come and go.
type arena struct {
	t        *testing.T
	tokens   [3]string     // the agent's, then the admins'
	patience time.Duration // after which a call counts as unanswered; none by default
	replicas []atomic.Pointer[replica]
	answered atomic.Int64

	mu       sync.Mutex
	contests []*contest
}

func newArena(t *testing.T, here installation, replicas int) *arena {
	t.Helper()
	tokens := [3]string{here.run(t, "token", "create", "agent", "--role", "agent"), here.person(t, "dana", "admin"), here.person(t, "omar", "admin")}
	return &arena{t: t, tokens: tokens, replicas: make([]atomic.Pointer[replica], replicas)}
}

// serve starts a server in one of the arena's places.
func (a *arena) serve(place int, here installation) *replica {
	a.t.Helper()
	server, url := here.serve(a.t)
	impatient := &http.Client{Timeout: a.patience, Transport: &http.Transport{MaxIdleConnsPerHost: contestants * contestLanes}}
	as := func(token string) *client.Client {
		return client.New(url, token, client.WithPatience(0), client.WithHTTPClient(impatient))
	}
	r := &replica{process: server, url: url, agent: as(a.tokens[0]), admins: [2]*client.Client{as(a.tokens[1]), as(a.tokens[2])}}
	a.replicas[place].Store(r)
	return r
}

func (a *arena) any(random *rand.Rand) *replica {
	return a.replicas[random.IntN(len(a.replicas))].Load()
}

// load plays one contest after another until stop is called.
func (a *arena) load(round int) (stop func()) {
	ctx, cancel := context.WithCancel(a.t.Context())
	var lanes sync.WaitGroup
	for lane := range contestLanes {
		random := seeded(a.t, 1+round*contestLanes+lane)
		lanes.Go(func() {
			for n := 0; ctx.Err() == nil; n++ {
				a.hold(ctx, &contest{name: fmt.Sprintf("c%d-%d-%d", round, lane, n), began: time.Now()}, random)
			}
		})
	}
	stop = func() { cancel(); lanes.Wait() }
	a.t.Cleanup(stop)
	return stop
}

func (a *arena) hold(ctx context.Context, c *contest, random *rand.Rand) {
	if !persist(ctx, func() bool { return c.open(ctx, a.any(random)) == nil }) {
		return
	}
	a.mu.Lock()
	a.contests = append(a.contests, c)
	a.mu.Unlock()
	var callers sync.WaitGroup
	for range contestants {
		own := rand.New(rand.NewPCG(random.Uint64(), 0))
		callers.Go(func() { a.contend(ctx, c, own) })
	}
	callers.Wait()
}

// persist tries until it succeeds, or reports that ctx ended first.
func persist(ctx context.Context, try func() bool) bool {
	for ; ctx.Err() == nil; time.Sleep(20 * time.Millisecond) {
		if try() {
			return true
		}
	}
	return false
}

func (a *arena) contend(ctx context.Context, c *contest, random *rand.Rand) {
	m := randomMove(random)
	for i := 0; i < movesOfEach && ctx.Err() == nil; i++ {
		switch answer := c.play(ctx, a.any(random), m); answer {
		case "", noAnswer: // every open call multiplies the orders to check, so none is wasted on a server known to be away
			persist(ctx, func() bool { return c.play(ctx, a.any(random), move{verb: readsReview}) != "" })
			m = randomMove(random)
		case "proceed":
			a.answered.Add(1)
			m.verb, m.what = reports, []string{"succeeded", "failed"}[random.IntN(2)]
		default:
			a.answered.Add(1)
			m = randomMove(random)
		}
	}
}

func randomMove(random *rand.Rand) move {
	switch n := random.IntN(10); {
	case n < 2:
		return move{verb: decides, which: random.IntN(2), what: []string{"approve", "approve", "approve", "reject"}[random.IntN(4)]}
	case n < 7:
		return move{verb: begins, which: random.IntN(contestKeys), attempt: fmt.Sprintf("%x", random.Uint64())}
	case n < 9:
		return move{verb: topsUp, which: random.IntN(contestTopUps)}
	default:
		return move{verb: readsBudget}
	}
}

// progresses waits for some more calls to be answered.
func (a *arena) progresses(calls int64) {
	a.t.Helper()
	goal := a.answered.Load() + calls
	testenv.Eventually(a.t, "calls to be answered", func() bool { return a.answered.Load() >= goal })
}

// judge reads how every contest stands, so that a lost write shows, and checks each history against the model.
// It returns how often each answer came, and forgets those contests.
func (a *arena) judge() map[string]int {
	a.t.Helper()
	answers, random := map[string]int{}, seeded(a.t, 0)
	for _, c := range a.contests {
		for _, op := range c.history {
			if m := op.Input.(move); m.verb != readsBudget && m.verb != readsReview {
				answers[op.Output.(string)]++
			}
		}
		reads := []move{{verb: readsReview}, {verb: readsBudget}}
		for key := range contestKeys {
			reads = append(reads, move{verb: readsAttempt, which: key})
		}
		for _, m := range reads {
			testenv.Eventually(a.t, "a last read", func() bool { return c.play(a.t.Context(), a.any(random), m) != "" })
		}
		if verdict := porcupine.CheckOperationsTimeout(contestModel, ended(c.history), time.Minute); verdict != porcupine.Ok {
			a.t.Fatalf("no order of these calls explains their answers (%s):\n%s", verdict, c)
		}
	}
	a.contests = nil
	return answers
}
