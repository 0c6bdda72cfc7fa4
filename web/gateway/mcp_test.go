package gateway_test

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/sluice-console/sluice/internal/testenv"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/gate"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/store"
	"github.com/sluice-console/sluice/store/storetest"
)

const (
	isError     = `"isError":true`
	cancelSeven = `{"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": 7}}`
)

func TestAToolCallWaitsForAPersonAndIsSentOnceWithEveryDigit(t *testing.T) {
	storetest.EachMigrated(t, func(t *testing.T, db storetest.Database) {
		f := newShopFixture(t, db, asProgram)
		const args = `{"id":9007199254740993,"price":1.10}`
		f.call("order", args, isError, "approval_pending", "again with the same arguments")
		f.call("order", args, isError, f.held(1))
		f.Decide(f.dana, f.held(1), review.Approve)
		f.wantBooks()
		id := f.wantOutcome(f.call("order", args, `"structuredContent":`+args), gate.Succeeded)
		if name := f.action(id).Name; name != "shop.order" {
			t.Errorf("the action is %s", name)
		}

		f.call("order", args, "approval_pending")
		f.Decide(f.dana, f.held(2), review.Reject)
		f.call("order", args, isError, "approval_rejected")

		f.call("order", `{"id":2}`, "approval_pending")
		f.approveEdited(f.held(3), `{"id":3}`)
		f.call("order", `{"id":2}`, `"sluice/edited":true`, "changed the arguments")
		f.wantBooks("order "+args, `order {"id":3}`)
	})
}

func TestOnlyUsableToolsArePassedOnAndTheirHintsAreNot(t *testing.T) {
	t.Parallel()
	eachShop(t, func(t *testing.T, f *shopFixture) {
		session := f.connect(newerRevision)
		listed, err := session.ListTools(t.Context(), nil)
		f.OK(err)
		var names []string
		for _, tool := range listed.Tools {
			names = append(names, tool.Name)
			if tool.Annotations.ReadOnlyHint != (tool.Name == "look" || tool.Name == "environment") {
				t.Errorf("%s has the hints %+v", tool.Name, tool.Annotations)
			}
		}
		if got := strings.Join(names, " "); got != "no_schema order note look jam decline throw ask die environment" {
			t.Errorf("the tools are %s", got)
		}
		if _, err := session.ListResources(t.Context(), nil); err == nil {
			t.Error("resources were listed")
		}

		before := f.lastSeq()
		f.call("look", "null", "done with")
		f.call("text_schema", "{}", isError, "unknown_tool")
		f.call("wrap", "{}", isError, "unknown_tool")
		f.call("order", "[]", isError, "must be an object")
		f.call("order", `{"to": 1, "To": 2}`, isError, "ambiguous_request")
		f.call("order", `{"to": 1, "to": 2}`, `"status":422`)
		f.wantIn(f.post(t.Context(), "", "["+toolMessage("order", "{}")+"]"), "invalid_message")
		if f.lastSeq() != before {
			t.Error("a read or a refusal was recorded")
		}

		appendLine(filepath.Join(f.folder, "tools"), "wrap")
		f.call("wrap", "{}", "approval_pending")
		f.list(`"wrap"`, "Uses [hidden]")

		f.agent = f.WithToken(f.MachineToken("reader", policy.Agent, "shop.look"))
		if list := f.list(`"look"`); strings.Contains(list, `"order"`) {
			t.Errorf("a tool out of scope is in %s", list)
		}
		f.call("order", "{}", isError, `"status":403`)
		f.wantBooks("look {}")
	})
}

func TestAToolsOwnErrorIsAnUnknownOutcomeUnlessTheFileSaysOtherwise(t *testing.T) {
	t.Parallel()
	eachShop(t, func(_ *testing.T, f *shopFixture) {
		f.Policy(approveAll)
		for _, tool := range []string{"jam", "throw", "ask"} {
			f.wantOutcome(f.call(tool, "{}", "may have taken effect"), gate.Unknown)
			f.call(tool, "{}", isError, "outcome_unknown")
		}
		for range 2 {
			f.wantOutcome(f.call("decline", "{}", "[hidden]"), gate.Failed)
			f.wantOutcome(f.call("note", "{}", "[hidden]"), gate.Succeeded)
		}
		f.wantBooks("jam {}", "throw {}", "ask {}", "decline {}", "note {}", "decline {}", "note {}")

		bodies, err := store.All(f.Read(), store.Column[[]byte], "SELECT data FROM bodies")
		f.OK(err)
		f.wantIn(fmt.Sprintf("%s", bodies), "broke at [hidden]")
		for _, e := range f.Events("") {
			f.wantNoKey(string(e.Data))
		}
		f.wantNoKey(f.log.String())
	})
}

