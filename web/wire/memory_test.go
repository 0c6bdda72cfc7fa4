package wire

import (
	"bytes"
	"context"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sluice-console/sluice/internal/clock"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/store"
)

// fixture serves requests inside a synctest bubble, where time.Sleep moves a fake clock.
type fixture struct {
	t      *testing.T
	tokens *Tokens
	calls  []*call
}

func withFixture(t *testing.T, test func(t *testing.T, f *fixture)) {
	synctest.Test(t, func(t *testing.T) {
		f := &fixture{t: t, tokens: NewTokens(nil, clock.System{}, Limits{})}
		test(t, f)
		for _, c := range f.calls {
			c.end()
		}
		m := f.tokens.memory
		for _, l := range []lane{m.people, m.urgent, m.others} {
			for _, a := range []*allowance{l.turns, l.bodies, l.decoding, l.answers} {
				if a == nil {
					continue
				}
				if a.used != 0 || len(a.held)+len(a.waiting) != 0 {
					t.Errorf("%d bytes were not given back: %v", a.used, a.held)
				}
			}
		}
	})
}

// call is a request that holds its memory until end.
type call struct {
	*httptest.ResponseRecorder
	request  *http.Request
	exchange *Exchange
	end      func()

	mu   sync.Mutex
	done bool
	err  error
}

// SetReadDeadline fails a blocked read, as a connection does.
func (c *call) SetReadDeadline(time.Time) error { return c.request.Body.Close() }

// state is "waiting", "read", or the status of the refusal with its Retry-After.
func (c *call) state() string {
	synctest.Wait()
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case !c.done:
		return "waiting"
	case c.err == nil:
		return "read"
	}
	p := ProblemFor(c.err, slog.Default())
	return p.Title + ", retry after " + p.GetHeaders().Get("Retry-After")
}

const refused = "Service Unavailable, retry after 1"

func agent(name string) policy.Actor {
	return policy.Actor{Kind: policy.ActorKind(policy.Agent), Name: name, TokenID: name}
}

var (
	dana     = policy.Actor{Kind: policy.Person, Name: "dana", TokenID: "dana"}
	fullFile = make([]byte, MaxFile)
)

func post(path string, body []byte) *http.Request {
	return httptest.NewRequest(http.MethodPost, path, bytes.NewReader(body))
}

func (f *fixture) start(sender policy.Actor, r *http.Request) *call {
	ctx, hangUp := context.WithCancel(f.t.Context())
	c := &call{ResponseRecorder: httptest.NewRecorder()}
	c.request, c.exchange = f.tokens.Begin(r.WithContext(ctx))
	c.exchange.Actor = sender
	c.exchange.Pace(c)
	c.end = func() {
		hangUp()
		_ = r.Body.Close()
		synctest.Wait()
	}
	go func() {
		_, err := ReadBody(c.request, MaxFile)
		c.mu.Lock()
		c.done, c.err = true, err
		c.mu.Unlock()
		if err == nil {
			<-ctx.Done()
		}
		f.tokens.End(c.exchange)
	}()
	synctest.Wait()
	f.calls = append(f.calls, c)
	return c
}

// trickle starts the largest upload, of which one piece comes each second.
func (f *fixture) trickle(sender policy.Actor, piece int) *call {
	body, out := io.Pipe()
	r := httptest.NewRequest(http.MethodPost, "/api/v1/files", body)
	r.ContentLength = MaxFile
	stop := make(chan struct{})
	go func() {
		for size := 2 * smallBody; ; size = piece {
			if _, err := out.Write(fullFile[:size]); err != nil {
				return
			}
			select {
			case <-stop:
				return
			case <-time.After(time.Second):
			}
		}
	}()
	c := f.start(sender, r)
	end := c.end
	c.end = sync.OnceFunc(func() {
		close(stop)
		end()
	})
	return c
}

func (f *fixture) expect(want string, calls ...*call) {
	f.t.Helper()
	for i, c := range calls {
		if got := c.state(); got != want {
			f.t.Fatalf("call %d: got %q, want %q", i, got, want)
		}
	}
}

func TestUploadsTakeTurnsAndAreRefusedOnlyAfterAWait(t *testing.T) {
	withFixture(t, func(t *testing.T, f *fixture) {
		first := f.start(agent("a"), post("/api/v1/files", fullFile))
		second := f.start(agent("a"), post("/api/v1/files", fullFile))
		third := f.start(agent("a"), post("/api/v1/files", fullFile))
		unsent := bytes.NewReader(fullFile)
		fourth := f.start(agent("a"), httptest.NewRequest(http.MethodPost, "/api/v1/files", unsent))
		f.expect("read", first)
		f.expect("waiting", second, third, fourth)
		if read := MaxFile - unsent.Len(); read > 2*smallBody {
			t.Errorf("%d bytes were read with no reservation", read)
		}

		time.Sleep(maxMemoryWait - time.Second)
		first.end()
		f.expect("read", second)
		time.Sleep(time.Second)
		f.expect("waiting", third)
		f.expect(refused, fourth)
		if unsent.Len() > 0 {
			t.Error("the sender was refused while it was still sending")
		}
	})
}

