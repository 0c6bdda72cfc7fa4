import { type Connection } from "./connection.js";
import type { Money } from "./fields.js";
/** What gated work is given, and what it can tell Sluice besides its result. All that it can set is optional. */
export interface Attempt {
    /** The action's key. Give it to a vendor that takes an idempotency key. */
    readonly key: string;
    /** It aborts when the caller's signal does, or when the lease ends. Give it to every call to the vendor. */
    readonly signal: AbortSignal;
    /** What it really cost. By default the hold on success, and zero on failure. */
    cost?: Money;
    remote_id?: string;
    evidence?: unknown;
    outputs?: Record<string, unknown>[];
}
/** A grant's lease. Heartbeats run on the event loop, so work that blocks the loop for a whole lease loses it. */
export declare class Lease {
    #private;
    /** It aborts with LeaseEnded if the lease runs out before `release`. */
    readonly signal: AbortSignal;
    /** `endsAt` is on the clock of performance.now. */
    constructor(connection: Connection, actionId: string, attemptId: string, endsAt: number);
    /** Stops the heartbeats. */
    release(): void;
}
