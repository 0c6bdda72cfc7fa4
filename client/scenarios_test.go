package client_test

// These scenarios run against all three clients, so that they cannot drift apart. Each client has a small worker,
// which takes one task as its argument and prints how it ended:
//
//	pay             passes the gate without waiting, and pays with a POST to VENDOR_URL, where 402 is a refusal
//	pay-or-look-up  does the same, and after an unknown outcome asks the vendor with a GET
//	ask-and-pay     first asks a person, and pays with the arguments that they approved
//	fan-out         submits three reviews under admissions
//	alert           raises one alert

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/sluice-console/sluice/internal/testenv"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/gate"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/web/webtest"
)

// scenario is one worker, with a network to Sluice and a vendor that can each fail once.
type scenario struct {
	*webtest.Site
	dana     policy.Actor
	program  []string
	env      []string
	payments atomic.Int64
	faults   sync.Map // For each end of a path, this has the handler that answers its next POST.
}

const vendorPath = "/vendor"

func newScenario(t *testing.T, program []string) *scenario {
	s := &scenario{Site: webtest.SQLite(t), program: program}
	s.dana = s.Person("dana", policy.Admin)
	network := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		end := r.URL.Path[strings.LastIndex(r.URL.Path, "/"):]
		if fault, found := s.faults.Load(end); found && r.Method == http.MethodPost && s.faults.CompareAndDelete(end, fault) {
			(*fault.(*http.HandlerFunc))(w, r)
			return
		}
		s.serve(w, r)
	}))
	t.Cleanup(network.Close)
	s.env = append(os.Environ(), "SLUICE_URL="+network.URL, "VENDOR_URL="+network.URL+vendorPath,
		"SLUICE_TOKEN="+s.MachineToken("agent", policy.Agent), "PYTHONPATH=python/src", "PYTHONDONTWRITEBYTECODE=1")
	return s
}

func (s *scenario) serve(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Connection", "close") // No client can then send a request again by itself.
	switch {
	case r.URL.Path != vendorPath:
		s.Server.ServeHTTP(w, r)
	case r.Method == http.MethodPost:
		fmt.Fprint(w, "receipt-", s.payments.Add(1))
	case s.payments.Load() > 0:
		fmt.Fprint(w, "receipt-1")
	default:
		http.NotFound(w, r)
	}
}

func (s *scenario) once(pathEnd string, fault http.HandlerFunc) { s.faults.Store(pathEnd, &fault) }

// losesReply carries a request out, and cuts the connection instead of answering.
func (s *scenario) losesReply(_ http.ResponseWriter, r *http.Request) {
	s.serve(httptest.NewRecorder(), r)
	panic(http.ErrAbortHandler)
}

func answers(status int, body string, headers ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		for i := 0; i < len(headers); i += 2 {
			w.Header().Set(headers[i], headers[i+1])
		}
		w.WriteHeader(status)
		fmt.Fprint(w, body)
	}
}

type worker struct {
	*exec.Cmd
	stdout, stderr strings.Builder
}

func (s *scenario) start(task string) *worker {
	w := &worker{Cmd: exec.CommandContext(s.T.Context(), s.program[0], s.program[1], task)}
	w.Env, w.Stdout, w.Stderr = s.env, &w.stdout, &w.stderr
	s.OK(w.Start())
	return w
}

// ends checks what a worker printed, and how many payments the vendor has taken in all.
func (s *scenario) ends(w *worker, want string, payments int64) {
	s.T.Helper()
	_ = w.Wait() // A worker that fails prints nothing, which the check below shows.
	if got := strings.TrimSpace(w.stdout.String()); got != want || s.payments.Load() != payments {
		s.T.Fatalf("the worker said %q after %d payments, want %q after %d\n%s",
			got, s.payments.Load(), want, payments, w.stderr.String())
	}
}

func (s *scenario) decide(ballot review.Ballot) {
	awaitEvents(s.Site, "review.opened", 1)
	ballot.Revision, ballot.Note = 1, "checked"
	_, err := s.Reviews.Decide(s.T.Context(), s.dana, s.Events("review.opened")[0].Subject, ballot)
	s.OK(err)
}

func (s *scenario) wantEvents(eventType string, count int) {
	s.T.Helper()
	if got := len(s.Events(eventType)); got != count {
		s.T.Errorf("there are %d of %s, want %d", got, eventType, count)
	}
}