func TestOneTokenLeavesRoomForOthers(t *testing.T) {
	withFixture(t, func(_ *testing.T, f *fixture) {
		for range 20 {
			f.start(agent("flood"), post("/api/v1/files", fullFile))
		}
		f.expect("read", f.start(agent("other"), post("/api/v1/reviews", fullFile[:MaxJSON])))
	})
}

func TestPeopleAndResultsPassWhileAgentsHoldAllTheirMemory(t *testing.T) {
	withFixture(t, func(_ *testing.T, f *fixture) {
		for _, name := range []string{"a", "a", "b", "b", "c", "c", "d"} {
			f.start(agent(name), post("/api/v1/files", fullFile))
		}
		f.expect("waiting", f.start(agent("a"), post("/api/v1/reviews", []byte("{}"))))
		f.expect("read",
			f.start(agent("a"), post("/api/v1/actions/1/result", fullFile[:MaxJSON])),
			f.start(agent("a"), post("/api/v1/actions/1/heartbeat", []byte("{}"))),
			f.start(agent("a"), post("/api/v1/halts", []byte("{}"))),
			f.start(dana, post("/api/v1/files", fullFile)),
			f.start(dana, post("/api/v1/reviews/1/decision", []byte("{}"))),
			f.start(policy.Actor{}, post("/login", []byte("username=dana"))),
		)
	})
}

func TestAResultWaitsAsLongAsItTakes(t *testing.T) {
	withFixture(t, func(_ *testing.T, f *fixture) {
		send := func() *call { return f.start(agent("a"), post("/api/v1/actions/1/result", fullFile[:MaxJSON])) }
		first, _, third := send(), send(), send()
		time.Sleep(10 * maxMemoryWait)
		f.expect("waiting", third)
		first.end()
		f.expect("read", third)
	})
}

func TestABodyCountsForWhatItInflatesAndDecodesTo(t *testing.T) {
	for name, body := range map[string][]byte{"inflated": fullFile, "decoded": bytes.Repeat([]byte("{},"), 300_000)} {
		t.Run(name, func(t *testing.T) {
			withFixture(t, func(_ *testing.T, f *fixture) {
				send := func() *call {
					r := post("/api/v1/alerts", deflated(body))
					r.Header.Set("Content-Encoding", "gzip")
					return f.start(agent("a"), r)
				}
				first, second := send(), send()
				f.expect("read", first)
				f.expect("waiting", second)
				first.exchange.Answering()
				f.expect("read", second)
			})
		})
	}
}

func TestASlowSenderIsCutOffOnlyWhenItsMemoryIsWanted(t *testing.T) {
	withFixture(t, func(_ *testing.T, f *fixture) {
		slow := f.trickle(agent("slow"), 1)
		var steady []*call
		for _, name := range []string{"a", "a", "b", "b", "c"} {
			steady = append(steady, f.trickle(agent(name), paceBytes/2))
		}
		time.Sleep(10 * paceInterval)
		f.expect("waiting", slow)

		late := f.start(agent("late"), post("/api/v1/reviews", fullFile[:MaxJSON]))
		f.expect("waiting", late)
		time.Sleep(paceInterval)
		f.expect(refused, slow)
		f.expect("read", late)
		f.expect("waiting", steady...)
	})
}

func TestOnlyASmallRequestMayWaitForAPerson(t *testing.T) {
	withFixture(t, func(t *testing.T, f *fixture) {
		small := f.start(agent("a"), post("/mcp", []byte("{}")))
		if !PrepareToWait(small.request.Context()) || f.tokens.memory.others.decoding.used != 0 {
			t.Error("a small request must wait, and hold nothing")
		}
		if large := f.start(agent("a"), post("/mcp", fullFile[:MaxJSON])); PrepareToWait(large.request.Context()) {
			t.Error("a large request may wait")
		}
	})
}