func TestCallsAtOnceEachGetTheirOwnResult(t *testing.T) {
	t.Parallel()
	eachShop(t, func(t *testing.T, f *shopFixture) {
		f.Policy(approveAll)
		var calls sync.WaitGroup
		for i := range 12 {
			calls.Go(func() {
				args := fmt.Sprintf(`{"n":%d}`, i)
				answer := f.post(t.Context(), "", toolMessage([]string{"order", "look"}[i%2], args))
				if !strings.Contains(answer, `"structuredContent":`+args) {
					t.Errorf("%s got %s", args, answer)
				}
			})
		}
		calls.Wait()
	})
}

func TestAnApprovalAfterAnMCPClientHasGoneSendsNothing(t *testing.T) {
	t.Parallel()
	f := newShopFixture(t, storetest.SQLite(t), stateless)
	f.useShop("5m")
	reviews := 0
	leaving := func(call func(ctx context.Context, args string), leave func(cancel func())) {
		t.Helper()
		reviews++
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		go call(ctx, fmt.Sprintf(`{"n":%d}`, reviews))
		id := f.held(reviews)
		f.awaitOpen(f.URL, 1)
		leave(cancel)
		f.awaitOpen(f.URL, 0)
		f.Decide(f.dana, id, review.Approve)
	}
	hangUp := func(cancel func()) { cancel() }
	for _, revision := range []string{olderRevision, newerRevision} {
		session := f.connect(revision)
		leaving(func(ctx context.Context, _ string) {
			_, _ = session.CallTool(ctx, &sdk.CallToolParams{Name: "order", Arguments: map[string]any{"by": revision}})
		}, hangUp)
	}
	inSession := func(session string) func(context.Context, string) {
		return func(ctx context.Context, args string) { f.post(ctx, session, toolMessage("order", args)) }
	}
	leaving(inSession("a"), hangUp)
	leaving(inSession("b"), func(func()) { f.post(t.Context(), "b", cancelSeven) })
	leaving(inSession(""), func(func()) { f.post(t.Context(), "", cancelSeven) })
	leaving(inSession("c"), func(func()) {
		caller := f.inRun("run-1")
		caller.Header.Set("Mcp-Session-Id", "c")
		caller.Do(http.MethodDelete, shopPath, nil).Want(http.StatusNoContent)
	})

	// This call has its approval, but its cancellation has overtaken it.
	f.post(t.Context(), "d", cancelSeven)
	f.wantIn(f.post(t.Context(), "d", toolMessage("order", `{"n":3}`)), isError, "cancelled")
	f.wantBooks()

	// Another session's cancellation, and another token's, leave a call alone.
	result := make(chan string, 1)
	go func() { result <- f.post(t.Context(), "e", toolMessage("order", "{}")) }()
	id := f.held(reviews + 1)
	f.post(t.Context(), "f", cancelSeven)
	stranger := f.WithToken(f.MachineToken("other", policy.Agent))
	stranger.Header.Set("Mcp-Session-Id", "e")
	stranger.Do(http.MethodDelete, shopPath, nil).Want(http.StatusNoContent)
	f.Decide(f.dana, id, review.Approve)
	f.wantOutcome(<-result, gate.Succeeded)
	f.wantBooks("order {}")
}