var scenarios = map[string]func(s *scenario){
	"the grant's and the result's replies are lost, and the worker runs again": func(s *scenario) {
		s.once("/actions", s.losesReply)
		s.once("/result", s.losesReply)
		s.ends(s.start("pay"), "paid receipt-1", 1)
		s.ends(s.start("pay"), "paid receipt-1", 1)
	},
	"the server is busy": func(s *scenario) {
		s.once("/actions", answers(http.StatusTooManyRequests, `{"code": "rate_limited"}`, "Retry-After", "0"))
		s.once("/result", answers(http.StatusBadGateway, "<html>"))
		s.ends(s.start("pay"), "paid receipt-1", 1)
	},
	"the grant's reply is lost until its lease has ended": func(s *scenario) {
		s.once("/actions", func(w http.ResponseWriter, r *http.Request) {
			defer s.Advance(time.Hour)
			s.losesReply(w, r)
		})
		s.ends(s.start("pay"), "paid receipt-1", 1)
	},
	"something other than Sluice answers": func(s *scenario) {
		s.once("/actions", answers(http.StatusFound, "", "Location", vendorPath))
		s.ends(s.start("pay"), "refused unexpected_response", 0)
		s.once("/actions", answers(http.StatusOK, `{"ok": true}`))
		s.ends(s.start("pay"), "error", 0)
	},
	"the project is halted": func(s *scenario) {
		_, _, err := s.Gate.Halt(s.T.Context(), s.dana, gate.HaltRequest{Reason: "look first"})
		s.OK(err)
		s.ends(s.start("pay"), "refused halted", 0)
	},
	"the vendor declines, and then accepts": func(s *scenario) {
		s.once(vendorPath, answers(http.StatusPaymentRequired, ""))
		s.ends(s.start("pay"), "not applied", 0)
		s.ends(s.start("pay"), "paid receipt-1", 1)
	},
	"the vendor commits and drops its reply": func(s *scenario) {
		s.once(vendorPath, s.losesReply)
		s.ends(s.start("pay"), "error", 1)
		s.ends(s.start("pay"), "refused outcome_unknown", 1)
	},
	"the worker is killed after the vendor committed": func(s *scenario) {
		committed, killed := make(chan struct{}), make(chan struct{})
		s.once(vendorPath, func(_ http.ResponseWriter, r *http.Request) {
			s.serve(httptest.NewRecorder(), r)
			close(committed)
			<-killed
		})
		first := s.start("pay-or-look-up")
		<-committed
		s.OK(first.Process.Kill())
		_ = first.Wait() // It was killed.
		close(killed)
		s.ends(s.start("pay-or-look-up"), "refused in_flight", 1)
		s.Advance(time.Hour)
		s.ends(s.start("pay-or-look-up"), "paid receipt-1", 1)
	},
	"the call never reached the vendor": func(s *scenario) {
		s.once(vendorPath, func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
		s.ends(s.start("pay-or-look-up"), "error", 0)
		s.ends(s.start("pay-or-look-up"), "refused lookup_required", 0) // It could still arrive.
		s.Advance(time.Hour)
		s.ends(s.start("pay-or-look-up"), "paid receipt-1", 1)
	},
	"a review's reply is lost, and a person edits it with numbers that a float would change": func(s *scenario) {
		s.once("/reviews", s.losesReply)
		asking := s.start("ask-and-pay")
		s.decide(review.Ballot{Choice: review.Approve, Args: []byte(`{"invoice": 9007199254740993, "due": [1.0, 12.50]}`)})
		s.ends(asking, "paid receipt-1", 1)
		s.wantEvents("review.opened", 1)
		s.wantEvents("review.used", 1)
	},
	"a person rejects": func(s *scenario) {
		asking := s.start("ask-and-pay")
		s.decide(review.Ballot{Choice: review.Reject})
		s.ends(asking, "not approved", 0)
	},
	"an admission's reply is lost, and an alert meets a restart": func(s *scenario) {
		s.once("/admissions", s.losesReply)
		s.ends(s.start("fan-out"), "submitted", 0)
		s.wantEvents("review.opened", 3)
		s.wantEvents("admission.granted", 1)
		s.once("/alerts", answers(http.StatusServiceUnavailable, ""))
		s.ends(s.start("alert"), "sent", 0)
		s.wantEvents("alerts.received", 1)
	},
}

func TestEveryClientMeetsTheSameFaults(t *testing.T) {
	testenv.Slow(t, "it runs many workers")
	t.Parallel()
	webtest.DependsOn(t, "python/src/sluice/*.py", "python/tests/worker.py")
	webtest.DependsOn(t, "typescript/dist/*.js", "typescript/test/*.js")
	programs := map[string]func(t *testing.T) []string{
		"Go": func(*testing.T) []string { return []string{os.Args[0], "worker"} },
		"Python": func(t *testing.T) []string {
			return []string{testenv.Setting(t, "SLUICE_TEST_PYTHON", "a Python interpreter"), "python/tests/worker.py"}
		},
		"TypeScript": func(t *testing.T) []string {
			return []string{testenv.Program(t, "node"), "typescript/test/worker.js"}
		},
	}
	for language, program := range programs {
		for name, play := range scenarios {
			t.Run(language+"/"+name, func(t *testing.T) {
				t.Parallel()
				play(newScenario(t, program(t)))
			})
		}
	}
}
