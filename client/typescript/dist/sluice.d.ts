import type { Attempt } from "./attempt.js";
import { type SluiceOptions } from "./connection.js";
import { type FanOutOptions, type Place } from "./fanout.js";
import type { Action, Alert, Allow, Allowance, CallOptions, Checked, GateFields, GateRequest, Members, ReviewFields, ReviewFilter, ReviewRequest } from "./fields.js";
import { type Finding, type GateOptions } from "./gate.js";
import { Review } from "./review.js";
/** How a gated function passes the gate. */
export interface Gating<Args, Result> {
    /** Gives the key and the other terms of one call. With `ask`, a person first approves a review of that title. */
    terms: (args: Args) => GateFields & {
        ask?: string;
    };
    lookup?: (args: Args, attempt: Attempt) => Finding<Result> | Promise<Finding<Result>>;
    wait?: boolean;
}
/**
 * Calls one project of one Sluice.
 *
 * It is the one owner of retries, so do not wrap it in your own. Every call is safe to repeat; the client repeats it
 * while the server is away or overloaded, and honours Retry-After.
 */
export declare class Sluice {
    #private;
    constructor(options?: SluiceOptions);
    /** Submits a review and waits until it is no longer pending. A rejection is not an error. */
    ask(request: ReviewRequest, options?: CallOptions): Promise<Review>;
    /** Puts a review in the queue. While upstream is paused, one that is turned away waits here. */
    submit(request: ReviewRequest, { signal }?: CallOptions): Promise<Review>;
    /** Returns a review, given as itself or by its ID, as soon as it is no longer pending. */
    wait(review: Review | string, { signal }?: CallOptions): Promise<Review>;
    /** Finds out what the policy would make of a review. It writes nothing, and authorizes nothing. */
    check(request: ReviewFields & {
        action: Action;
    }, options?: CallOptions): Promise<Checked>;
    /** Reads a review as it is now. */
    review(review: Review | string, options?: CallOptions): Promise<Review>;
    /** Yields every review that matches. Pending ones are the default, in queue order. */
    reviews(filter?: ReviewFilter, { signal }?: CallOptions): AsyncGenerator<Review>;
    /** Withdraws a pending review, or an approval that has not been used. */
    cancel(review: Review | string, reason?: string, options?: CallOptions): Promise<Review>;
    /** Puts an expired, stale or cancelled review back in the queue, for as long again. */
    reopen(review: Review | string, options?: CallOptions): Promise<Review>;
    /** Approves a review as you read it, and allows more of the same in its run. It takes a personal token. */
    allow(review: Review, { note, ...allow }: Allow & {
        note?: string;
    }, options?: CallOptions): Promise<Allowance>;
    /** Yields the allowances in force, latest first. With `state: "all"`, it yields those that are over too. */
    allowances(filter?: {
        run_id?: string;
        state?: "all";
    }, { signal }?: CallOptions): AsyncGenerator<Allowance>;
    /** Ends an allowance and its unused approvals. It takes the token of an approver or an operator. */
    revokeAllowance(id: string, { signal }?: CallOptions): Promise<Allowance>;
    /** Stores a file of up to 16 MiB, and returns its ID, for evidence of type "file" or a question's option. */
    upload(name: string, content: Uint8Array, options?: CallOptions): Promise<string>;
    /** Makes a version current. Reviews and unused approvals that named another become stale. */
    setInput(input: {
        name: string;
        version: string;
        rollback?: boolean;
    }, { signal }?: CallOptions): Promise<void>;
    /**
     * Runs `work` at most once, only if Sluice lets it, and returns its result.
     *
     * If the key has already succeeded, `work` does not run and the stored result is returned, as JSON gives it back.
     * An error from `work` is reported and thrown: NotApplied as "failed", any other as "unknown". To try again, call
     * again with the same key.
     */
    gate<T>(request: GateRequest, work: (attempt: Attempt) => T | Promise<T>, options?: GateOptions<T>): Promise<T>;
    /**
     * Wraps a function so that each call goes through `gate`, with its one argument as the action's arguments.
     * If a person is asked and does not approve, the call throws NotApproved.
     */
    gated<Args, Result>(name: string, { terms, lookup, wait }: Gating<Args, Result>, work: (args: Args, attempt: Attempt) => Result | Promise<Result>): (args: Args, options?: CallOptions) => Promise<Result>;
    /** Reads a budget. Its amounts are decimal strings. */
    budget(name: string, options?: CallOptions): Promise<Members>;
    /** Reads the load on a team, or that of the reviews with no team: its level, wait, limit and room. */
    pressure(team?: string, options?: CallOptions): Promise<Members>;
    /**
     * Runs `work` for each item, as many at once as Sluice admits, and returns the results in order.
     * The first error aborts the others' signal, and is thrown once they have ended.
     */
    fanOut<Item, Result>(key: string, items: Iterable<Item>, work: (item: Item, place: Place) => Result | Promise<Result>, options?: FanOutOptions): Promise<Result[]>;
    /** Raises an alert, or with `status: "resolved"` ends it. Alerts of one root trace become one incident. */
    alert(alert: Alert, options?: CallOptions): Promise<void>;
}
