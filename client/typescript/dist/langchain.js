// The adapter for LangChain's humanInTheLoopMiddleware. It imports nothing from LangChain.
import { NotApproved, Refused, SluiceError } from "./errors.js";
import { askAbout, isApprovedUnchanged, whyNot } from "./tool-call.js";
const RESPOND = { id: "respond", label: "Give the note as the tool's result" };
const REPLY = { name: "message", label: "Your answer", type: "text", required: true };
/**
 * Asks about every tool call in the interrupts, waits, and returns the value for `new Command({ resume })`.
 * After a crash, the same interrupts find their reviews again, and nobody is asked twice.
 */
export async function resume(sluice, interrupts, config, options = {}) {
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
        return [id, { decisions: await Promise.all(decisions) }];
    });
    return Object.fromEntries(await Promise.all(answers));
}
function readRequests(interrupts) {
    const requests = new Map();
    for (const { id, value } of interrupts) {
        const request = value;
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
function fieldsFor(request, allowed, given) {
    const repeatsAction = request.description?.includes(`Tool: ${request.name}\nArgs:`);
    const summary = given.summary ?? (repeatsAction ? undefined : request.description);
    const responds = allowed.includes("respond");
    if (responds && !allowed.includes("approve") && !allowed.includes("edit")) {
        // Such a tool never runs: a person's words are its result.
        const call = { label: `The call to ${request.name}`, type: "json", content: request.args };
        const evidence = [call, ...(given.evidence ?? [])];
        return { summary, evidence, question: { fields: [REPLY] }, editable: false, choices: undefined };
    }
    const choices = responds ? [...(given.choices ?? []), RESPOND] : given.choices;
    return { summary, choices, editable: allowed.includes("edit") && given.editable !== false };
}
function decide(request, allowed, ended) {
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
function fitsTool(args) {
    if (typeof args !== "object" || args === null || Array.isArray(args)) {
        return false;
    }
    try {
        return JSON.stringify(args) !== undefined; // It throws for a bigint.
    }
    catch {
        return false;
    }
}
/** What a person wrote in the tool's place, or "" if they did something else. */
function responseIn(review) {
    const answer = review.answer?.[REPLY.name];
    if (typeof answer === "string") {
        return answer;
    }
    return review.state === "answered" && review.decision?.choice === RESPOND.id ? (review.decision.note ?? "") : "";
}
