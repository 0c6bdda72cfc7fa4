// Starts work only as fast as people can review it.

import { setMaxListeners } from "node:events";
import { type Connection, sleep } from "./connection.js";
import type { CallOptions, Duration } from "./fields.js";

const RELEASE_WITHIN_MS = 2_000;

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

interface Admission {
  key: string;
  granted: number;
  retry_after_seconds: number;
}

export async function fanOut<Item, Result>(
  connection: Connection,
  key: string,
  items: readonly Item[],
  work: (item: Item, place: Place) => Result | Promise<Result>,
  { ttl, team, signal: callerSignal }: FanOutOptions,
): Promise<Result[]> {
  const failed = new AbortController();
  const signal = callerSignal ? AbortSignal.any([callerSignal, failed.signal]) : failed.signal;
  setMaxListeners(0, signal); // Every piece of work listens to it.
  const results: Result[] = [];
  const waves: Promise<void>[] = [];
  let progress = new AbortController();

  async function runOne(index: number, admission: string): Promise<void> {
    try {
      signal.throwIfAborted();
      results[index] = await work(items[index] as Item, { admission, signal });
    } catch (error) {
      failed.abort(error); // Only the first reason is kept.
    }
    progress.abort();
  }

  async function runWave(first: number, admission: Admission): Promise<void> {
    await Promise.all(Array.from({ length: admission.granted }, (_, offset) => runOne(first + offset, admission.key)));
    const release = { method: "POST", path: "/admissions/release", body: { key: admission.key } } as const;
    await connection.send(release, RELEASE_WITHIN_MS).catch(() => undefined); // Failing that, unused places lapse.
  }

  // A rerun must not inherit the spent grants of the run before, so its keys are new.
  const prefix = `${key}/${crypto.randomUUID().slice(0, 8)}`;
  try {
    for (let started = 0; started < items.length;) {
      progress = new AbortController();
      const body = { key: `${prefix}/${started}`, count: items.length - started, ttl, team };
      const admission = await connection.call<Admission>({ method: "POST", path: "/admissions", body, signal });
      if (admission.granted > 0) {
        waves.push(runWave(started, admission));
        started += admission.granted;
      }
      if (started < items.length) {
        // Wait as long as Sluice said, or until a piece of work ends, which often means that its review did.
        const pause = Math.max(admission.retry_after_seconds || 0, 1) * 1000;
        await sleep(pause, AbortSignal.any([signal, progress.signal])).catch(() => undefined);
      }
    }
  } catch (error) {
    failed.abort(error);
  }
  await Promise.all(waves);
  signal.throwIfAborted();
  return results;
}
