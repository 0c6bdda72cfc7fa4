package views

// ConnectGuide is how to connect from one kind of program.
type ConnectGuide struct {
	ID, Label string
	Steps     []ConnectStep
}

// ConnectStep is a snippet to copy, and what it is for.
type ConnectStep struct {
	Title, Why, Snippet string
}

// ExampleURL stands for the server's address in the snippets.
const ExampleURL = "http://127.0.0.1:8080"

// ConnectGuides is the Connect page. Each snippet is also in the manual, whose snippets the tests run.
var ConnectGuides = []ConnectGuide{
	{"shell", "Shell and CI", []ConnectStep{
		{
			Title:   "Wait for a person",
			Why:     "The exit status is 0 only if somebody approves.",
			Snippet: shellAskSnippet,
		},
		{
			Title: "Run a command through the gate",
			Why: "The reviewer sees the whole command, and it runs once they approve. " +
				"After it has succeeded, the same key never runs it again.",
			Snippet: shellRunSnippet,
		},
		{
			Title: "Decide from a terminal",
			Why: "Use a terminal in which no agent runs. PERSONAL_TOKEN is your own token, from Settings → Tokens. " +
				"ID is from the list.",
			Snippet: shellReviewSnippet,
		},
	}},
	{"python", "Python", []ConnectStep{
		{
			Title:   "Install the client",
			Why:     "Run this in a clone of Sluice. The client needs Python 3.11 and nothing else.",
			Snippet: pythonInstallSnippet,
		},
		{
			Title:   "Ask and wait",
			Why:     "After a crash, ask again with the same key: the wait goes on. AsyncSluice has the same methods.",
			Snippet: pythonAskSnippet,
		},
		{
			Title:   "Pay once",
			Why:     "If the worker dies after the bank has paid, the next run finds the payment. It does not pay again.",
			Snippet: pythonGateSnippet,
		},
	}},
	{"langchain", "LangChain", []ConnectStep{
		{
			Title:   "Install the client",
			Why:     "Run this in a clone of Sluice, in the environment that has your LangChain.",
			Snippet: pythonInstallSnippet,
		},
		{
			Title:   "Send interrupts to the queue",
			Why:     "Each tool call becomes a review. The agent resumes with what people approved, edited or rejected.",
			Snippet: langChainSnippet,
		},
	}},
	{"typescript", "TypeScript", []ConnectStep{
		{
			Title:   "Install the client",
			Why:     "Run this in a clone of Sluice. The client needs Node 20.3 and nothing else.",
			Snippet: typeScriptInstallSnippet,
		},
		{
			Title: "Ask and wait",
			Why: "After a crash, ask again with the same key: the wait goes on. " +
				"The manual has adapters for ai, @openai/agents and langchain.",
			Snippet: typeScriptAskSnippet,
		},
		{
			Title:   "Pay once",
			Why:     "If the worker dies after the bank has paid, the next run finds the payment. It does not pay again.",
			Snippet: typeScriptGateSnippet,
		},
	}},
	{"mcp", "MCP", []ConnectStep{
		{
			Title: "Add the server to your client",
			Why: "The model gets tools to ask people and to read budgets. It cannot decide. " +
				"A model may choose not to ask, so use the hook or the gate to enforce a rule.",
			Snippet: mcpSnippet,
		},
	}},
	{"hook", "Coding agents", []ConnectStep{
		{
			Title: "Add the hook to the agent’s settings",
			Why: "Run this in your project’s top folder. For another agent, change the name and the file: " +
				"codex and ~/.codex/hooks.json, gemini and .gemini/settings.json, or copilot and .github/hooks/sluice.json.",
			Snippet: hookConfigSnippet,
		},
		{
			Title: "Add the starter rules",
			Why: "This prints rules that say what is risky. An admin adds them once, under Settings → Policy. " +
				"Until then, the hook asks about nothing.",
			Snippet: hookPolicySnippet,
		},
		{
			Title:   "Check the set-up",
			Why:     "This checks the settings, the token and the rules. Then start the agent from the same terminal.",
			Snippet: hookTestSnippet,
		},
		{
			Title:   "Try a risky call",
			Why:     "This waits until you decide it in the queue. Nothing is pushed.",
			Snippet: hookTrialSnippet,
		},
	}},
	{"go", "Go", []ConnectStep{
		{
			Title:   "Ask, then pass the gate",
			Why:     "The client retries by itself, also while the server restarts.",
			Snippet: goSnippet,
		},
	}},
	{"http", "HTTP", []ConnectStep{
		{
			Title:   "Ask",
			Why:     "You can repeat this call. The same key and action give the same review.",
			Snippet: curlAskSnippet,
		},
		{
			Title:   "Wait",
			Why:     "Set ID to the id in that answer. Repeat the call while the state is pending.",
			Snippet: curlWaitSnippet,
		},
	}},
}