func TestACallToAURLIsSentOnceWhateverComesBack(t *testing.T) {
	t.Parallel()
	f := newShopFixture(t, storetest.SQLite(t), withSessions)
	f.Policy(approveAll)
	status := func(code int) func(http.ResponseWriter) {
		return func(w http.ResponseWriter) {
			w.Header().Set("Location", f.remote.URL+"/elsewhere")
			w.WriteHeader(code)
			fmt.Fprintf(w, `{"error": {"message": "no, %s"}}`, shopKey)
		}
	}
	body := func(mediaType, text string) func(http.ResponseWriter) {
		return func(w http.ResponseWriter) {
			w.Header().Set("Content-Type", mediaType)
			fmt.Fprint(w, text)
		}
	}
	var books []string
	for i, answer := range []func(http.ResponseWriter){
		func(http.ResponseWriter) { panic(http.ErrAbortHandler) },
		status(http.StatusInternalServerError),
		status(http.StatusTemporaryRedirect),
		body("text/event-stream", ": nothing\n\n"),
		body("application/json", `{"jsonrpc": "2.0", "`+shopKey),
		body("text/html", "hello"),
	} {
		f.fault.Store(new(func(w http.ResponseWriter, serve func()) {
			serve()
			answer(w)
		}))
		args := fmt.Sprintf(`{"n":%d}`, i)
		f.wantOutcome(f.call("order", args, "outcome_unknown"), gate.Unknown)
		f.call("order", args, "outcome_unknown")
		books = append(books, "order "+args)
		f.wantBooks(books...)
	}

	f.fault.Store(new(func(w http.ResponseWriter, _ func()) { status(http.StatusTooManyRequests)(w) }))
	f.wantOutcome(f.call("order", "{}", "upstream_refused", "no, [hidden]"), gate.Failed)
	f.fault.Store(nil)
	f.restartRemote(withSessions)
	f.wantOutcome(f.call("order", "{}"), gate.Succeeded)

	f.remote.Close()
	f.wantOutcome(f.call("note", "{}", "upstream_unreachable"), gate.Failed)
	f.list("upstream_unreachable")
	f.SignedIn(f.dana).Get("/upstreams").Want(http.StatusOK, "Last call failed", "nothing listens")
	f.wantBooks(append(books, "order {}")...)
}

func TestOnlyACallThatAnMCPServerDidNotReadKeepsItsApproval(t *testing.T) {
	t.Parallel()
	f := newShopFixture(t, storetest.SQLite(t), stateless)
	f.Policy(noBreaker)
	f.call("order", "{}", "approval_pending")
	f.Decide(f.dana, f.held(1), review.Approve)
	for _, status := range []int{http.StatusTooManyRequests, http.StatusNotFound, http.StatusBadRequest} {
		f.fault.Store(new(func(w http.ResponseWriter, _ func()) { w.WriteHeader(status) }))
		f.wantOutcome(f.call("order", "{}", "upstream_refused"), gate.Failed)
	}
	f.call("order", "{}", "approval_pending")
}

func TestAProgramThatDiesIsStartedAgainAndItsCallIsNot(t *testing.T) {
	t.Parallel()
	f := newShopFixture(t, storetest.SQLite(t), asProgram)
	f.Policy(approveAll)
	f.wantOutcome(f.call("die", "{}", "outcome_unknown"), gate.Unknown)
	f.wantOutcome(f.call("order", "{}"), gate.Succeeded)
	f.call("die", "{}", "outcome_unknown")

	broken := filepath.Join(f.folder, "broken")
	appendLine(broken, "")
	f.wantOutcome(f.call("die", `{"n":2}`), gate.Unknown)
	id := f.wantOutcome(f.call("note", "{}", "upstream_unreachable", "exit status 3"), gate.Failed)
	page := f.SignedIn(f.dana)
	page.Get("/upstreams").Want(http.StatusOK, "Not running", "exit status 3")

	f.OK(os.Remove(broken))
	testenv.Eventually(t, "a restart", func() bool { return strings.Contains(f.list(), `"note"`) })
	page.Get("/upstreams").Want(http.StatusOK, "Answering")
	if again := f.wantOutcome(f.call("note", "{}"), gate.Succeeded); again != id {
		t.Errorf("the repeat is the action %s, want another attempt at %s", again, id)
	}
	f.wantBooks("die {}", "order {}", `die {"n":2}`, "note {}")
	f.wantIn(f.log.String(), "starting with [hidden]")
}

