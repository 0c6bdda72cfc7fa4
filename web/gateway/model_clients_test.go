package gateway_test

import (
	"bufio"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/sluice-console/sluice/internal/testenv"
	"github.com/sluice-console/sluice/queue/budget"
	"github.com/sluice-console/sluice/queue/gate"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/web/webtest"
)

// modelClients makes every kind of call for each line that it reads, and prints what came of them on one line.
// The clients have only an address and a key.
const modelClients = `
import OpenAI from "openai";
import Anthropic from "@anthropic-ai/sdk";
import readline from "node:readline";

const [site, apiKey] = process.argv.slice(2);
const openai = new OpenAI({baseURL: site + "/gateway/models", apiKey});
const anthropic = new Anthropic({baseURL: site + "/gateway/claude", apiKey});
const model = "small", messages = [{role: "user", content: "hello"}], stream = true;
async function join(events, text) {
  let all = "";
  for await (const event of await events) all += text(event) ?? "";
  return all;
}
const plain = [
  async () => (await openai.chat.completions.create({model, messages})).choices[0].message.content,
  async () => (await openai.responses.create({model, input: "hello"})).output_text,
  async () => (await anthropic.messages.create({model, messages, max_tokens: 200})).content[0].text,
  async () => (await openai.embeddings.create({model, input: "hello"})).data[0].embedding[0],
];
const streamed = [
  () => join(openai.chat.completions.create({model, messages, stream}), e => e.choices[0].delta.content),
  () => join(openai.responses.create({model, input: "hello", stream}), e => e.delta),
  () => join(anthropic.messages.create({model, messages, max_tokens: 200, stream}), e => e.delta?.text),
];
for await (const line of readline.createInterface({input: process.stdin})) {
  const results = [];
  for (const call of line === "streamed" ? streamed : [...plain, ...streamed]) {
    results.push(await call().catch(e => "raised:" + (e.code ?? e.error?.error?.code ?? e.message)));
  }
  console.log(results.join(" "));
}
`

func TestTheVendorsOwnClientsWorkWithOnlyAnAddressAndAKey(t *testing.T) {
	testenv.NodeModules(t)
	f := newModelFixture(t, webtest.SQLite(t))
	f.owner.Post("/api/v1/budgets/models/ceilings", `{"key": "k", "run_ceiling": 0, "reason": "r"}`).Want(201)

	node := testenv.Node(t, modelClients, f.URL, f.token)
	node.Stderr = t.Output()
	input, err := node.StdinPipe()
	f.OK(err)
	output, err := node.StdoutPipe()
	f.OK(err)
	f.OK(node.Start())
	defer func() {
		_ = input.Close()
		_ = node.Wait()
	}()
	results := bufio.NewScanner(output)
	want := func(calls, wanted string) {
		t.Helper()
		fmt.Fprintln(input, calls)
		if !results.Scan() || results.Text() != strings.TrimSpace(wanted) {
			t.Fatalf("the clients gave %q, want %q", results.Text(), wanted)
		}
	}
	raised := func(count int, code string) string { return strings.Repeat("raised:"+code+" ", count) }

	texts := strings.Repeat(answerText+" ", 3)
	want("all", texts+"1 "+texts)
	f.wantBooksAgree(6*answerCost + embeddingCost)

	f.vendor.behave(nil, func(*http.Request) bool { return false })
	want("streamed", raised(3, "upstream_failed"))

	_, err = f.Budgets.Adjust(t.Context(), f.dana, "models", budget.Adjustment{
		Key: "rest", Kind: budget.Charge, Amount: f.balance().Available(), Reason: "spent elsewhere",
	})
	f.OK(err)
	want("all", raised(7, "budget_exhausted"))

	f.Policy(askAboutModels)
	want("all", raised(7, "approval_pending"))
	for _, held := range f.Events("review.relayed") {
		f.Decide(f.dana, held.Subject, review.Reject)
	}
	want("all", raised(7, "approval_rejected"))

	_, _, err = f.Gate.Halt(t.Context(), f.dana, gate.HaltRequest{Reason: "looking"})
	f.OK(err)
	want("all", raised(7, "halted"))
	f.wantSent(10)
}
