import { Connection, FIRST_BACKOFF_MS, pathOf, queryOf, sleep } from "./connection.js";
import { NotApproved, Refused } from "./errors.js";
import { fanOut } from "./fanout.js";
import { Passage } from "./gate.js";
import { Review } from "./review.js";
/**
 * Calls one project of one Sluice.
 *
 * It is the one owner of retries, so do not wrap it in your own. Every call is safe to repeat; the client repeats it
 * while the server is away or overloaded, and honours Retry-After.
 */
export class Sluice {
    #connection;
    constructor(options = {}) {
        this.#connection = new Connection(options);
    }
    /** Submits a review and waits until it is no longer pending. A rejection is not an error. */
    async ask(request, options = {}) {
        return this.wait(await this.submit(request, options), options);
    }
    /** Puts a review in the queue. While upstream is paused, one that is turned away waits here. */
    async submit(request, { signal } = {}) {
        const call = { method: "POST", path: "/reviews", body: request, waitOut: "paused", signal };
        return new Review(await this.#connection.call(call));
    }
    /** Returns a review, given as itself or by its ID, as soon as it is no longer pending. */
    async wait(review, { signal } = {}) {
        for (;;) {
            const current = new Review(await this.#connection.poll(reviewPath(review), signal));
            if (current.state !== "pending") {
                return current;
            }
            await sleep(FIRST_BACKOFF_MS, signal); // A server that is shutting down answers at once.
        }
    }
    /** Finds out what the policy would make of a review. It writes nothing, and authorizes nothing. */
    check(request, options = {}) {
        return this.#post("/checks", request, options);
    }
    /** Reads a review as it is now. */
    async review(review, options = {}) {
        return new Review(await this.#get(reviewPath(review), options));
    }
    /** Yields every review that matches. Pending ones are the default, in queue order. */
    async *reviews(filter = {}, { signal } = {}) {
        for await (const document of this.#connection.list("/reviews", filter, signal)) {
            yield new Review(document);
        }
    }
    /** Withdraws a pending review, or an approval that has not been used. */
    async cancel(review, reason = "", options = {}) {
        return new Review(await this.#post(reviewPath(review, "/cancel"), { reason }, options));
    }
    /** Puts an expired, stale or cancelled review back in the queue, for as long again. */
    async reopen(review, options = {}) {
        return new Review(await this.#post(reviewPath(review, "/reopen"), {}, options));
    }
    /** Approves a review as you read it, and allows more of the same in its run. It takes a personal token. */
    async allow(review, { note, ...allow }, options = {}) {
        const ballot = { choice: "approve", revision: review.raw.revision, note, allow };
        const approved = await this.#post(reviewPath(review, "/decision"), ballot, options);
        return this.#get(pathOf("allowances", approved.gave_allowance), options);
    }
    /** Yields the allowances in force, latest first. With `state: "all"`, it yields those that are over too. */
    allowances(filter = {}, { signal } = {}) {
        return this.#connection.list("/allowances", filter, signal);
    }
    /** Ends an allowance and its unused approvals. It takes the token of an approver or an operator. */
    async revokeAllowance(id, { signal } = {}) {
        return this.#connection.call({ method: "DELETE", path: pathOf("allowances", id), signal });
    }
    /** Stores a file of up to 16 MiB, and returns its ID, for evidence of type "file" or a question's option. */
    async upload(name, content, options = {}) {
        const file = await this.#post(`/files${queryOf({ name })}`, content, options);
        return file.id;
    }
    /** Makes a version current. Reviews and unused approvals that named another become stale. */
    async setInput(input, { signal } = {}) {
        await this.#connection.call({ method: "PUT", path: "/inputs", body: input, signal });
    }
    /**
     * Runs `work` at most once, only if Sluice lets it, and returns its result.
     *
     * If the key has already succeeded, `work` does not run and the stored result is returned, as JSON gives it back.
     * An error from `work` is reported and thrown: NotApplied as "failed", any other as "unknown". To try again, call
     * again with the same key.
     */
    gate(request, work, options = {}) {
        return new Passage(this.#connection, request, options).run(work);
    }
    /**
     * Wraps a function so that each call goes through `gate`, with its one argument as the action's arguments.
     * If a person is asked and does not approve, the call throws NotApproved.
     */
    gated(name, { terms, lookup, wait }, work) {
        return async (args, { signal } = {}) => {
            const { ask, ...fields } = terms(args);
            let request = { ...fields, action: { name, args } };
            if (ask !== undefined) {
                const review = await this.ask({ ...sharedWithReview(request), title: ask }, { signal });
                if (!review.approved) {
                    throw new NotApproved(review);
                }
                request = { ...request, review_id: review.id };
            }
            const options = { lookup: lookup && ((attempt) => lookup(args, attempt)), wait, signal };
            return this.gate(request, (attempt) => work(args, attempt), options);
        };
    }
    /** Reads a budget. Its amounts are decimal strings. */
    async budget(name, options = {}) {
        return this.#get(pathOf("budgets", name), options);
    }
    /** Reads the load on a team, or that of the reviews with no team: its level, wait, limit and room. */
    pressure(team, options = {}) {
        return this.#get(`/pressure${queryOf({ team })}`, options);
    }
    /**
     * Runs `work` for each item, as many at once as Sluice admits, and returns the results in order.
     * The first error aborts the others' signal, and is thrown once they have ended.
     */
    fanOut(key, items, work, options = {}) {
        return fanOut(this.#connection, key, [...items], work, options);
    }
    /** Raises an alert, or with `status: "resolved"` ends it. Alerts of one root trace become one incident. */
    async alert(alert, options = {}) {
        const receipt = await this.#post("/alerts", { alerts: [alert] }, options);
        if (receipt.rejected[0]) {
            throw new Refused(422, { code: "invalid", detail: receipt.rejected[0].detail });
        }
    }
    #get(path, { signal }) {
        return this.#connection.call({ method: "GET", path, signal });
    }
    #post(path, body, { signal }) {
        return this.#connection.call({ method: "POST", path, body, signal });
    }
}
function reviewPath(review, verb = "") {
    return pathOf("reviews", typeof review === "string" ? review : review.id, verb);
}
function sharedWithReview(request) {
    const { key, action, cost, irreversibility, deadline, blocks, inputs, run_id, trace_id, root_trace_id } = request;
    return { key, action, budget_risk: cost, irreversibility, deadline, blocks, inputs, run_id, trace_id, root_trace_id };
}
