// One attempt at a side effect, and its lease.

import { type Connection, FIRST_BACKOFF_MS, pathOf, sleep } from "./connection.js";
import { LeaseEnded, Refused } from "./errors.js";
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
export class Lease {
  readonly #ended = new AbortController();
  readonly #released = new AbortController();
  /** It aborts with LeaseEnded if the lease runs out before `release`. */
  readonly signal: AbortSignal = this.#ended.signal;

  /** `endsAt` is on the clock of performance.now. */
  constructor(connection: Connection, actionId: string, attemptId: string, endsAt: number) {
    this.#renew(connection, actionId, attemptId, endsAt).then(
      () => this.#ended.abort(new LeaseEnded("the lease has ended, so make no more calls to the vendor")),
      () => undefined, // It was released.
    );
  }

  /** Stops the heartbeats. */
  release(): void {
    this.#released.abort();
  }

  async #renew(connection: Connection, actionId: string, attemptId: string, endsAt: number): Promise<void> {
    const signal = this.#released.signal;
    const path = pathOf("actions", actionId, "/heartbeat");
    const heartbeat = { method: "POST", path, body: { attempt_id: attemptId }, signal } as const;
    for (;;) {
      const left = endsAt - performance.now();
      await sleep(Math.min(left, Math.max(left / 3, FIRST_BACKOFF_MS)), signal);
      const sent = performance.now();
      if (sent >= endsAt) {
        return;
      }
      try {
        // A heartbeat that hangs must leave time for another.
        const renewed = await connection.send<{ lease_seconds?: number }>(heartbeat, (endsAt - sent) / 2);
        endsAt = Math.max(endsAt, sent + (renewed.lease_seconds ?? 0) * 1000);
      } catch (error) {
        if (error instanceof Refused && error.code === "attempt_closed") {
          return;
        }
      }
    }
  }
}
