package gateway_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/sluice-console/sluice/internal/money"
	"github.com/sluice-console/sluice/internal/testenv"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/gate"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/store/storetest"
	"github.com/sluice-console/sluice/web/webtest"
)

const askAboutModels = `rules: [{name: ask, when: "action.args.model == 'small'", require_approval: true}]`

func TestModelCallsCostTheSameStreamedOrNotAndEachIsItsOwnCall(t *testing.T) {
	eachModels(t, func(t *testing.T, f *modelFixture) {
		paths := []string{chatPath, "/gateway/models/v1/responses", "/gateway/claude/v1/messages?beta=true"}
		f.agent.Header.Set("Idempotency-Key", "the same each time")
		f.agent.Header.Set("Anthropic-Version", "2023-06-01")
		for i, path := range paths {
			for _, body := range []string{plainChat, plainChat, streamChat} {
				answer := f.agent.Post(path, body).Want(http.StatusOK, answerText)
				name := []string{"models.chat", "models.responses", "claude.messages"}[i]
				if a := f.ended(answer.Header); a.Name != name || a.Spent != answerCost || a.IsEstimated() {
					t.Fatalf("%s was recorded as %+v", path, a)
				}
			}
		}
		f.agent.Post("/gateway/models/embeddings", `{"model": "embedder", "input": "hi"}`).Want(http.StatusOK)
		f.wantBooksAgree(9*answerCost + embeddingCost)

		calls := f.wantSent(10)
		if calls[0].body != plainChat || calls[6].target != "/v1/messages?beta=true" {
			t.Fatalf("the vendor got %s, and a call to %s", calls[0].body, calls[6].target)
		}
		header := calls[6].header
		if header.Get("Anthropic-Version") == "" || strings.Contains(fmt.Sprint(header), f.token) {
			t.Fatalf("the vendor got the header %v", header)
		}
		if !strings.Contains(calls[3].body, `"max_output_tokens":200`) {
			t.Fatalf("the price's cap does not bind %s", calls[3].body)
		}
	})
}

func TestAChatStreamHasItsUsageOnlyIfItsCallerAsked(t *testing.T) {
	f := newModelFixture(t, webtest.SQLite(t))
	for _, withUsage := range []bool{false, true} {
		body := fmt.Sprintf(`{"model": "small", "stream": true, "stream_options": {"include_usage": %t}}`, withUsage)
		direct := httptest.NewRecorder()
		sendEvents(direct, append(chatAnswer(withUsage).start, chatAnswer(withUsage).rest...)...)
		if got := f.agent.Post(chatPath, body).Body; got != direct.Body.String() {
			t.Fatalf("the gateway sent\n%s\nand the vendor itself would send\n%s", got, direct.Body)
		}
	}
	f.wantBooksAgree(2 * answerCost)
}

func TestAModelCallThatCannotBePricedIsNotSent(t *testing.T) {
	f := newModelFixture(t, webtest.SQLite(t))
	for _, c := range []struct {
		path, body string
		status     int
		code       string
	}{
		{chatPath, `{"model": "large"}`, 422, "unpriced_model"},
		{chatPath, `{"model": "embedder", "max_tokens": 5}`, 422, "unpriced_model"},
		{chatPath, `{"model": "small", "web_search_options": {}}`, 422, "unbounded_cost"},
		{chatPath, `{"model": "small", "model": "large"}`, 422, "invalid"},
		{chatPath + "?model=large", plainChat, 400, "ambiguous_request"},
		{chatPath, strings.Repeat(" ", 16<<20) + plainChat, 413, "too_large"},
		{"/gateway/claude/v1/messages", `{"model": "small"}`, 422, "unbounded_cost"},
		{"/gateway/claude/v1/messages/batches", plainChat, 422, "unmetered_endpoint"},
		{"/gateway/claude/v1/chat/completions", plainChat, 422, "unmetered_endpoint"},
		{"/gateway/models/images/generations", plainChat, 422, "unmetered_endpoint"},
		{"/gateway/models/responses/compact", plainChat, 422, "unmetered_endpoint"},
	} {
		f.agent.Post(c.path, c.body).Want(c.status, `"code":"`+c.code+`"`)
	}
	f.WithToken(f.token).Post(chatPath, plainChat).Want(http.StatusUnprocessableEntity, "run_id", "Sluice-Run-Id")
	f.WithToken(f.MachineToken("narrow", policy.Agent, "models.embeddings")).Post(chatPath, plainChat).Want(403)
	f.agent.Post("/api/v1/actions", `{"key": "k", "action": {"name": "a"}, "estimate": 0}`).Want(422, "estimate")
	f.wantSent(0)

	// The pattern that spells out most wins, and its max_call is more than a run may spend.
	f.agent.Post(chatPath, `{"model": "smart/x", "web_search_options": {}}`).Want(409, "budget_exhausted", "3.00")
	if a := f.ended(f.agent.Post(chatPath, `{"model": "slow"}`).Want(http.StatusOK).Header); a.Spent != 0 {
		t.Fatalf("a model with a price of zero cost %s", a.Spent)
	}
}

