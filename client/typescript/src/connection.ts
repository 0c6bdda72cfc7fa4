// Calls to the API, and the one place that retries them.

import { setTimeout } from "node:timers/promises";
import { type Problem, Refused, SluiceError, Unreachable } from "./errors.js";
import type { CallOptions, Members } from "./fields.js";
import { parse, stringify } from "./json.js";

const ANSWER_WITHIN_MS = 30_000;
/** This is short enough for the idle timeouts of most proxies. */
export const POLL_FOR_MS = 25_000;
export const FIRST_BACKOFF_MS = 100;
const MAX_BACKOFF_MS = 3_000;
const NOT_FROM_SLUICE = "unexpected_response";

export interface SluiceOptions {
  /** It defaults to SLUICE_URL. */
  url?: string;
  /** It defaults to SLUICE_TOKEN. */
  token?: string;
  /** How long one call goes on retrying a server that is away or overloaded. The default is five minutes. */
  patienceMs?: number;
}

interface Request extends CallOptions {
  method: "GET" | "POST" | "PUT" | "DELETE";
  path: string;
  /** It is sent as JSON, unless it is bytes. */
  body?: unknown;
  /** How long the server is asked to hold the answer. */
  waitMs?: number;
  /** A code that means "not yet", and is waited out for as long as it takes. */
  waitOut?: string;
}

export class Connection {
  readonly #url: string;
  readonly #token: string;
  readonly #patienceMs: number;