func TestAProgramThatIsStuckIsStartedAgainAndOneWithASlowToolIsNot(t *testing.T) {
	testenv.Slow(t, "it waits for calls to time out")
	t.Parallel()
	f := newShopFixture(t, storetest.SQLite(t), asProgram)
	f.Policy(approveAll)
	appendLine(filepath.Join(f.folder, "tools"), "hang\nfreeze")
	f.useShop("1s, timeout: 2s")
	answers := func() bool { return strings.Contains(f.list(), `"order"`) }
	wasStuck := func() bool { return strings.Contains(f.log.String(), "it stopped answering") }
	testenv.Eventually(t, "a start", answers)

	f.wantOutcome(f.call("hang", "{}", "outcome_unknown"), gate.Unknown)
	f.wantOutcome(f.call("hang", `{"n":2}`, "outcome_unknown"), gate.Unknown) // A ping's time passes meanwhile.
	f.wantOutcome(f.call("order", "{}"), gate.Succeeded)
	if wasStuck() {
		t.Fatal("a program that answers pings was stopped")
	}

	f.wantOutcome(f.call("freeze", "{}", "outcome_unknown"), gate.Unknown)
	testenv.Eventually(t, "the end of the stuck program", wasStuck)
	testenv.Eventually(t, "a restart", answers)
	f.wantOutcome(f.call("note", "{}"), gate.Succeeded)
	f.wantBooks("hang {}", `hang {"n":2}`, "order {}", "freeze {}", "note {}")
}

func TestAProgramGetsOnlyItsOwnSettingsAndEndsWithItsUpstream(t *testing.T) {
	t.Setenv("SLUICE_SMTP_PASSWORD", "own")
	t.Setenv("BANK_KEY", bankKey)
	f := newShopFixture(t, storetest.SQLite(t), asProgram)
	environment := f.call("environment", "{}", "PATH=", "SHOP_KEY=[hidden]")
	if strings.Contains(environment, "SLUICE_") || strings.Contains(environment, "BANK_KEY") {
		t.Errorf("the program has %s", environment)
	}
	f.useShop("0s")
	f.call("look", "{}", "done")
	if !f.running(0) {
		t.Error("a reload that changed nothing ended the program")
	}
	f.useShop("1s")
	f.call("look", "{}", "done")
	testenv.Eventually(t, "the first program to end", func() bool { return !f.running(0) })
	f.Server.Gateway().Close()
	if f.running(1) {
		t.Error("the program outlived the gateway")
	}
}

// running reports whether the shop's nth process is alive. One whose parent has gone may stay a zombie.
func (f *shopFixture) running(n int) bool {
	f.t.Helper()
	pid, err := strconv.Atoi(linesOf(filepath.Join(f.folder, "pids"))[n])
	f.OK(err)
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	process, err := os.FindProcess(pid)
	return err == nil && process.Signal(syscall.Signal(0)) == nil && !strings.Contains(string(stat), ") Z ")
}

func TestAShutdownInMidCallRecordsAnUnknownOutcomeAndLeavesNoProcess(t *testing.T) {
	t.Parallel()
	testenv.Slow(t, "it waits for a program that does not end by itself")
	f := newShopFixture(t, storetest.SQLite(t), asProgram)
	f.Policy(approveAll)
	appendLine(filepath.Join(f.folder, "tools"), "hang")
	result := make(chan string, 1)
	go func() { result <- f.post(t.Context(), "", toolMessage("hang", "{}")) }()
	testenv.Eventually(t, "the shop's helper", func() bool { return len(linesOf(filepath.Join(f.folder, "pids"))) == 2 })
	f.Server.Gateway().Close()
	f.wantOutcome(<-result, gate.Unknown)
	testenv.Eventually(t, "both processes to end", func() bool { return !f.running(0) && !f.running(1) })
}

func TestAProgramOfTheNewerRevisionAloneIsServed(t *testing.T) {
	t.Parallel()
	f := newShopFixture(t, storetest.SQLite(t), asProgram)
	appendLine(filepath.Join(f.folder, "newer-only"), "")
	f.useShop("1s")
	testenv.Eventually(t, "a start", func() bool { return strings.Contains(f.list(), `"look"`) })
	result, err := f.connect(newerRevision).CallTool(t.Context(), &sdk.CallToolParams{Name: "look"})
	if err != nil || result.IsError {
		t.Fatalf("got %+v, %v", result, err)
	}
	f.wantBooks("look {}")
}

func TestAToolsResultThatIsTooLargeStillHasItsOutcome(t *testing.T) {
	t.Parallel()
	f := newShopFixture(t, storetest.SQLite(t), asProgram)
	f.Policy(approveAll)
	appendLine(filepath.Join(f.folder, "tools"), "flood")
	f.call("flood", "{}", isError, "answer_too_large", `"state":"succeeded"`)
	f.call("flood", "{}", "approval_pending")
	f.wantBooks("flood {}")
}