func TestFreeEndpointsOfModelsAreReadOnly(t *testing.T) {
	f := newModelFixture(t, webtest.SQLite(t))
	f.agent.Get("/gateway/models/models").Want(http.StatusOK, "small")
	f.agent.Post("/gateway/claude/v1/messages/count_tokens", plainChat).Want(http.StatusOK, "input_tokens")
	f.agent.Do(http.MethodDelete, "/gateway/models/models/small", nil).Want(422, "unmetered_endpoint")
	if events := f.Events("action."); len(events) > 0 {
		t.Fatalf("free calls wrote %v", events)
	}
	_, _, err := f.Gate.Halt(t.Context(), f.dana, gate.HaltRequest{Target: gate.Target{Vendor: "models"}, Reason: "r"})
	f.OK(err)
	f.agent.Get("/gateway/models/models").Want(http.StatusConflict, "halted")
	f.wantSent(2)
}

func TestARuleCanHoldAModelCallAndItsApprovalSendsThatPromptOnce(t *testing.T) {
	eachModels(t, func(t *testing.T, f *modelFixture) {
		f.Policy(askAboutModels)
		ask := func(body string) string {
			return f.agent.Post(chatPath, body).Want(http.StatusConflict, "approval_pending").Field("review_id")
		}
		first := ask(plainChat)
		if ask(plainChat) != first {
			t.Fatal("the same call did not join its review")
		}
		f.Decide(f.dana, first, review.Approve)
		ask(strings.Replace(plainChat, "marmalade", "marzipans", 1))
		f.wantSent(0)

		f.agent.Post(chatPath, plainChat).Want(http.StatusOK, answerText)
		f.Decide(f.dana, ask(plainChat), review.Reject)
		f.agent.Post(chatPath, plainChat).Want(http.StatusForbidden, "approval_rejected")
		f.wantBooksAgree(answerCost)
	})
}

func TestFiftyStreamsAtOnceNeverPassARunsCeiling(t *testing.T) {
	eachModels(t, func(t *testing.T, f *modelFixture) {
		served := 0
		for admitted := -1; admitted != 0; served += admitted {
			admitted = f.streamAtOnce(50)
			f.wantBooksAgree(money.Amount(served+admitted) * answerCost)
		}
		// Each call holds about 0.12 and costs 0.0521, so the run stops with less than one hold left.
		if spent := f.balance().Spent; spent > money.Unit || spent < money.Unit*85/100 {
			t.Fatalf("%d streams spent %s of the run's 1.00", served, spent)
		}
		f.agent.Post(chatPath, streamChat).Want(http.StatusConflict, "budget_exhausted")
		if asked := f.Events("review.opened"); len(asked) > 0 {
			t.Fatalf("somebody was asked: %v", asked)
		}
	})
}

// streamAtOnce has no stream end until all have been admitted or refused, and returns how many were admitted.
func (f *modelFixture) streamAtOnce(count int) (admitted int) {
	f.t.Helper()
	resume := f.vendor.pauseStreams()
	streams, failures := make([]openStream, count), make([]error, count)
	var opening sync.WaitGroup
	for i := range streams {
		opening.Go(func() { streams[i], failures[i] = f.open(streamChat) })
	}
	opening.Wait()
	if b := f.balance(); b.Spent+b.Held > money.Unit {
		f.t.Errorf("the run has %+v", b)
	}
	resume()
	for i, s := range streams {
		f.OK(failures[i])
		body, err := io.ReadAll(s.body)
		f.OK(err)
		switch {
		case s.status == http.StatusOK && bytes.HasSuffix(body, []byte("[DONE]\n\n")):
			admitted++
		case !bytes.Contains(body, []byte(`"budget_held"`)) && !bytes.Contains(body, []byte(`"budget_exhausted"`)):
			f.t.Fatalf("a stream got %d: %s", s.status, body)
		}
	}
	return admitted
}