const shellAskSnippet = `sluice ask --title "Deploy release 4.2?" --timeout 2h && echo "approved"`

const shellRunSnippet = `sluice ask --title "Migrate the database" --key migrate/4.2 -- echo "migrating"`

const shellReviewSnippet = `export SLUICE_TOKEN=$PERSONAL_TOKEN
sluice review list
sluice review show "$ID"
sluice review approve "$ID" --note "checked the plan"`

const pythonInstallSnippet = `pip install ./client/python`

const pythonAskSnippet = `from sluice import Sluice

sluice = Sluice()  # reads SLUICE_URL and SLUICE_TOKEN
review = sluice.ask(
    "ep4/publish", "Publish episode 4",
    action="episode.publish", args={"episode": 4}, editable=True,
)
if review.approved:
    print("publishing", review.args)  # a person may have changed them
else:
    print(review.ending)`

const pythonGateSnippet = `from myapp import bank  # yours
from sluice import Sluice

sluice = Sluice()

@sluice.gated(
    "invoice.pay", key="{invoice}/pay", vendor="bank",
    ask="Pay {amount} for {invoice}", lookup=bank.find,
)
def pay(invoice: str, amount: str) -> dict[str, str]:
    return bank.pay(invoice, amount)

print(pay("inv-1042", "12.50"))`

const langChainSnippet = `from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware
from langgraph.checkpoint.memory import InMemorySaver
from myapp import chat_model, refund  # yours
from sluice import Sluice
from sluice.langchain import invoke

agent = create_agent(
    chat_model(), [refund],
    middleware=[HumanInTheLoopMiddleware({"refund": True})],
    checkpointer=InMemorySaver(),
)
state = {"messages": [("user", "Refund order 7")]}
config = {"configurable": {"thread_id": "ticket-7"}}
print(invoke(Sluice(), agent, state, config)["messages"][-1].text)`

const mcpSnippet = `{
  "mcpServers": {
    "sluice": {
      "type": "http",
      "url": "http://127.0.0.1:8080/mcp",
      "headers": {"Authorization": "Bearer ${SLUICE_TOKEN}"}
    }
  }
}`

const typeScriptInstallSnippet = `npm install --install-links ./client/typescript`

const typeScriptAskSnippet = `import { Sluice } from "sluice-client";

const sluice = new Sluice(); // reads SLUICE_URL and SLUICE_TOKEN
const review = await sluice.ask({
  key: "ep6/publish", title: "Publish episode 6",
  action: { name: "episode.publish", args: { episode: 6 } }, editable: true,
});
if (review.approved) {
  console.log("publishing", review.args); // a person may have changed them
} else {
  console.log(review.ending);
}`

const typeScriptGateSnippet = `import { Sluice } from "sluice-client";
import { bank } from "./myapp.mjs"; // yours

const payment = { invoice: "inv-1043", amount: "12.50" };
const receipt = await new Sluice().gate(
  { key: "inv-1043/pay", vendor: "bank", action: { name: "invoice.pay", args: payment } },
  () => bank.pay(payment.invoice, payment.amount),
  {
    async lookup() {
      const result = await bank.find(payment.invoice);
      return result ? { applied: true, result } : { applied: false };
    },
  },
);
console.log(receipt);`

const hookConfigSnippet = `sluice hook config --agent claude --into .claude/settings.local.json`

const hookPolicySnippet = `sluice hook policy`

const hookTestSnippet = `sluice hook test --agent claude`

const hookTrialSnippet = `echo '{"tool_name": "Bash", "tool_input": {"command": "git push"}}' |
  sluice hook --agent claude`

const goSnippet = `package main

import (
	"context"
	"log"

	"github.com/sluice-console/sluice/client"
)

func main() {
	ctx := context.Background()
	sluice, err := client.FromEnv()
	if err != nil {
		log.Fatal(err)
	}
	action := client.Action{Name: "episode.render", Args: map[string]int{"episode": 4}}
	review, err := sluice.Ask(ctx, client.ReviewRequest{Key: "ep4/render", Title: "Render episode 4", Action: &action})
	if err != nil {
		log.Fatal(err)
	}
	request := client.ActionRequest{Key: "ep4/render", Action: action, ReviewID: review.ID}
	_, err = sluice.Gate(ctx, request, func(context.Context) (client.Result, error) {
		log.Print("rendering") // only if approved, and only once
		return client.Result{}, nil
	})
	if err != nil {
		log.Fatal(err)
	}
}`

const curlAskSnippet = `curl --fail-with-body http://127.0.0.1:8080/api/v1/reviews \
  -H "Authorization: Bearer $SLUICE_TOKEN" \
  -d '{"key": "ep5/publish", "title": "Publish episode 5"}'`

const curlWaitSnippet = `curl --fail-with-body "http://127.0.0.1:8080/api/v1/reviews/$ID?wait=30s" \
  -H "Authorization: Bearer $SLUICE_TOKEN"`
