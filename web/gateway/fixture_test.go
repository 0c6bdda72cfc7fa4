package gateway_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/sluice-console/sluice/internal/testenv"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/gate"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/store"
	"github.com/sluice-console/sluice/web/gateway/upstream"
	"github.com/sluice-console/sluice/web/webtest"
)

const (
	bankKey = "sk_live_4eC39/HqLyjWDarjtT1zdp7dc"
	refunds = "/gateway/bank/v1/refunds"
	charge  = "/gateway/bank/v1/charges/ch_1"

	approveRefunds = "rules: [{name: refunds, when: action.name == 'refund.issue', auto_approve: true}]"
)

// bank is a vendor that keeps its own books.
type bank struct {
	URL string

	mu       sync.Mutex
	received []received
	// refunds holds the body of each refund that took effect.
	refunds []string
	byKey   map[string]int
	// fault, if it is set, answers in place of the bank. It may call commit to let the refund take effect.
	fault func(w http.ResponseWriter, r *http.Request, commit func())
}

type received struct {
	method, target, body string
	header               http.Header
}

func newBank(t *testing.T) *bank {
	b := &bank{byKey: map[string]int{}}
	server := httptest.NewServer(b)
	t.Cleanup(server.Close)
	b.URL = server.URL
	return b
}

func (b *bank) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	b.mu.Lock()
	b.received = append(b.received, received{r.Method, r.RequestURI, string(body), r.Header})
	fault := b.fault
	b.mu.Unlock()
	w.Header().Set("Content-Type", "application/json")
	switch {
	case r.Header.Get("Authorization") != "Bearer "+bankKey:
		http.Error(w, `{"error": {"message": "wrong key"}}`, http.StatusUnauthorized)
	case fault != nil:
		fault(w, r, func() { b.commit(r, body) })
	case r.Method == http.MethodGet:
		fmt.Fprint(w, `{"id": "ch_1", "object": "charge"}`)
	default:
		fmt.Fprintf(w, `{"id": "re_%d", "object": "refund"}`, b.commit(r, body))
	}
}

// commit books a refund, once for each idempotency key, and returns its number.
func (b *bank) commit(r *http.Request, body []byte) int {
	b.mu.Lock()
	defer b.mu.Unlock()
	key := r.Header.Get("Idempotency-Key")
	if key == "" || b.byKey[key] == 0 {
		b.refunds = append(b.refunds, string(body))
		b.byKey[key] = len(b.refunds)
	}
	return b.byKey[key]
}

func (b *bank) failWith(fault func(w http.ResponseWriter, r *http.Request, commit func())) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.fault = fault
}

func (b *bank) answerWith(status int) {
	b.failWith(func(w http.ResponseWriter, _ *http.Request, _ func()) {
		w.WriteHeader(status)
		fmt.Fprint(w, `{"error": {"message": "the bank says no"}}`)
	})
}

func dropReply(_ http.ResponseWriter, _ *http.Request, commit func()) {
	commit()
	panic(http.ErrAbortHandler)
}

// stall keeps each call waiting until the returned function is called.
func (b *bank) stall() (release func()) {
	released := make(chan struct{})
	b.failWith(func(w http.ResponseWriter, r *http.Request, commit func()) {
		commit()
		select {
		case <-released:
			fmt.Fprint(w, `{"id": "re_slow"}`)
		case <-r.Context().Done():
		}
	})
	return func() { close(released) }
}

func (b *bank) calls() []received {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.Clone(b.received)
}

// bankFixture is a site with a bank behind its gateway.
type bankFixture struct {
	*webtest.Site
	t       *testing.T
	bank    *bank
	dana    policy.Actor
	token   string
	agent   *webtest.Caller
	monitor *webtest.Caller
}

// eachBank runs a test on both databases. Unless the test calls use, the gateway holds no call for a person.
func eachBank(t *testing.T, test func(t *testing.T, f *bankFixture)) {
	t.Helper()
	webtest.Each(t, func(t *testing.T, s *webtest.Site) { test(t, newBankFixture(t, s)) })
}

func newBankFixture(t *testing.T, s *webtest.Site) *bankFixture {
	f := &bankFixture{Site: s, t: t, bank: newBank(t), dana: s.Person("dana", policy.Admin)}
	f.token = s.MachineToken("support", policy.Agent)
	f.agent = f.inRun("run-1")
	f.monitor = s.WithToken(s.MachineToken("monitor", policy.Monitor))
	f.use("wait: 0s")
	return f
}

const bankFile = `upstreams:
  bank:
    kind: http
    url: ${BANK_URL}
    headers: {Authorization: "Bearer ${BANK_KEY}"}
    forward_headers: [Bank-Account]
    routes:
      - {match: "POST /v1/refunds", action: refund.issue}
      - {match: "PUT /v1/refunds", action: refund.issue}
      - {match: "POST /v1/notes", action: note.add, repeatable: true}
      - {match: "GET /v1/charges/{id}", read_only: true}
`