func TestAStreamThatIsCutIsAnErrorAndIsChargedAnEstimate(t *testing.T) {
	eachModels(t, func(t *testing.T, f *modelFixture) {
		endsPolitely := func(*http.Request) bool { return false }
		breaks := func(*http.Request) bool { panic(http.ErrAbortHandler) }
		goesSilent := func(r *http.Request) bool {
			<-r.Context().Done()
			return false
		}
		for i, midway := range []func(*http.Request) bool{endsPolitely, breaks, goesSilent} {
			f.vendor.behave(nil, midway)
			if i == 2 {
				f.use(f.vendor.URL, "1s")
			}
			s := f.firstEvent()
			rest, err := io.ReadAll(s.body)
			if err == nil || !bytes.Contains(rest, []byte("event: error")) || bytes.Contains(rest, []byte("[DONE]")) {
				t.Fatalf("cut %d ended with %q and the error %v", i, rest, err)
			}
			f.wantEstimated(s.header, gate.BrokeOff)
		}

		f.use(f.vendor.URL, "1m")
		left := f.firstEvent()
		left.leave()
		f.wantEstimated(left.header, gate.CallerLeft)
		if held := f.balance().Held; held != 0 || len(f.Events("action.unknown")) > 0 {
			t.Fatalf("%s is held, or an outcome is unknown", held)
		}

		id := left.header.Get("Sluice-Action-Id")
		f.agent.Get("/api/v1/actions/"+id).Want(http.StatusOK, `"estimated":true`)
		f.agent.Get("/api/v1/budgets/models/ledger").Want(http.StatusOK, `"estimated":true`)
		f.SignedIn(f.dana).Get("/actions/"+id).Want(http.StatusOK, "Its cost is an estimate, because its caller left")
	})
}

func TestAStreamOutlivesItsLeaseAndItsAgentCannotSettleIt(t *testing.T) {
	f := newModelFixture(t, webtest.SQLite(t))
	f.Policy("gate: {lease: 1s}")
	resume := f.vendor.pauseStreams()
	s := f.firstEvent()
	path := "/api/v1/actions/" + s.header.Get("Sluice-Action-Id")
	attempt := f.agent.Get(path).Field("attempt_log.0.attempt_id")
	f.agent.Post(path+"/result", map[string]string{"attempt_id": attempt, "outcome": "failed"}).Want(403)

	f.Advance(900 * time.Millisecond)
	testenv.Eventually(t, "the lease to be renewed", func() bool { return len(f.Events("action.extended")) > 0 })
	f.Advance(900 * time.Millisecond)
	if b := f.balance(); b.Held == 0 || b.Spent != 0 {
		t.Fatalf("a running stream left the budget at %+v", b)
	}

	// A lapse, which is all that other servers see of a crash, charges the estimate. Late usage corrects it.
	f.Advance(time.Minute)
	f.wantEstimated(s.header, gate.LeaseEnded)
	resume()
	_, err := io.ReadAll(s.body)
	f.OK(err)
	f.wantBooksAgree(answerCost)
}

func answering(status int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Location", "/elsewhere")
		w.WriteHeader(status)
		fmt.Fprint(w, body)
	}
}

func TestHowAPlainModelCallEndsDecidesItsCharge(t *testing.T) {
	f := newModelFixture(t, webtest.SQLite(t))
	f.Policy("gate: {breaker: {min_calls: 9}}")
	drops := func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }
	for i, c := range []struct {
		fault  http.HandlerFunc
		status int
		state  gate.State
		cause  string
	}{
		{answering(200, `{"usage": {"prompt_tokens": 0, "completion_tokens": 0}}`), 200, gate.Succeeded, ""},
		{answering(200, `{}`), 200, gate.Succeeded, gate.NoUsage},
		{answering(400, `{}`), 400, gate.Failed, ""},
		{answering(429, `{}`), 429, gate.Failed, ""},
		{answering(529, `{}`), 529, gate.Failed, ""},
		{answering(307, ``), 502, gate.Failed, ""},
		{answering(504, `{}`), 504, gate.Succeeded, gate.BrokeOff},
		{drops, 502, gate.Succeeded, gate.BrokeOff},
	} {
		f.vendor.behave(c.fault, nil)
		a := f.ended(f.agent.Post(chatPath, plainChat).Want(c.status).Header)
		if a.State() != c.state || a.Last().Lapse != c.cause || (a.Spent > 0) != (c.cause != "") || a.Held() != 0 {
			t.Fatalf("ending %d was recorded as %+v", i, a)
		}
		f.wantSent(i + 1)
	}

	gone := httptest.NewServer(nil)
	gone.Close()
	f.use(gone.URL, "1m")
	if a := f.ended(f.agent.Post(chatPath, plainChat).Want(502, "upstream_unreachable").Header); a.Spent != 0 {
		t.Fatalf("a call that was not sent cost %s", a.Spent)
	}
	f.agent.Post(chatPath, plainChat).Want(http.StatusTooManyRequests, "vendor_open")
}

