// The adapter for LangChain's humanInTheLoopMiddleware. It imports nothing from LangChain.

import { NotApproved, Refused, SluiceError } from "./errors.js";
import type { ReviewFields } from "./fields.js";
import type { Review } from "./review.js";
import type { Sluice } from "./sluice.js";
import { type AdapterOptions, askAbout, isApprovedUnchanged, whyNot } from "./tool-call.js";

interface Interrupt {
  id?: string;
  value?: unknown;
}

interface ActionRequest {
  name: string;
  args: Record<string, unknown>;
  description?: string;
}

interface MiddlewareRequest {
  actionRequests?: ActionRequest[];
  reviewConfigs: { actionName: string; allowedDecisions: string[] }[];
}

type Decision =
  | { type: "approve" }
  | { type: "edit"; editedAction: { name: string; args: unknown } }
  | { type: "reject" | "respond"; message: string };

const RESPOND = { id: "respond", label: "Give the note as the tool's result" };
const REPLY = { name: "message", label: "Your answer", type: "text", required: true } as const;

/**
 * Asks about every tool call in the interrupts, waits, and returns the value for `new Command({ resume })`.
 * After a crash, the same interrupts find their reviews again, and nobody is asked twice.
 */
export async function resume(
  sluice: Sluice,
  interrupts: readonly Interrupt[],
  config: { configurable?: { thread_id?: string } },
  options: AdapterOptions = {},
): Promise<Record<string, { decisions: Decision[] }>> {
  const thread = config.configurable?.thread_id;
  if (!thread) {
    throw new SluiceError("the config needs { configurable: { thread_id } }");
  }
  const requests = readRequests(interrupts);
  const answers = [...requests].map(async ([id, { actionRequests = [], reviewConfigs }]) => {
    const decisions = actionRequests.map(async (request, position) => {
      const allowed = reviewConfigs.find((each) => each.actionName === request.name)?.allowedDecisions ?? [];
      const call = { id: [thread, id, position], name: request.name, args: request.args };
      const fields = { run_id: thread, ...options, ...fieldsFor(request, allowed, options) };
      return decide(request, allowed, await askAbout(sluice, "langchain", call, fields));
    });
    return [id, { decisions: await Promise.all(decisions) }] as const;
  });
  return Object.fromEntries(await Promise.all(answers));
}

function readRequests(interrupts: readonly Interrupt[]): Map<string, MiddlewareRequest> {
  const requests = new Map<string, MiddlewareRequest>();
  for (const { id, value } of interrupts) {
    const request = value as MiddlewareRequest | undefined;
    if (!id || !request?.actionRequests?.length) {
      throw new SluiceError(`interrupt ${id ?? ""} is not from humanInTheLoopMiddleware; resume it yourself`);
    }
    if (requests.has(id)) {
      throw new SluiceError(`two interrupts share the ID ${id}, so a decision could reach the wrong one`);
    }
    requests.set(id, request);
  }
  return requests;
}

function fieldsFor(request: ActionRequest, allowed: string[], given: ReviewFields): ReviewFields {
  const repeatsAction = request.description?.includes(`Tool: ${request.name}\nArgs:`);
  const summary = given.summary ?? (repeatsAction ? undefined : request.description);
  const responds = allowed.includes("respond");
  if (responds && !allowed.includes("approve") && !allowed.includes("edit")) {
    // Such a tool never runs: a person's words are its result.
    const call = { label: `The call to ${request.name}`, type: "json", content: request.args } as const;
    const evidence = [call, ...(given.evidence ?? [])];
    return { summary, evidence, question: { fields: [REPLY] }, editable: false, choices: undefined };
  }
  const choices = responds ? [...(given.choices ?? []), RESPOND] : given.choices;
  return { summary, choices, editable: allowed.includes("edit") && given.editable !== false };
}

function decide(request: ActionRequest, allowed: string[], ended: Review | Refused): Decision {
  if (isApprovedUnchanged(ended) && allowed.includes("approve")) {
    return { type: "approve" };
  }
  if (!(ended instanceof Refused)) {
    if (ended.approved && allowed.includes("edit") && fitsTool(ended.args)) {
      return { type: "edit", editedAction: { name: request.name, args: ended.args } };
    }
    const message = responseIn(ended);
    if (message.trim() && allowed.includes("respond")) {
      return { type: "respond", message };
    }
  }
  if (!allowed.includes("reject")) {
    throw ended instanceof Refused ? ended : new NotApproved(ended);
  }
  return { type: "reject", message: whyNot(ended) };
}

/** LangChain stores arguments as ordinary JSON, which would round a large integer into one that nobody approved. */
function fitsTool(args: unknown): boolean {
  if (typeof args !== "object" || args === null || Array.isArray(args)) {
    return false;
  }
  try {
    return JSON.stringify(args) !== undefined; // It throws for a bigint.
  } catch {
    return false;
  }
}

/** What a person wrote in the tool's place, or "" if they did something else. */
function responseIn(review: Review): string {
  const answer = review.answer?.[REPLY.name];
  if (typeof answer === "string") {
    return answer;
  }
  return review.state === "answered" && review.decision?.choice === RESPOND.id ? (review.decision.note ?? "") : "";
}
