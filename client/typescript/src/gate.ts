// One side effect's way through the gate.

import { type Attempt, Lease } from "./attempt.js";
import { type Connection, FIRST_BACKOFF_MS, POLL_FOR_MS, pathOf, sleep } from "./connection.js";
import { NotApplied, Refused, SluiceError } from "./errors.js";
import type { CallOptions, GateRequest, Members } from "./fields.js";
import { ExactJSON, stringify } from "./json.js";

/** How long an outcome is still tried once the caller's signal has aborted. */
const LAST_WORD_WITHIN_MS = 2_000;
const MAX_EVIDENCE = 2_000;
const PRIVATE_BUDGET_PAUSE_MS = 2_000;

/** What a vendor says of a key. It has no default, since a wrong guess would pay twice, or never. */
export type Finding<T> = { applied: true; result: T } | { applied: false };

export interface GateOptions<T> extends CallOptions {
  /** Asks the vendor what happened, after an unknown outcome. */
  lookup?: ((attempt: Attempt) => Finding<T> | Promise<Finding<T>>) | undefined;
  /** Unless it is false, the call first waits out another worker, other holds, a budget owner and an operator. */
  wait?: boolean | undefined;
}

interface Grant {
  id: string;
  proceed: boolean;
  lease_seconds?: number;
  result?: unknown;
}

/** One call of `gate`: it waits for a grant, runs the work under a lease, and reports the outcome. */
export class Passage<T> {
  readonly #connection: Connection;
  readonly #request: GateRequest;
  readonly #options: GateOptions<T>;
  readonly #signal: AbortSignal;
  #attemptId = crypto.randomUUID();

  constructor(connection: Connection, request: GateRequest, options: GateOptions<T>) {
    this.#connection = connection;
    this.#request = { ...request, recovery: request.recovery ?? (options.lookup && "lookup") };
    this.#options = options;
    this.#signal = options.signal ?? new AbortController().signal;
  }

