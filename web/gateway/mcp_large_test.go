package gateway_test

import (
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sluice-console/sluice/internal/testenv"
	"github.com/sluice-console/sluice/queue/gate"
	"github.com/sluice-console/sluice/store/storetest"
	"github.com/sluice-console/sluice/web/gateway/upstream"
	"github.com/sluice-console/sluice/web/webtest"
)

// overlongText is more than the gateway keeps of one message. Its parts could pass for the message's own.
func overlongText() string {
	return strings.Repeat(`"}],"id":1,"isError":true}\`+strings.Repeat("x", 997), 17<<10)
}

// callSlowly starts a call that the shop finishes only when the returned function is called, which wants it to succeed.
func (f *shopFixture) callSlowly() (finish func()) {
	appendLine(filepath.Join(f.folder, "tools"), "linger")
	release := func() { appendLine(filepath.Join(f.folder, "released"), "yes") }
	f.t.Cleanup(release)
	answer := make(chan string, 1)
	go func() { answer <- f.post(f.t.Context(), "", toolMessage("linger", "{}")) }()
	testenv.Eventually(f.t, "the slow call to arrive", func() bool {
		return len(linesOf(filepath.Join(f.folder, "books"))) > 0
	})
	return func() {
		f.t.Helper()
		release()
		f.wantOutcome(<-answer, gate.Succeeded)
	}
}

func TestAnOverlongAnswerFailsOnlyItsOwnCallAndKeepsItsOutcome(t *testing.T) {
	eachShop(t, func(t *testing.T, f *shopFixture) {
		f.Policy(approveAll)
		finish := f.callSlowly()
		states := map[string]string{"deluge": "succeeded", "deluge_jam": "unknown", "deluge_throw": "unknown"}
		for tool, state := range states {
			appendLine(filepath.Join(f.folder, "tools"), tool)
			f.call(tool, "{}", isError, "answer_too_large", `"state":"`+state+`"`)
		}
		finish()
		f.wantIn(f.log.String(), "too large")
		if pids := linesOf(filepath.Join(f.folder, "pids")); len(pids) > 1 {
			t.Fatalf("the program was started %d times", len(pids))
		}
	})
}

func TestOverlongLinesThatAnswerNobodyAreSkipped(t *testing.T) {
	t.Parallel()
	f := newShopFixture(t, storetest.SQLite(t), asProgram)
	f.Policy(approveAll)
	finish := f.callSlowly()
	appendLine(filepath.Join(f.folder, "tools"), "babble")
	f.wantOutcome(f.call("babble", "{}"), gate.Succeeded)
	finish()
	f.wantIn(f.log.String(), "too large")
}

// babble writes overlong lines that are not the answer to any call.
func babble(w io.Writer, format string) {
	text, _ := json.Marshal(overlongText())
	for _, line := range []string{
		overlongText(),
		`{"jsonrpc":"2.0","method":"notifications/message","params":{"data":` + string(text) + `}}`,
		`{"result":{"text":` + string(text) + `},"jsonrpc":"2.0","id":987654}`,
	} {
		fmt.Fprintf(w, format, line)
	}
}

func TestOverlongEventsFromAURLLeaveItsSessionAlone(t *testing.T) {
	t.Parallel()
	f := newShopFixture(t, storetest.SQLite(t), withSessions)
	f.Policy(approveAll)
	finish := f.callSlowly()

	f.fault.Store(new(func(w http.ResponseWriter, _ func()) {
		w.Header().Set("Content-Type", "text/event-stream")
		babble(w, "data: %s\n\n")
		// No line of this event is long, but there are many.
		fmt.Fprint(w, strings.Repeat("data: ["+strings.Repeat(" ", 1<<10)+"]\r\n", 17<<10), "\r\n")
	}))
	f.wantOutcome(f.call("order", `{"n":1}`, "outcome_unknown"), gate.Unknown)
	f.fault.Store(new(func(w http.ResponseWriter, _ func()) {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, overlongText())
	}))
	f.wantOutcome(f.call("order", `{"n":2}`, "outcome_unknown", "16 MiB"), gate.Unknown)
	finish()
}

func TestAnOverlongListOfToolsIsAnErrorAndNotAnEmptyList(t *testing.T) {
	t.Parallel()
	f := newShopFixture(t, storetest.SQLite(t), asProgram)
	f.Policy(approveAll)
	finish := f.callSlowly()
	appendLine(filepath.Join(f.folder, "tools"), overlongText())
	f.list("could not be listed", "16 MiB")
	finish()
}

// The TypeScript SDK writes a response's ID after its result.
func TestReadingALargeFileLeavesTheOfficialFileServerRunning(t *testing.T) {
	t.Parallel()
	server := filepath.Join(testenv.NodeModules(t), "@modelcontextprotocol/server-filesystem/dist/index.js")
	db, log := storetest.SQLite(t), &lockedText{}
	db.Options.Logger = slog.New(slog.NewTextHandler(log, nil))
	f := &shopFixture{bankFixture: newBankFixture(t, webtest.New(t, db)), folder: t.TempDir()}
	const format = "upstreams: {shop: {kind: mcp, command: [%q, %q, %q], read_only: [read_text_file]}}"
	upstreams, err := upstream.Parse(fmt.Appendf(nil, format, testenv.Program(t, "node"), server, f.folder), nil)
	f.OK(err)
	f.Server.Gateway().Use(upstreams)

	path := filepath.Join(f.folder, "file")
	f.OK(os.WriteFile(path, []byte(overlongText()[:9<<20]), 0o600))
	f.call("read_text_file", fmt.Sprintf(`{"path": %q}`, path), isError, "answer_too_large")
	f.OK(os.WriteFile(path, []byte("little"), 0o600))
	f.call("read_text_file", fmt.Sprintf(`{"path": %q}`, path), "little")
	if strings.Contains(log.String(), "started again") {
		t.Fatalf("the log has %s", log)
	}
}
