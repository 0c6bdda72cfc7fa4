package main

import (
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/sluice-console/sluice/client"
	"github.com/sluice-console/sluice/internal/testenv"
	"github.com/sluice-console/sluice/store/storetest"
	"github.com/sluice-console/sluice/web/webtest"
)

func TestSIGHUPReadsTheUpstreamsAgainAndABadFileChangesNothing(t *testing.T) {
	testenv.Slow(t, "it runs the binary")
	t.Parallel()
	const secret = "sk_live_0123456789"
	vendor := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, r.URL.Path, " with ", r.Header.Get("X-Key"))
	}))
	defer vendor.Close()
	file := filepath.Join(t.TempDir(), "upstreams.yaml")
	write := func(name, listen, route string) {
		const format = "upstreams:\n  %s:\n    kind: http\n    url: %s/%[1]s\n    headers: {X-Key: %[3]s}\n" +
			"    listen: %s\n    routes: [{match: %s, read_only: true}]\n"
		noError(t, os.WriteFile(file, fmt.Appendf(nil, format, name, vendor.URL, secret, listen, route), 0o600))
	}
	here := installation(storetest.MigratedSQLite(t).Flags())
	token := here.run(t, "token", "create", "reader", "--role", "agent")
	own := freeAddress(t)

	write("bank", own, "nonsense")
	refused := command(t, append([]string{"serve", "--listen", "127.0.0.1:0", "--upstreams", file}, here...)...).start()
	if refused.says("upstreams.yaml: line 7"); refused.exitCode() == 0 {
		t.Error("the server started with a bad file")
	}

	write("bank", own, "GET /rates")
	server, url := here.serve(t, "--upstreams", file, "--log-level", "debug")
	agent := webtest.NewCaller(t, url, token)
	agent.Get("/gateway/bank/rates").Want(http.StatusOK, "/bank/rates with [hidden]")
	agent.At("http://"+own).Get("/rates").Want(http.StatusOK, "/bank/rates")
	agent.At("http://"+own).Get("/api/v1/reviews").Want(http.StatusNotFound, "no_route")

	write("post", own, "nonsense")
	noError(t, server.Process.Signal(syscall.SIGHUP))
	server.says("stays in force.*line 7")
	write("post", vendor.Listener.Addr().String(), "GET /rates")
	noError(t, server.Process.Signal(syscall.SIGHUP))
	server.says("stays in force.*choose another address")
	agent.At("http://"+own).Get("/rates").Want(http.StatusOK, "/bank/rates")

	write("post", own, "GET /rates")
	noError(t, server.Process.Signal(syscall.SIGHUP))
	server.says("was read again")
	agent.Get("/gateway/bank/rates").Want(http.StatusNotFound)
	agent.At("http://"+own).Get("/rates").Want(http.StatusOK, "/post/rates")
	if code := server.signal(syscall.SIGTERM); code != 0 {
		t.Errorf("the server ended with status %d", code)
	}
	if log := refused.stderr.String() + server.stderr.String(); strings.Contains(log, secret) {
		t.Errorf("the log has the credential:\n%s", log)
	}
}

// booksVendor pays whatever it is sent, once for each idempotency key, and counts the payments of each invoice.
type booksVendor struct {
	mu       sync.Mutex
	paid     map[string]int
	keys     map[string]bool
	received chan struct{}
}

func (v *booksVendor) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	invoice, key := r.PostFormValue("invoice"), r.Header.Get("Idempotency-Key")
	v.mu.Lock()
	if invoice != "" && (key == "" || !v.keys[key]) {
		v.paid[invoice]++
		v.keys[key] = true
	}
	v.mu.Unlock()
	v.received <- struct{}{}
	fmt.Fprintf(w, `{"id": "paid-%s"}`, invoice)
}