  async run(work: (attempt: Attempt) => T | Promise<T>): Promise<T> {
    const { grant, leaseEndsAt } = await this.#awaitGrant();
    if (!grant.proceed) {
      return (grant.result ?? undefined) as T;
    }
    const lease = new Lease(this.#connection, grant.id, this.#attemptId, leaseEndsAt);
    const attempt: Attempt = { key: this.#request.key, signal: AbortSignal.any([this.#signal, lease.signal]) };
    let result: T;
    try {
      result = await work(attempt);
    } catch (failure) {
      lease.release();
      await this.#reportFailure(grant.id, attempt, failure);
      throw failure;
    }
    lease.release();
    await this.#report(grant.id, "succeeded", attempt, result);
    return result;
  }

  /** Asks until there is a grant with time left, the stored result, or a refusal that waiting will not lift. */
  async #awaitGrant(): Promise<{ grant: Grant; leaseEndsAt: number }> {
    for (;;) {
      const sent = performance.now();
      let grant: Grant;
      try {
        const body = { ...this.#request, attempt_id: this.#attemptId };
        grant = await this.#connection.call({ method: "POST", path: "/actions", body, signal: this.#signal });
      } catch (error) {
        if (!(error instanceof Refused)) {
          throw error;
        }
        await this.#waitOut(error);
        continue;
      }
      if (typeof grant.proceed !== "boolean") {
        throw new SluiceError("the gate's answer is not Sluice's");
      }
      const leaseMs = (grant.lease_seconds ?? 0) * 1000;
      if (!grant.proceed || performance.now() - sent < leaseMs / 2) {
        return { grant, leaseEndsAt: sent + leaseMs };
      }
      // The answer was long in coming, so ask how much of the lease is really left.
    }
  }

  /** Returns when it is worth asking again, or throws the refusal. */
  async #waitOut(refusal: Refused): Promise<void> {
    const { code, problem } = refusal;
    const { lookup, wait = true } = this.#options;
    if (code === "attempt_closed") {
      // The grant's reply was lost until its lease had ended, so only this worker knows that it made no call.
      await this.#report(problem.action_id, "failed", { evidence: "The grant came too late, and no call was made." });
      this.#attemptId = crypto.randomUUID();
    } else if (code === "lookup_required" && lookup) {
      await this.#lookUp(lookup, refusal);
    } else if (!wait) {
      throw refusal;
    } else if (code === "budget_held") {
      await sleep(refusal.retryAfterMs, this.#signal);
    } else if (code === "budget_exhausted" && problem.review_id && !problem.choice) {
      await this.#waitForBudget(problem.review_id);
    } else if (code === "outcome_unknown" && problem.outcome_review_id) {
      await this.#connection.poll(pathOf("reviews", problem.outcome_review_id), this.#signal);
    } else if (code === "in_flight" || code === "lookup_required") {
      await this.#connection.poll(pathOf("actions", problem.action_id), this.#signal);
    } else {
      throw refusal;
    }
    await sleep(FIRST_BACKOFF_MS, this.#signal); // A server that is shutting down answers polls at once.
  }

  /** A private team's question is seen only by the agent that first hit the ceiling, so any other just pauses. */
  async #waitForBudget(reviewId: string): Promise<void> {
    try {
      await this.#connection.poll(pathOf("reviews", reviewId), this.#signal);
    } catch (error) {
      if (!(error instanceof Refused && error.status === 404)) {
        throw error;
      }
      await sleep(PRIVATE_BUDGET_PAUSE_MS, this.#signal);
    }
  }

  /** Believes "applied" at any time, and "not applied" only from a lookup that began after the settle time. */
  async #lookUp(lookup: NonNullable<GateOptions<T>["lookup"]>, refusal: Refused): Promise<void> {
    const { action_id, attempt_id, settles_in_seconds = 0 } = refusal.problem;
    const attempt: Attempt = { key: this.#request.key, signal: this.#signal };
    const finding = await lookup(attempt);
    if (typeof finding?.applied !== "boolean") {
      throw new TypeError("a lookup returns { applied: true, result } or { applied: false }");
    }
    if (!finding.applied && settles_in_seconds > 0) {
      if (this.#options.wait === false) {
        throw refusal;
      }
      return sleep(Math.min(settles_in_seconds * 1000, POLL_FOR_MS), this.#signal);
    }
    const path = pathOf("actions", action_id, "/finding");
    const result = finding.applied ? finding.result : undefined;
    try {
      await this.#sendOutcome(
        path,
        { applied: finding.applied, attempt_id },
        { ...attempt, outputs: undefined },
        result,
      );
    } catch (error) {
      const overtaken = error instanceof Refused && error.status === 409;
      if (!overtaken) {
        throw error;
      }
    }
  }

  /** This never throws, which would hide the work's own error. If the report is lost, the lease's end says "unknown". */
  async #reportFailure(actionId: string, attempt: Attempt, failure: unknown): Promise<void> {
    attempt.evidence ??= String(failure).slice(0, MAX_EVIDENCE);
    const outcome = failure instanceof NotApplied ? "failed" : "unknown";
    await this.#report(actionId, outcome, attempt).catch(() => undefined);
  }

  #report(actionId: string | undefined, outcome: string, said: Partial<Attempt>, result?: unknown): Promise<void> {
    const path = pathOf("actions", actionId, "/result");
    return this.#sendOutcome(path, { outcome, attempt_id: this.#attemptId }, said, result);
  }

  /** Sends an outcome. If its details cannot be stored, it sends it again with fewer, and at last with none. */
  async #sendOutcome(path: string, essential: Members, said: Partial<Attempt>, result: unknown): Promise<void> {
    const { cost, remote_id, evidence, outputs } = said;
    for (const details of [{ cost, remote_id, evidence, outputs, result }, { cost }]) {
      try {
        return await this.#deliver(path, new ExactJSON(stringify({ ...essential, ...details })));
      } catch (error) {
        const isJSONFault = error instanceof TypeError || error instanceof RangeError;
        if (!isJSONFault && !(error instanceof Refused && [400, 413, 422].includes(error.status))) {
          throw error;
        }
        process.emitWarning(`Sluice keeps the outcome of ${this.#request.key} without some details: ${String(error)}`);
      }
    }
    return this.#deliver(path, essential);
  }

  /** An outcome is worth one short try even after the caller has given up. */
  async #deliver(path: string, body: unknown): Promise<void> {
    try {
      await this.#connection.call({ method: "POST", path, body, signal: this.#signal });
    } catch (error) {
      if (!this.#signal.aborted) {
        throw error;
      }
      await this.#connection.send({ method: "POST", path, body }, LAST_WORD_WITHIN_MS);
    }
  }
}
