import assert from "node:assert/strict";
import { once } from "node:events";
import { test } from "node:test";
import { setTimeout } from "node:timers/promises";
import { ExactJSON, LeaseEnded, NotApproved, Sluice, Unreachable, exactText } from "sluice-client";
import { parse, stringify } from "../dist/json.js";
import { newProject } from "./project.js";

const refund = { name: "refund.issue", args: { order: 7 } };

test("JSON comes back with every digit", () => {
  const text =
    '{"a":1.0,"b":[12.50,9007199254740993,-0,1e3],"c":"1.0 \\" 2.0","__proto__":{"d":0.10000000000000000001}}';
  const value = parse(text);
  assert.equal(stringify(value), text);
  assert.deepEqual(value.b, [12.5, 9007199254740993n, -0, 1000]);
  value.a = 2;
  assert.equal(exactText(value, "a"), "2");
  for (const changed of [NaN, new Date("soon"), new Map([["a", 1]]), () => 1]) {
    assert.throws(() => stringify({ changed }), TypeError);
  }
  assert.throws(() => new ExactJSON('1, "review_id": "x"'), SyntaxError);
});

test("a question's answer is exact", async () => {
  const { sluice, pending, decide } = await newProject();
  const file = await sluice.upload("notes & more.txt", new Uint8Array([104, 105]));
  const fields = [
    { name: "price", type: "number" },
    { name: "cover", type: "choice", options: [{ id: "a", file }, { id: "b" }] },
  ];
  const asking = sluice.ask({ key: "q", title: "Which?", question: { fields } });
  await decide((await pending())[0], "answer", '"answer": {"price": 12.50, "cover": "a"}');
  const review = await asking;
  assert.deepEqual(
    [review.approved, review.answer, exactText(review.answer, "price")],
    [false, { price: 12.5, cover: "a" }, "12.50"],
  );
});

test("a proposal is sent back, revised and approved", async () => {
  const { sluice, pending, decide } = await newProject();
  const asking = sluice.ask({ key: "1", title: "Refund", action: refund, revisable: true });
  await decide((await pending())[0], "request_changes");
  const first = await asking;
  assert.deepEqual([first.sentBack, first.ending], [true, "sent back by dana: checked"]);
  const second = await sluice.submit({
    key: "2",
    title: "Refund",
    action: { ...refund, args: {} },
    supersedes: first.id,
  });
  await decide(second.raw, "approve");
  assert.equal((await sluice.wait(second)).approved, true);
});

test("reviews are checked, listed, cancelled, reopened and made stale", async () => {
  const { sluice } = await newProject();
  assert.equal((await sluice.check({ action: refund })).verdict, "none");
  for (let i = 0; i < 60; i++) {
    await sluice.submit({
      key: `k${i}`,
      title: "t",
      category: "a&b",
      inputs: { script: "v1" },
      deadline: new Date("2099-01-01"),
    });
  }
  const listed = [];
  for await (const review of sluice.reviews({ category: "a&b", from: new Date(0) })) {
    listed.push(review);
  }
  assert.equal(new Set(listed.map((review) => review.id)).size, 60);
  assert.equal((await sluice.cancel(listed[0], "not now")).ending, "cancelled: not now");
  assert.equal((await sluice.reopen(listed[0].id)).state, "pending");
  await sluice.setInput({ name: "script", version: "v2" });
  assert.equal((await sluice.review(listed[1])).state, "stale");
  assert.equal(typeof (await sluice.pressure()).level, "string");
  await assert.rejects(sluice.budget("none"), { code: "not_found", status: 404 });
  await assert.rejects(sluice.review(".."), /does not name/);
  await assert.rejects(sluice.alert({ name: "x", severity: "loud" }), { code: "invalid" });
});

test("an allowance is given, used and revoked", async () => {
  const { sluice, person } = await newProject();
  const request = { title: "Refund", action: refund, run_id: "r" };
  const allowance = await person.allow(await sluice.submit({ key: "1", ...request }), { for: "1h", count: 2 });
  assert.equal((await sluice.submit({ key: "2", ...request })).decision.allowance_id, allowance.id);
  assert.equal((await person.allowances({ run_id: "r" }).next()).value.count_left, 1);
  assert.equal((await person.revokeAllowance(allowance.id)).state, "revoked");
});