// use puts the bank's upstream in force, with more settings.
func (f *bankFixture) use(settings ...string) {
	f.t.Helper()
	f.Server.Gateway().Use(f.upstreams(settings...))
}

func (f *bankFixture) upstreams(settings ...string) []*upstream.Upstream {
	f.t.Helper()
	text := bankFile + "    " + strings.Join(settings, "\n    ")
	upstreams, err := upstream.Parse([]byte(text), func(name string) (string, bool) {
		return map[string]string{"BANK_URL": f.bank.URL, "BANK_KEY": bankKey}[name], true
	})
	f.OK(err)
	return upstreams
}

func (f *bankFixture) inRun(run string) *webtest.Caller {
	caller := f.WithToken(f.token)
	caller.Header.Set("Sluice-Run-Id", run)
	return caller
}

func (f *bankFixture) withKey(key string) *webtest.Caller {
	caller := f.inRun("run-1")
	caller.Header.Set("Idempotency-Key", key)
	return caller
}

// wantBank checks how often the bank has been called, and how many refunds have taken effect.
func (f *bankFixture) wantBank(calls, effects int) {
	f.t.Helper()
	f.bank.mu.Lock()
	defer f.bank.mu.Unlock()
	if len(f.bank.received) != calls || len(f.bank.refunds) != effects {
		f.t.Fatalf("the bank has had %d calls with %d effects, want %d with %d",
			len(f.bank.received), len(f.bank.refunds), calls, effects)
	}
}

// pending wants an answer to say that the call waits for a person, and returns its review's ID.
func (f *bankFixture) pending(answer webtest.Response) string {
	f.t.Helper()
	return answer.Want(http.StatusConflict, `"code":"approval_pending"`).Field("review_id")
}

func (f *bankFixture) action(id string) gate.Action {
	f.t.Helper()
	a, err := gate.Find(f.Read(), f.Project, id)
	f.OK(err)
	return a
}

// held waits until the gateway has opened its nth review, and returns that one's ID.
func (f *bankFixture) held(n int) string {
	f.t.Helper()
	testenv.Eventually(f.t, "a call to be held", func() bool { return len(f.Events("review.relayed")) >= n })
	return f.Events("review.relayed")[n-1].Subject
}

func (f *bankFixture) awaitBankCall() {
	f.t.Helper()
	testenv.Eventually(f.t, "the bank to be called", func() bool { return len(f.bank.calls()) > 0 })
}

// awaitOpen waits until a server is serving exactly n requests to the gateway.
func (f *bankFixture) awaitOpen(site string, n int) {
	f.t.Helper()
	monitor := f.monitor.At(site)
	testenv.Eventually(f.t, fmt.Sprint(n, " open requests"), func() bool {
		for line := range strings.Lines(monitor.Get("/metrics").Body) {
			if strings.HasPrefix(line, "sluice_waits_open") {
				return strings.HasSuffix(line, fmt.Sprintf(" %d\n", n))
			}
		}
		return false
	})
}

// start makes a refund in the background. The channel gives the status and the body, or the error.
func (f *bankFixture) start(ctx context.Context, site string) <-chan string {
	f.t.Helper()
	return f.startWith(ctx, site, twenty)
}

func (f *bankFixture) startWith(ctx context.Context, site, body string) <-chan string {
	f.t.Helper()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, site+refunds, strings.NewReader(body))
	f.OK(err)
	request.Header = f.agent.Header.Clone()
	request.Header.Set("Content-Type", "application/json")
	result := make(chan string, 1)
	go func() {
		answer, err := webtest.Client.Do(request)
		if err != nil {
			result <- err.Error()
			return
		}
		defer answer.Body.Close()
		text, _ := io.ReadAll(answer.Body)
		result <- fmt.Sprint(answer.StatusCode, " ", string(text))
	}()
	return result
}

func (f *bankFixture) wantResult(result <-chan string, texts ...string) {
	f.t.Helper()
	got := <-result
	for _, text := range texts {
		if !strings.Contains(got, text) {
			f.t.Fatalf("no %q in %s", text, got)
		}
	}
}

func (f *bankFixture) approveEdited(id, args string) {
	f.t.Helper()
	ballot := review.Ballot{Choice: review.Approve, Revision: f.Review(id).Revision, Args: []byte(args)}
	_, err := f.Reviews.Decide(f.t.Context(), f.dana, id, ballot)
	f.OK(err)
}

func (f *bankFixture) settle(actionID, choice string) {
	f.t.Helper()
	f.Decide(f.dana, f.action(actionID).OutcomeReviewID, choice)
}

func (f *bankFixture) lastSeq() int64 {
	f.t.Helper()
	seq, err := store.LastSeq(f.Read(), f.Project)
	f.OK(err)
	return seq
}
