// One attempt at a side effect, and its lease.
import { FIRST_BACKOFF_MS, pathOf, sleep } from "./connection.js";
import { LeaseEnded, Refused } from "./errors.js";
/** A grant's lease. Heartbeats run on the event loop, so work that blocks the loop for a whole lease loses it. */
export class Lease {
    #ended = new AbortController();
    #released = new AbortController();
    /** It aborts with LeaseEnded if the lease runs out before `release`. */
    signal = this.#ended.signal;
    /** `endsAt` is on the clock of performance.now. */
    constructor(connection, actionId, attemptId, endsAt) {
        this.#renew(connection, actionId, attemptId, endsAt).then(() => this.#ended.abort(new LeaseEnded("the lease has ended, so make no more calls to the vendor")), () => undefined);
    }
    /** Stops the heartbeats. */
    release() {
        this.#released.abort();
    }
    async #renew(connection, actionId, attemptId, endsAt) {
        const signal = this.#released.signal;
        const path = pathOf("actions", actionId, "/heartbeat");
        const heartbeat = { method: "POST", path, body: { attempt_id: attemptId }, signal };
        for (;;) {
            const left = endsAt - performance.now();
            await sleep(Math.min(left, Math.max(left / 3, FIRST_BACKOFF_MS)), signal);
            const sent = performance.now();
            if (sent >= endsAt) {
                return;
            }
            try {
                // A heartbeat that hangs must leave time for another.
                const renewed = await connection.send(heartbeat, (endsAt - sent) / 2);
                endsAt = Math.max(endsAt, sent + (renewed.lease_seconds ?? 0) * 1000);
            }
            catch (error) {
                if (error instanceof Refused && error.code === "attempt_closed") {
                    return;
                }
            }
        }
    }
}
