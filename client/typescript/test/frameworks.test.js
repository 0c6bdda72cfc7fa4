// Each framework, with a fake model, makes two tool calls. A person approves one and rejects the other.
// The code that joins each framework to Sluice is taken from the manual.

import assert from "node:assert/strict";
import { test } from "node:test";
import { MemorySaver } from "@langchain/langgraph";
import * as agents from "@openai/agents";
import * as ai from "ai";
import { MockLanguageModelV4 } from "ai/test";
import * as langchain from "langchain";
import { toolApproval } from "sluice-client/ai";
import { z } from "zod";
import { examples, runExample } from "./manual.js";
import { newProject } from "./project.js";

const schema = z.object({ order: z.number() });
const orders = [1, 2];

async function newShop() {
  const project = await newProject();
  const refunded = [];
  return {
    ...project,
    refunded,
    refund({ order }) {
      refunded.push(order);
      return "refunded";
    },
    /** Decides each order's review as it arrives: `choices` has the arguments of `decide`, by order. */
    async decideOrders(choices) {
      for (let left = orders.length; left > 0; left--) {
        const [review] = await project.pending();
        const { action } = await project.admin("GET", `/reviews/${review.id}`);
        await project.decide(review, ...choices[action.args.order]);
      }
    },
  };
}

const approveFirst = { 1: ["approve"], 2: ["reject"] };

test("ai", async () => {
  const shop = await newShop();
  const calls = orders.map((order) => ({
    type: "tool-call",
    toolCallId: `c${order}`,
    toolName: "refund",
    input: `{"order":${order}}`,
  }));
  const usage = { inputTokens: { total: 1 }, outputTokens: { total: 1 } };
  const model = new MockLanguageModelV4({
    doGenerate: [
      { content: calls, finishReason: { unified: "tool-calls" }, usage, warnings: [] },
      { content: [{ type: "text", text: "done" }], finishReason: { unified: "stop" }, usage, warnings: [] },
    ],
  });
  const running = runExample("sluice-client/ai", {
    sluice: shop.sluice,
    chatId: "chat-1",
    model,
    prompt: "Refund both",
    tools: { refund: ai.tool({ inputSchema: schema, execute: shop.refund }) },
  });
  const [result] = await Promise.all([running, shop.decideOrders(approveFirst)]);
  assert.deepEqual([result.text, shop.refunded], ["done", [1]]);
  assert.match(JSON.stringify(model.doGenerateCalls[1].prompt), /rejected by dana: checked/);
});

test("ai hears of a rule's denial, and leaves other tools alone", async () => {
  const { sluice, person, admin } = await newProject();
  await admin("PUT", "/policy", "rules: [{name: never, when: 'true', deny: true}]");
  const approval = toolApproval(sluice, { run_id: "chat-1", tools: ["refund"] });
  const call = (toolName) => approval({ toolCall: { toolCallId: "c", toolName, input: {} }, messages: [] });
  assert.match((await call("refund")).reason, /rule never denies/);
  assert.equal(await call("search"), "not-applicable");
  assert.equal((await person.reviews().next()).done, true);
});

test("@openai/agents", async () => {
  agents.setTracingDisabled(true);
  const shop = await newShop();
  const calls = orders.map((order) => ({
    type: "function_call",
    callId: `c${order}`,
    name: "refund",
    arguments: `{"order":${order}}`,
  }));
  const done = {
    type: "message",
    role: "assistant",
    status: "completed",
    content: [{ type: "output_text", text: "done" }],
  };
  const inputs = [];
  const model = {
    async getResponse({ input }) {
      return { usage: new agents.Usage(), output: inputs.push(input) === 1 ? calls : [done] };
    },
  };
  const refund = agents.tool({
    name: "refund",
    description: "",
    parameters: schema,
    needsApproval: true,
    execute: shop.refund,
  });
  const agent = new agents.Agent({ name: "support", model, tools: [refund] });
  const deciding = shop.decideOrders(approveFirst);
  const names = { sluice: shop.sluice, agent, prompt: "Refund both", chatId: "chat-1" };
  const result = await runExample("sluice-client/openai-agents", names);
  await deciding;
  assert.deepEqual([result.finalOutput, shop.refunded], ["done", [1]]);
  assert.match(JSON.stringify(inputs[1]), /rejected by dana: checked/);
});

async function runLangChain(shop, allowedDecisions) {
  const calls = orders.map((order) => ({ id: `c${order}`, name: "refund", args: { order } }));
  const agent = langchain.createAgent({
    model: new langchain.FakeToolCallingModel({ toolCalls: [calls, []] }),
    tools: [langchain.tool(shop.refund, { name: "refund", description: "", schema })],
    middleware: [langchain.humanInTheLoopMiddleware({ interruptOn: { refund: { allowedDecisions } } })],
    checkpointer: new MemorySaver(),
  });
  const config = { configurable: { thread_id: "chat-1" } };
  const names = { sluice: shop.sluice, agent, prompt: "Refund both", config };
  const result = await runExample("sluice-client/langchain", names);
  return result.messages
    .filter((message) => message.type === "tool")
    .map((message) => message.content)
    .join("\n");
}

test("langchain", async () => {
  const shop = await newShop();
  const [told] = await Promise.all([runLangChain(shop, ["approve", "reject"]), shop.decideOrders(approveFirst)]);
  assert.deepEqual(shop.refunded, [1]);
  assert.match(told, /rejected by dana: checked/);
});

test("langchain runs an edit, and takes a person's words as a result", async () => {
  const shop = await newShop();
  const deciding = shop.decideOrders({ 1: ["approve", '"args": {"order": 3}'], 2: ["respond"] });
  const [told] = await Promise.all([runLangChain(shop, ["approve", "edit", "reject", "respond"]), deciding]);
  assert.deepEqual(shop.refunded, [3]);
  assert.match(told, /^checked$/m);
});

test("langchain asks a question for a tool that only a person answers", async () => {
  const shop = await newShop();
  const running = runLangChain(shop, ["respond"]);
  for (const review of await shop.pending(2)) {
    await shop.decide(review, "answer", '"answer": {"message": "by hand"}');
  }
  assert.deepEqual([await running, shop.refunded], ["by hand\nby hand", []]);
});

test("the manual's gated tool runs once", async () => {
  const shop = await newShop();
  const running = runExample("sluice.gated", { sluice: shop.sluice, shop });
  const [review] = await shop.pending();
  await shop.decide(review, "approve");
  assert.equal(await running, "refunded");
  assert.equal(await runExample("sluice.gated", { sluice: shop.sluice, shop }), "refunded");
  assert.deepEqual(shop.refunded, [7]);
});

test("the manual has no example that these tests leave out", () => {
  assert.equal(examples.length, 4);
});