func TestTheHolderWithLeastGoesNext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a := newAllowance(10, 8, time.Minute)
		granted := make(chan string, 2)
		reserve := func(name string, size int64) {
			go func() {
				if _, err := a.reserve(t.Context(), holder{name: name}, size); err == nil {
					granted <- name
				}
			}()
			synctest.Wait()
		}
		first, firstErr := a.reserve(t.Context(), holder{name: "busy"}, 5)
		second, secondErr := a.reserve(t.Context(), holder{name: "other"}, 5)
		if err := errors.Join(firstErr, secondErr); err != nil {
			t.Fatal(err)
		}
		reserve("busy", 1)
		reserve("large", 6)
		second.release()
		synctest.Wait()
		if len(granted) > 0 {
			t.Fatalf("%s took the room that the large request is waiting for", <-granted)
		}
		first.release()
		synctest.Wait()
		if len(granted) != 2 {
			t.Errorf("%d requests were granted, want both", len(granted))
		}
	})
}

// stalledReader is a caller that takes none of its answer until it is cut off.
type stalledReader struct {
	http.ResponseWriter
	cutOff chan struct{}
}

func (s stalledReader) Write([]byte) (int, error) {
	<-s.cutOff
	return 0, os.ErrDeadlineExceeded
}

func (s stalledReader) SetWriteDeadline(time.Time) error {
	close(s.cutOff)
	return nil
}

func TestAStalledDownloadIsCutOffOnlyWhenItsMemoryIsWanted(t *testing.T) {
	withFixture(t, func(t *testing.T, f *fixture) {
		ended := make(chan error, 2)
		download := func(w http.ResponseWriter) {
			r, exchange := f.tokens.Begin(httptest.NewRequest(http.MethodGet, "/api/v1/files/1", nil))
			defer f.tokens.End(exchange)
			if err := store.ReserveMemory(LimitReads(r, agent("a")), 2*MaxFile); err != nil {
				ended <- err
				return
			}
			_, err := exchange.Pace(w).Write(fullFile[:MaxJSON])
			ended <- err
		}
		go download(stalledReader{httptest.NewRecorder(), make(chan struct{})})
		time.Sleep(10 * paceInterval)
		synctest.Wait()
		go download(httptest.NewRecorder())
		synctest.Wait()
		if len(ended) > 0 {
			t.Fatalf("a download ended early, with %v", <-ended)
		}
		if stalled, next := <-ended, <-ended; !errors.Is(stalled, os.ErrDeadlineExceeded) || next != nil {
			t.Errorf("the stalled download ended with %v, and the next with %v", stalled, next)
		}
		synctest.Wait()
	})
}

func TestAReadKeepsItsLargestReservationUntilItsAnswerIsReady(t *testing.T) {
	withFixture(t, func(t *testing.T, f *fixture) {
		r, exchange := f.tokens.Begin(httptest.NewRequest(http.MethodGet, "/api/v1/reviews", nil))
		defer f.tokens.End(exchange)
		ctx := LimitReads(r, agent("a"))
		answers := f.tokens.memory.others.answers
		for _, size := range []int{MaxJSON, store.PageBytes, MaxJSON} {
			if err := store.ReserveMemory(ctx, size); err != nil {
				t.Fatal(err)
			}
		}
		if answers.used != store.PageBytes {
			t.Errorf("the read holds %d bytes, want a page", answers.used)
		}
		KeepAnswer(ctx, 100)
		if answers.used != 100 {
			t.Errorf("an answer of 100 bytes holds %d", answers.used)
		}
	})
}

func TestATokensCommandsTakeTurnsAndDelayNobodyElse(t *testing.T) {
	withFixture(t, func(t *testing.T, f *fixture) {
		var exchanges []*Exchange
		var admitted atomic.Int64
		send := func(sender policy.Actor, r *http.Request) (wasAdmitted bool) {
			before := admitted.Load()
			r, exchange := f.tokens.Begin(r)
			exchanges = append(exchanges, exchange)
			go func() {
				if err := f.tokens.admit(r, sender); err != nil {
					t.Error(err)
				}
				admitted.Add(1)
			}()
			synctest.Wait()
			return admitted.Load() > before
		}
		for range turnsPerToken {
			send(agent("a"), post("/api/v1/reviews", nil))
		}
		if send(agent("a"), post("/api/v1/reviews", nil)) {
			t.Error("a command was admitted with no turn free")
		}
		for name, wasAdmitted := range map[string]bool{
			"its result":    send(agent("a"), post("/api/v1/actions/1/result", nil)),
			"its read":      send(agent("a"), httptest.NewRequest(http.MethodGet, "/api/v1/me", nil)),
			"another token": send(agent("b"), post("/api/v1/reviews", nil)),
			"a person":      send(dana, post("/api/v1/reviews", nil)),
		} {
			if !wasAdmitted {
				t.Errorf("%s had to wait", name)
			}
		}

		exchanges[0].Answering()
		synctest.Wait()
		if int(admitted.Load()) != len(exchanges) {
			t.Error("the waiting command did not get the turn that an answer freed")
		}
		for _, exchange := range exchanges {
			f.tokens.End(exchange)
		}
	})
}
