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
	callersPerContest = 6
	movesPerCaller    = 5
	parallelContests  = 2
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

// clusterFixture runs contests against servers that come and go.
type clusterFixture struct {
	t        *testing.T
	tokens   [3]string     // the agent's, then the admins'
	patience time.Duration // after which a call counts as unanswered; none by default
	replicas []atomic.Pointer[replica]
	answered atomic.Int64

	mu       sync.Mutex
	contests []*contest
}

func newClusterFixture(t *testing.T, here installation, replicas int) *clusterFixture {
	t.Helper()
	tokens := [3]string{
		here.run(t, "token", "create", "agent", "--role", "agent"),
		here.person(t, "dana", "admin"),
		here.person(t, "omar", "admin"),
	}
	return &clusterFixture{t: t, tokens: tokens, replicas: make([]atomic.Pointer[replica], replicas)}
}

// serve starts a server as the replica with that number, in place of any earlier one.
func (f *clusterFixture) serve(place int, here installation) *replica {
	f.t.Helper()
	server, url := here.serve(f.t)
	impatient := &http.Client{
		Timeout:   f.patience,
		Transport: &http.Transport{MaxIdleConnsPerHost: callersPerContest * parallelContests},
	}
	as := func(token string) *client.Client {
		return client.New(url, token, client.WithPatience(0), client.WithHTTPClient(impatient))
	}
	r := &replica{
		process: server,
		url:     url,
		agent:   as(f.tokens[0]),
		admins:  [2]*client.Client{as(f.tokens[1]), as(f.tokens[2])},
	}
	f.replicas[place].Store(r)
	return r
}

func (f *clusterFixture) anyReplica(random *rand.Rand) *replica {
	return f.replicas[random.IntN(len(f.replicas))].Load()
}

// load plays one contest after another until stop is called.
func (f *clusterFixture) load(round int) (stop func()) {
	ctx, cancel := context.WithCancel(f.t.Context())
	var workers sync.WaitGroup
	for worker := range parallelContests {
		random := seeded(f.t, 1+round*parallelContests+worker)
		workers.Go(func() {
			for n := 0; ctx.Err() == nil; n++ {
				f.runContest(ctx, &contest{name: fmt.Sprintf("c%d-%d-%d", round, worker, n), began: time.Now()}, random)
			}
		})
	}
	stop = func() {
		cancel()
		workers.Wait()
	}
	f.t.Cleanup(stop)
	return stop
}

// runContest opens a contest, and lets several callers make their calls about it at the same time.
func (f *clusterFixture) runContest(ctx context.Context, c *contest, random *rand.Rand) {
	if !retry(ctx, func() bool { return c.open(ctx, f.anyReplica(random)) == nil }) {
		return
	}
	f.mu.Lock()
	f.contests = append(f.contests, c)
	f.mu.Unlock()
	var callers sync.WaitGroup
	for range callersPerContest {
		own := rand.New(rand.NewPCG(random.Uint64(), 0))
		callers.Go(func() { f.makeMoves(ctx, c, own) })
	}
	callers.Wait()
}

// retry tries until it succeeds, or reports that ctx ended first.
func retry(ctx context.Context, try func() bool) bool {
	for ; ctx.Err() == nil; time.Sleep(20 * time.Millisecond) {
		if try() {
			return true
		}
	}
	return false
}

func (f *clusterFixture) makeMoves(ctx context.Context, c *contest, random *rand.Rand) {
	m := randomMove(random)
	for range movesPerCaller {
		if ctx.Err() != nil {
			return
		}
		switch answer := c.play(ctx, f.anyReplica(random), m); answer {
		case "", noAnswer:
			// Every unanswered call multiplies the orders to check. So wait for a server with reads, which are
			// left out of the history when they get no answer.
			retry(ctx, func() bool { return c.play(ctx, f.anyReplica(random), move{verb: readsReview}) != "" })
			m = randomMove(random)
		case "proceed":
			f.answered.Add(1)
			m.verb = reports
			m.what = []string{"succeeded", "failed"}[random.IntN(2)]
		default:
			f.answered.Add(1)
			m = randomMove(random)
		}
	}
}

func randomMove(random *rand.Rand) move {
	switch n := random.IntN(10); {
	case n < 2:
		choices := []string{"approve", "approve", "approve", "reject"}
		return move{verb: decides, which: random.IntN(2), what: choices[random.IntN(len(choices))]}
	case n < 7:
		return move{verb: begins, which: random.IntN(contestKeys), attempt: fmt.Sprintf("%x", random.Uint64())}
	case n < 9:
		return move{verb: topsUp, which: random.IntN(contestTopUps)}
	default:
		return move{verb: readsBudget}
	}
}

// awaitAnswers waits for some more calls to be answered.
func (f *clusterFixture) awaitAnswers(calls int64) {
	f.t.Helper()
	goal := f.answered.Load() + calls
	testenv.Eventually(f.t, "calls to be answered", func() bool { return f.answered.Load() >= goal })
}

// checkHistories reads how every contest stands, so that a lost write shows, and checks each history against the model.
// It returns how often each answer came, and forgets those contests.
func (f *clusterFixture) checkHistories() map[string]int {
	f.t.Helper()
	answers := map[string]int{}
	random := seeded(f.t, 0)
	for _, c := range f.contests {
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
			testenv.Eventually(f.t, "a last read", func() bool { return c.play(f.t.Context(), f.anyReplica(random), m) != "" })
		}
		verdict := porcupine.CheckOperationsTimeout(contestModel, ended(c.history), time.Minute)
		if verdict != porcupine.Ok {
			f.t.Fatalf("no order of these calls explains their answers (%s):\n%s", verdict, c)
		}
	}
	f.contests = nil
	return answers
}