// payThroughGateway is an agent with no protection of its own: it repeats a call until it gets a clear answer,
// and returns "paid" or the code of the refusal. Invoices differ in their vendor, and in whether they have a key.
func payThroughGateway(t *testing.T, url, token string, invoice int) string {
	vendor := []string{"plain", "idempotent"}[invoice%2]
	for deadline := time.Now().Add(2 * time.Minute); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		form := strings.NewReader(fmt.Sprint("invoice=", invoice))
		request, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, url+"/gateway/"+vendor+"/pay", form)
		request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
		request.Header.Set("X-Api-Key", token)
		request.Header.Set("Sluice-Run-Id", fmt.Sprint("invoice-", invoice))
		if invoice%4 < 2 {
			request.Header.Set("Idempotency-Key", fmt.Sprint(invoice))
		}
		answer, err := webtest.Client.Do(request)
		if err != nil {
			continue
		}
		body, err := io.ReadAll(answer.Body)
		_ = answer.Body.Close()
		var refusal struct{ Code string }
		switch {
		case err != nil || answer.StatusCode == http.StatusServiceUnavailable:
		case answer.StatusCode == http.StatusOK:
			return "paid"
		case json.Unmarshal(body, &refusal) == nil:
			return refusal.Code
		}
	}
	return "no answer"
}

func TestKillingTheGatewayLeavesNoEffectTwiceAndNoneUnrecorded(t *testing.T) {
	testenv.Slow(t, "it kills the binary again and again")
	const invoices, workers, kills = 200, 10, 5
	storetest.EachMigrated(t, func(t *testing.T, db storetest.Database) {
		books := &booksVendor{paid: map[string]int{}, keys: map[string]bool{}, received: make(chan struct{}, 10*invoices)}
		vendor := httptest.NewServer(books)
		defer vendor.Close()
		file := filepath.Join(t.TempDir(), "upstreams.yaml")
		common := "kind: http, url: '" + vendor.URL + "', wait: 0s, routes: [{match: POST /pay, action: invoice.pay}]"
		text := "upstreams:\n  plain: {" + common + "}\n  idempotent: {idempotency_header: Idempotency-Key, " + common + "}"
		noError(t, os.WriteFile(file, []byte(text), 0o600))

		here := installation(db.Flags())
		token := here.run(t, "token", "create", "payer", "--role", "agent")
		flags := []string{"--upstreams", file, "--listen", freeAddress(t)}
		server, url := here.serve(t, flags...)
		const rules = "gate: {lease: 1s, max_attempts: 10, breaker: {min_calls: 1000}}\n" +
			"rules: [{name: all, when: action.name == 'invoice.pay', auto_approve: true}]"
		admin := here.person(t, "dana", "admin")
		noError(t, client.New(url, admin).ApplyPolicy(t.Context(), []byte(rules)))

		told := make([]string, invoices)
		var paying sync.WaitGroup
		for worker := range workers {
			paying.Go(func() {
				for invoice := worker; invoice < invoices; invoice += workers {
					told[invoice] = payThroughGateway(t, url, token, invoice)
				}
			})
		}
		random := rand.New(rand.NewPCG(7, 7))
		for range kills {
			target := len(books.received) + 1 + random.IntN(20)
			for deadline := time.Now().Add(time.Second); len(books.received) < target && time.Now().Before(deadline); {
				time.Sleep(time.Duration(random.IntN(2000)) * time.Microsecond)
			}
			server.signal(os.Kill)
			server, _ = here.serve(t, flags...)
		}
		paying.Wait()
		wantBooksToAgree(t, books, told, webtest.NewCaller(t, url, admin))
		server.signal(syscall.SIGTERM)
		here.run(t, "verify")
	})
}

// wantBooksToAgree compares what the vendor did with what Sluice recorded, and with what the agent was told.
func wantBooksToAgree(t *testing.T, books *booksVendor, told []string, admin *webtest.Caller) {
	t.Helper()
	books.mu.Lock()
	defer books.mu.Unlock()
	endings := map[string]int{}
	for invoice, ending := range told {
		endings[ending]++
		actions := admin.Get(fmt.Sprint("/api/v1/actions?run_id=invoice-", invoice)).Want(http.StatusOK)
		state, payments := actions.Field("items.0.state"), books.paid[fmt.Sprint(invoice)]
		var agrees bool
		switch ending {
		case "paid", "approval_pending": // A repeat with no key waits for a person if only its answer was lost.
			agrees = state == "succeeded" && payments == 1
		case "outcome_unknown":
			agrees = state == "unknown" && payments <= 1 && invoice%2 == 0
		}
		if !agrees || actions.Field("items.1") != "" {
			t.Errorf("invoice %d was paid %d times; the agent was told %s; the action is %q", invoice, payments, ending, state)
		}
	}
	t.Logf("the agent was told %v", endings)
}