test("a gated function asks, runs once, and throws when it is not approved", async () => {
  const { sluice, pending, decide } = await newProject();
  const paid = [];
  const terms = ({ invoice }) => ({ key: `${invoice}/pay`, ask: `Pay ${invoice}` });
  const pay = sluice.gated("invoice.pay", { terms }, ({ invoice }, attempt) => paid.push([invoice, attempt.key]));
  const paying = pay({ invoice: "a" });
  await decide((await pending())[0], "approve");
  assert.deepEqual([await paying, await pay({ invoice: "a" })], [1, 1]);
  const refused = assert.rejects(pay({ invoice: "b" }), NotApproved);
  await decide((await pending())[0], "reject");
  await refused;
  assert.deepEqual(paid, [["a", "a/pay"]]);
});

test("a signal ends a wait, a retry and gated work", async () => {
  const { sluice, pending, items } = await newProject();
  const reason = new Error("enough");
  const stop = new AbortController();
  const options = { signal: stop.signal };
  const down = new Sluice({ url: "http://127.0.0.1:2", token: "t" });
  const working = {};
  const started = new Promise((resolve) => (working.start = resolve));
  const work = async ({ signal }) => {
    working.start();
    await once(signal, "abort");
    throw signal.reason;
  };
  const calls = [
    sluice.ask({ key: "k", title: "t" }, options),
    down.review("x", options),
    sluice.gate({ key: "g", action: refund }, work, options),
  ];
  const ended = Promise.allSettled(calls);
  await Promise.all([pending(), started]);
  stop.abort(reason);
  assert.deepEqual(
    (await ended).map((each) => each.reason),
    [reason, reason, reason],
  );
  assert.equal((await items("/actions?state=unknown")).length, 1);
  await assert.rejects(new Sluice({ url: "http://127.0.0.1:2", token: "t", patienceMs: 0 }).review("x"), Unreachable);
});

test("heartbeats keep a lease, and its loss aborts the work", async () => {
  const { sluice, admin, items } = await newProject();
  const work = async ({ signal }) => {
    await setTimeout(2500);
    assert.equal(signal.aborted, false);
    const [running] = await items("/actions?state=running");
    const { attempt_log } = await admin("GET", `/actions/${running.id}`);
    await admin("POST", `/actions/${running.id}/mark-unknown`, {
      attempt_id: attempt_log[0].attempt_id,
      reason: "it looks stuck",
    });
    await once(signal, "abort");
    throw signal.reason;
  };
  await assert.rejects(sluice.gate({ key: "g", action: refund, lease: "2s" }, work), LeaseEnded);
});

test("the gate waits for a budget whose question it cannot see", async (t) => {
  const { sluice, person, admin } = await newProject();
  await admin("PUT", "/policy", "teams: {finance: {private: true}}");
  await admin("PUT", "/teams/finance/members", { members: [{ name: "dana" }] });
  await admin("POST", "/budgets", { name: "pay", ceiling: "1", team: "finance" });
  const request = { action: refund, budget: "pay", cost: 5 };
  const first = person.gate({ key: "first", ...request }, assert.fail, { wait: false });
  await assert.rejects(first, { code: "budget_exhausted" });
  // The owner adds money just after the second agent has looked for the question.
  const realFetch = globalThis.fetch;
  const statuses = [];
  t.mock.method(globalThis, "fetch", async (url, options) => {
    const response = await realFetch(url, options);
    if (options.method === "GET") {
      statuses.push(response.status);
      await admin("POST", "/budgets/pay/top-ups", { key: "k", amount: "9", reason: "for both" });
    }
    return response;
  });
  assert.equal(await sluice.gate({ key: "second", ...request }, () => "paid"), "paid");
  assert.deepEqual(statuses, [404]);
});

test("a URL with a password is refused at once, and is not repeated", () => {
  const isDiscreet = ({ message }) => message.includes("password") && !message.includes("hunter2");
  assert.throws(() => new Sluice({ url: "http://me:hunter2@127.0.0.1:2", token: "t" }), isDiscreet);
});

test("a result that is not JSON is returned, and the success is kept without it", async () => {
  const { sluice } = await newProject();
  const result = new Map();
  const request = { key: "g", action: refund };
  assert.equal(await sluice.gate(request, () => result), result);
  assert.equal(await sluice.gate(request, () => assert.fail("it ran twice")), undefined);
});

test("the first failure of a fan-out stops the rest", async () => {
  const { sluice } = await newProject();
  const failure = new Error("no");
  const started = [];
  const work = (item, { admission, signal }) => {
    started.push(item);
    if (item === 2) {
      throw failure;
    }
    return sluice.ask({ key: `k${item}`, title: "t", admission }, { signal });
  };
  await assert.rejects(sluice.fanOut("run", [0, 1, 2, 3], work), failure);
  assert.deepEqual(started, [0, 1, 2]);
});