  constructor(options: SluiceOptions) {
    this.#url = (options.url ?? process.env.SLUICE_URL ?? "").trim().replace(/\/+$/, "");
    this.#token = (options.token ?? process.env.SLUICE_TOKEN ?? "").trim();
    this.#patienceMs = options.patienceMs ?? 300_000;
    if (!this.#url || !this.#token) {
      throw new SluiceError("set SLUICE_URL and SLUICE_TOKEN, or pass url and token");
    }
    if (!/^https?:\/\//i.test(this.#url) || !URL.canParse(this.#url)) {
      throw new SluiceError(`"${this.#url}" is not an http or https URL`);
    }
    const { username, password } = new URL(this.#url);
    if (username || password) {
      throw new SluiceError("the URL must have no user name or password; Sluice takes only the token");
    }
    if (!/^[\x21-\x7e]+$/.test(this.#token)) {
      throw new SluiceError("the token has a space or another character that no token has. Copy it again");
    }
  }

  /** Sends a request for as long as that is worthwhile. */
  async call<T>(request: Request): Promise<T> {
    const waitMs = request.waitMs ?? 0;
    const encoded = { ...request, body: encode(request.body) }; // Later changes to the caller's objects are not sent.
    let failingSince: number | undefined;
    for (let backoff = FIRST_BACKOFF_MS; ; backoff = Math.min(2 * backoff, MAX_BACKOFF_MS)) {
      const sent = performance.now();
      try {
        return await this.send<T>(encoded, waitMs + ANSWER_WITHIN_MS);
      } catch (error) {
        // A hung server uses up patience, and a long poll that was cut short does not.
        failingSince ??= Math.min(performance.now(), sent + waitMs);
        const refusal = error instanceof Refused ? error : undefined;
        const delay = (backoff * (1 + Math.random())) / 2 + (refusal?.retryAfterMs ?? 0);
        if (refusal && refusal.code === request.waitOut) {
          failingSince = undefined;
        } else if (!isTransient(error) || performance.now() - failingSince + delay > this.#patienceMs) {
          throw error;
        }
        await sleep(delay, request.signal);
      }
    }
  }

  /** Reads something once it has changed, or after a while. */
  poll<T>(path: string, signal: AbortSignal | undefined): Promise<T> {
    return this.call({ method: "GET", path: `${path}?wait=${POLL_FOR_MS}ms`, waitMs: POLL_FOR_MS, signal });
  }

  /** Reads every item of a list, fetching pages as they are needed. */
  async *list<T>(path: string, query: object, signal: AbortSignal | undefined): AsyncGenerator<T> {
    let cursor: string | undefined;
    do {
      const target = path + queryOf({ ...query, cursor });
      const page = await this.call<{ items: T[]; next: string | null }>({ method: "GET", path: target, signal });
      yield* page.items;
      cursor = page.next ?? undefined;
    } while (cursor);
  }

  /** Makes one attempt. */
  async send<T>({ method, path, body, signal }: Request, timeoutMs: number): Promise<T> {
    signal?.throwIfAborted();
    const bytes = encode(body);
    const attempt = new AbortController();
    const abort = (): void => attempt.abort(new Error("it took too long"));
    const timer = globalThis.setTimeout(abort, timeoutMs);
    signal?.addEventListener("abort", abort);
    let response: Response;
    let text: string;
    try {
      response = await fetch(`${this.#url}/api/v1${path}`, {
        method,
        body: bytes ?? null,
        headers: { Authorization: `Bearer ${this.#token}`, "Content-Type": "application/json" },
        redirect: "manual", // A redirect would turn a POST into a GET, whose 200 could pass for a yes.
        signal: attempt.signal,
      });
      text = await response.text();
    } catch (error) {
      signal?.throwIfAborted();
      throw this.#noAnswer(error);
    } finally {
      clearTimeout(timer);
      signal?.removeEventListener("abort", abort);
    }
    return readAnswer(response, text) as T;
  }

  #noAnswer(error: unknown): SluiceError {
    const cause = (
      error instanceof Error && error.cause instanceof Error ? error.cause : error
    ) as NodeJS.ErrnoException;
    if (/CERT|UNABLE_TO_VERIFY/.test(cause.code ?? "")) {
      return new SluiceError(`the certificate of ${this.#url} is not trusted: ${cause.message}`, { cause });
    }
    return new Unreachable(`no answer from ${this.#url}: ${cause.message}`, { cause });
  }
}

function encode(body: unknown): Uint8Array | undefined {
  return body === undefined || body instanceof Uint8Array ? body : new TextEncoder().encode(stringify(body));
}

function readAnswer(response: Response, text: string): Members {
  let answer: Members | undefined;
  try {
    answer = text.trimStart().startsWith("{") ? (parse(text) as Members) : undefined;
  } catch {
    // A proxy answered, or the address is wrong. The refusal below says so.
  }
  if (answer && response.ok) {
    return answer;
  }
  const advice = "Check that Sluice is running, and that the URL is right";
  const detail = `the server answered ${response.status}, and not as Sluice does. ${advice}`;
  const foreign = { code: NOT_FROM_SLUICE, detail };
  const problem = typeof answer?.code === "string" ? (answer as Problem) : foreign;
  throw new Refused(response.status, problem, retryAfterMs(response.headers.get("Retry-After") ?? ""));
}

function retryAfterMs(header: string): number {
  const ms = /^\d+$/.test(header) ? Number(header) * 1000 : Date.parse(header) - Date.now();
  return ms > 0 ? ms : 0;
}

export function isTransient(error: unknown): boolean {
  if (error instanceof Refused) {
    const busy = error.status === 429 && (error.code === "rate_limited" || error.code === NOT_FROM_SLUICE);
    return busy || [502, 503, 504].includes(error.status);
  }
  return error instanceof Unreachable;
}

/** Waits, or rejects with the signal's own reason. */
export async function sleep(ms: number, signal: AbortSignal | undefined): Promise<void> {
  const longest = 2 ** 31 - 1; // Node takes a longer timer for one of 1 ms.
  try {
    await setTimeout(Math.min(ms, longest), undefined, { signal });
  } finally {
    signal?.throwIfAborted();
  }
}

export function pathOf(collection: string, name: string | undefined, verb = ""): string {
  if (!name || name === "." || name === "..") {
    throw new SluiceError(`"${name ?? ""}" does not name one of the ${collection}`); // fetch would go up a level.
  }
  return `/${collection}/${encodeURIComponent(name)}${verb}`;
}

/** Makes a query string, which leaves out what is undefined. */
export function queryOf(fields: object): string {
  const query = new URLSearchParams();
  for (const [name, value] of Object.entries(fields) as [string, string | number | Date | undefined][]) {
    if (value !== undefined) {
      query.set(name, value instanceof Date ? value.toISOString() : String(value));
    }
  }
  return query.size > 0 ? `?${query.toString()}` : "";
}
