import { type Connection } from "./connection.js";
import type { CallOptions, Duration } from "./fields.js";
export interface FanOutOptions extends CallOptions {
    /** How long an unused place is kept. */
    ttl?: Duration;
    /** The team that the reviews will go to. Each team has its own room. */
    team?: string;
}
/** What each piece of work is given. */
export interface Place {
    /** Give it to the review that the work asks for. */
    admission: string;
    /** It aborts when the caller's signal does, or when another piece fails. */
    signal: AbortSignal;
}
export declare function fanOut<Item, Result>(connection: Connection, key: string, items: readonly Item[], work: (item: Item, place: Place) => Result | Promise<Result>, { ttl, team, signal: callerSignal }: FanOutOptions): Promise<Result[]>;
