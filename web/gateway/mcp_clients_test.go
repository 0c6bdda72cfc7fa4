package gateway_test

import (
	"bufio"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/sluice-console/sluice/internal/money"
	"github.com/sluice-console/sluice/internal/testenv"
	"github.com/sluice-console/sluice/queue/budget"
	"github.com/sluice-console/sluice/queue/gate"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/web/gateway/upstream"
	"github.com/sluice-console/sluice/web/webtest"
)

// filesScript makes one call for each line that it reads: a tool, a file's name, and how many milliseconds to wait.
const filesScript = `
import readline from "node:readline";
import {Client} from "@modelcontextprotocol/sdk/client/index.js";
import {StreamableHTTPClientTransport} from "@modelcontextprotocol/sdk/client/streamableHttp.js";

const [address, token, folder] = process.argv.slice(2);
const client = new Client({name: "agent", version: "1"});
const requestInit = {headers: {Authorization: "Bearer " + token}};
await client.connect(new StreamableHTTPClientTransport(new URL(address), {requestInit}));
for await (const line of readline.createInterface({input: process.stdin})) {
  const [name, file, timeout] = line.split(" ");
  try {
    await client.listTools();
    const call = {name, arguments: {path: folder + "/" + file, ...(name === "write_file" && {content: "hello"})}};
    const result = await client.callTool(call, undefined, {timeout: Number(timeout ?? 120000)});
    console.log(result.isError
      ? "error " + (result._meta?.["sluice/problem"]?.code ?? result._meta?.["sluice/outcome"])
      : "ok " + result.structuredContent.content.split(" ")[0]);
  } catch (error) {
    console.log("threw", error.message);
  }
}
await client.close();`

func TestTheOfficialMCPClientAndFileServerWorkWithOnlyAnAddressAndAKeyChanged(t *testing.T) {
	t.Parallel()
	server := filepath.Join(testenv.NodeModules(t), "@modelcontextprotocol/server-filesystem/dist/index.js")
	folder := t.TempDir()
	f := newBankFixture(t, webtest.SQLite(t))
	use := func(wait string) {
		const format = "upstreams: {files: {kind: mcp, command: [%q, %q, %q], wait: %s, read_only: [read_text_file]}}"
		file := fmt.Appendf(nil, format, testenv.Program(t, "node"), server, folder, wait)
		upstreams, err := upstream.Parse(file, nil)
		f.OK(err)
		f.Server.Gateway().Use(upstreams)
	}
	use("5m")
	_, _, err := f.Budgets.Create(t.Context(), f.dana, budget.Request{Name: "disk", Ceiling: new(money.Unit)})
	f.OK(err)
	f.Policy(`rules:
  - {name: folders, when: action.name == 'files.create_directory', cost: "1.0", budget: disk, auto_approve: true}`)

	node := testenv.Node(t, filesScript, f.URL+"/gateway/files", f.token, folder)
	node.Stderr = t.Output()
	input, err := node.StdinPipe()
	f.OK(err)
	output, err := node.StdoutPipe()
	f.OK(err)
	f.OK(node.Start())
	lines := bufio.NewScanner(output)
	wantLine := func(result string) {
		t.Helper()
		if !lines.Scan() || lines.Text() != result {
			t.Fatalf("got %q, want %q", lines.Text(), result)
		}
	}
	want := func(call, result string) {
		t.Helper()
		fmt.Fprintln(input, call)
		wantLine(result)
	}

	fmt.Fprintln(input, "write_file held")
	f.Decide(f.dana, f.held(1), review.Approve)
	wantLine("ok Successfully")
	want("read_text_file held", "ok hello")

	// This client gives up by a notification, and keeps its connection open.
	testenv.Eventually(t, "a call to be held before it times out", func() bool {
		want("write_file late 500", "threw MCP error -32001: Request timed out")
		return len(f.Events("review.relayed")) == 2
	})
	f.awaitOpen(f.URL, 0)
	f.Decide(f.dana, f.held(2), review.Approve)

	use("0s")
	want("write_file again", "error approval_pending")
	f.Decide(f.dana, f.held(3), review.Approve)
	want("write_file again", "ok Successfully")
	want("write_file rejected", "error approval_pending")
	f.Decide(f.dana, f.held(4), review.Reject)
	want("write_file rejected", "error approval_rejected")
	want("write_file no/folder", "error approval_pending")
	f.Decide(f.dana, f.held(5), review.Approve)
	want("write_file no/folder", "error unknown")
	want("create_directory paid", "ok Successfully")
	want("create_directory unpaid", "error budget_exhausted")
	_, _, err = f.Gate.Halt(t.Context(), f.dana, gate.HaltRequest{Reason: "audit"})
	f.OK(err)
	want("write_file late", "error halted")
	want("read_text_file held", "error halted")
	f.OK(input.Close())
	f.OK(node.Wait())

	entries, err := os.ReadDir(folder)
	f.OK(err)
	if got := fmt.Sprint(entries); got != "[- again - held d paid/]" {
		t.Errorf("the folder has %s", got)
	}
}