func TestNoPromptAnswerOrCredentialOfAModelCallIsKept(t *testing.T) {
	db := storetest.MigratedSQLite(t)
	log, err := os.Create(filepath.Join(db.Options.Dir, "log"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = log.Close() })
	db.Options.Logger = slog.New(slog.NewTextHandler(log, &slog.HandlerOptions{Level: slog.LevelDebug}))
	f := newModelFixture(t, webtest.New(t, db))
	f.Policy("gate: {breaker: {min_calls: 9}}")
	f.agent.Post(chatPath, plainChat).Want(http.StatusOK)
	f.agent.Post(chatPath, streamChat).Want(http.StatusOK)
	f.agent.Post(chatPath, `{"model": "small", "messages": `+promptText).Want(http.StatusBadRequest)

	echo := `{"error": {"message": "` + promptText + ` is not allowed for ` + modelKey + `"}}`
	inStream := func(w http.ResponseWriter, _ *http.Request) { sendEvents(w, echo) }
	for _, fault := range []http.HandlerFunc{answering(400, echo), answering(504, echo), inStream} {
		f.vendor.behave(fault, nil)
		s, err := f.open(streamChat)
		f.OK(err)
		answer, _ := io.ReadAll(s.body) // The stream ends with an error.
		if !bytes.Contains(answer, []byte("is not allowed")) || bytes.Contains(answer, []byte(modelKey)) {
			t.Fatalf("the caller got %s", answer)
		}
	}
	f.Policy("rules: [{name: ask, when: 'true', require_approval: true}]")
	f.agent.Post(chatPath, plainChat).Want(http.StatusConflict, "approval_pending")
	f.agent.Post("/gateway/claude/v1/messages/count_tokens", plainChat).Want(http.StatusConflict, "approval_pending")

	var kept []byte
	files, err := filepath.Glob(filepath.Join(db.Options.Dir, "*"))
	f.OK(err)
	for _, file := range files {
		content, _ := os.ReadFile(file) // A folder has none.
		kept = append(kept, content...)
	}
	for text, wanted := range map[string]bool{
		"models.chat": true, "an answer was cut short": true,
		promptText: false, answerText: false, modelKey: false, f.token: false,
	} {
		if bytes.Contains(kept, []byte(text)) != wanted {
			t.Errorf("the database and the log have %q: %t, want %t", text, !wanted, wanted)
		}
	}
}

func TestAPlainModelCallIsSeenThroughWhenItsCallerLeaves(t *testing.T) {
	f := newModelFixture(t, webtest.SQLite(t))
	ctx, leave := context.WithCancel(t.Context())
	gone := make(chan struct{})
	f.vendor.behave(func(w http.ResponseWriter, _ *http.Request) {
		leave()
		<-gone
		fmt.Fprint(w, chatAnswer(true).whole)
	}, nil)
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, f.URL+chatPath, strings.NewReader(plainChat))
	f.OK(err)
	request.Header = f.agent.Header.Clone()
	_, err = webtest.Client.Do(request) //nolint:bodyclose // There is no answer.
	close(gone)
	if !errors.Is(err, context.Canceled) {
		t.Fatalf("the caller got %v", err)
	}
	testenv.Eventually(t, "the usage to be charged", func() bool { return f.balance().Spent == answerCost })
}

func TestAPersonSeesWhichCostsOfModelCallsAreEstimates(t *testing.T) {
	f := newModelFixture(t, webtest.SQLite(t))
	b := f.Browser(f.dana)
	f.agent.Post(chatPath, plainChat).Want(http.StatusOK)
	f.vendor.pauseStreams()
	left := f.firstEvent()
	left.leave()

	b.Open(gate.Path(f.ended(left.header).ActionID))
	b.Sees("main", "Cost estimated")
	b.Inspect("model-call-estimated")
	b.Open("/budgets/models")
	b.Sees("main", "Spend for models.chat Estimate")
	b.Click("summary", "Choose what happens")
	b.Inspect("model-budget")
}
