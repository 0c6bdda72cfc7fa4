// Starts work only as fast as people can review it.
import { setMaxListeners } from "node:events";
import { sleep } from "./connection.js";
const RELEASE_WITHIN_MS = 2_000;
export async function fanOut(connection, key, items, work, { ttl, team, signal: callerSignal }) {
    const failed = new AbortController();
    const signal = callerSignal ? AbortSignal.any([callerSignal, failed.signal]) : failed.signal;
    setMaxListeners(0, signal); // Every piece of work listens to it.
    const results = [];
    const waves = [];
    let progress = new AbortController();
    async function runOne(index, admission) {
        try {
            signal.throwIfAborted();
            results[index] = await work(items[index], { admission, signal });
        }
        catch (error) {
            failed.abort(error); // Only the first reason is kept.
        }
        progress.abort();
    }
    async function runWave(first, admission) {
        await Promise.all(Array.from({ length: admission.granted }, (_, offset) => runOne(first + offset, admission.key)));
        const release = { method: "POST", path: "/admissions/release", body: { key: admission.key } };
        await connection.send(release, RELEASE_WITHIN_MS).catch(() => undefined); // Failing that, unused places lapse.
    }
    // A rerun must not inherit the spent grants of the run before, so its keys are new.
    const prefix = `${key}/${crypto.randomUUID().slice(0, 8)}`;
    try {
        for (let started = 0; started < items.length;) {
            progress = new AbortController();
            const body = { key: `${prefix}/${started}`, count: items.length - started, ttl, team };
            const admission = await connection.call({ method: "POST", path: "/admissions", body, signal });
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
    }
    catch (error) {
        failed.abort(error);
    }
    await Promise.all(waves);
    signal.throwIfAborted();
    return results;
}
