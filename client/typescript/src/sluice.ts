import type { Attempt } from "./attempt.js";
import { Connection, FIRST_BACKOFF_MS, type SluiceOptions, pathOf, queryOf, sleep } from "./connection.js";
import { NotApproved, Refused } from "./errors.js";
import { type FanOutOptions, type Place, fanOut } from "./fanout.js";
import type {
  Action,
  Alert,
  Allow,
  Allowance,
  CallOptions,
  Checked,
  GateFields,
  GateRequest,
  Members,
  ReviewFields,
  ReviewFilter,
  ReviewRequest,
} from "./fields.js";
import { type Finding, type GateOptions, Passage } from "./gate.js";
import { Review, type ReviewDocument } from "./review.js";

/** How a gated function passes the gate. */
export interface Gating<Args, Result> {
  /** Gives the key and the other terms of one call. With `ask`, a person first approves a review of that title. */
  terms: (args: Args) => GateFields & { ask?: string };
  lookup?: (args: Args, attempt: Attempt) => Finding<Result> | Promise<Finding<Result>>;
  wait?: boolean;
}

/**
 * Calls one project of one Sluice.
 *
 * It is the one owner of retries, so do not wrap it in your own. Every call is safe to repeat; the client repeats it
 * while the server is away or overloaded, and honours Retry-After.
 */
export class Sluice {
  readonly #connection: Connection;

  constructor(options: SluiceOptions = {}) {
    this.#connection = new Connection(options);
  }

  /** Submits a review and waits until it is no longer pending. A rejection is not an error. */
  async ask(request: ReviewRequest, options: CallOptions = {}): Promise<Review> {
    return this.wait(await this.submit(request, options), options);
  }

  /** Puts a review in the queue. While upstream is paused, one that is turned away waits here. */
  async submit(request: ReviewRequest, { signal }: CallOptions = {}): Promise<Review> {
    const call = { method: "POST", path: "/reviews", body: request, waitOut: "paused", signal } as const;
    return new Review(await this.#connection.call(call));
  }

  /** Returns a review, given as itself or by its ID, as soon as it is no longer pending. */
  async wait(review: Review | string, { signal }: CallOptions = {}): Promise<Review> {
    for (;;) {
      const current = new Review(await this.#connection.poll(reviewPath(review), signal));
      if (current.state !== "pending") {
        return current;
      }
      await sleep(FIRST_BACKOFF_MS, signal); // A server that is shutting down answers at once.
    }
  }

  /** Finds out what the policy would make of a review. It writes nothing, and authorizes nothing. */
  check(request: ReviewFields & { action: Action }, options: CallOptions = {}): Promise<Checked> {
    return this.#post("/checks", request, options);
  }

  /** Reads a review as it is now. */
  async review(review: Review | string, options: CallOptions = {}): Promise<Review> {
    return new Review(await this.#get(reviewPath(review), options));
  }

  /** Yields every review that matches. Pending ones are the default, in queue order. */
  async *reviews(filter: ReviewFilter = {}, { signal }: CallOptions = {}): AsyncGenerator<Review> {
    for await (const document of this.#connection.list<ReviewDocument>("/reviews", filter, signal)) {
      yield new Review(document);
    }
  }

  /** Withdraws a pending review, or an approval that has not been used. */
  async cancel(review: Review | string, reason = "", options: CallOptions = {}): Promise<Review> {
    return new Review(await this.#post(reviewPath(review, "/cancel"), { reason }, options));
  }

  /** Puts an expired, stale or cancelled review back in the queue, for as long again. */
  async reopen(review: Review | string, options: CallOptions = {}): Promise<Review> {
    return new Review(await this.#post(reviewPath(review, "/reopen"), {}, options));
  }

  /** Approves a review as you read it, and allows more of the same in its run. It takes a personal token. */
  async allow(
    review: Review,
    { note, ...allow }: Allow & { note?: string },
    options: CallOptions = {},
  ): Promise<Allowance> {
    const ballot = { choice: "approve", revision: review.raw.revision, note, allow };
    const approved = await this.#post<ReviewDocument>(reviewPath(review, "/decision"), ballot, options);
    return this.#get(pathOf("allowances", approved.gave_allowance), options);
  }

  /** Yields the allowances in force, latest first. With `state: "all"`, it yields those that are over too. */
  allowances(filter: { run_id?: string; state?: "all" } = {}, { signal }: CallOptions = {}): AsyncGenerator<Allowance> {
    return this.#connection.list("/allowances", filter, signal);
  }

  /** Ends an allowance and its unused approvals. It takes the token of an approver or an operator. */
  async revokeAllowance(id: string, { signal }: CallOptions = {}): Promise<Allowance> {
    return this.#connection.call({ method: "DELETE", path: pathOf("allowances", id), signal });
  }

  /** Stores a file of up to 16 MiB, and returns its ID, for evidence of type "file" or a question's option. */
  async upload(name: string, content: Uint8Array, options: CallOptions = {}): Promise<string> {
    const file = await this.#post<{ id: string }>(`/files${queryOf({ name })}`, content, options);
    return file.id;
  }

  /** Makes a version current. Reviews and unused approvals that named another become stale. */
  async setInput(
    input: { name: string; version: string; rollback?: boolean },
    { signal }: CallOptions = {},
  ): Promise<void> {
    await this.#connection.call({ method: "PUT", path: "/inputs", body: input, signal });
  }

  /**
   * Runs `work` at most once, only if Sluice lets it, and returns its result.
   *
   * If the key has already succeeded, `work` does not run and the stored result is returned, as JSON gives it back.
   * An error from `work` is reported and thrown: NotApplied as "failed", any other as "unknown". To try again, call
   * again with the same key.
   */
  gate<T>(request: GateRequest, work: (attempt: Attempt) => T | Promise<T>, options: GateOptions<T> = {}): Promise<T> {
    return new Passage(this.#connection, request, options).run(work);
  }

  /**
   * Wraps a function so that each call goes through `gate`, with its one argument as the action's arguments.
   * If a person is asked and does not approve, the call throws NotApproved.
   */
  gated<Args, Result>(
    name: string,
    { terms, lookup, wait }: Gating<Args, Result>,
    work: (args: Args, attempt: Attempt) => Result | Promise<Result>,
  ): (args: Args, options?: CallOptions) => Promise<Result> {
    return async (args, { signal } = {}) => {
      const { ask, ...fields } = terms(args);
      let request: GateRequest = { ...fields, action: { name, args } };
      if (ask !== undefined) {
        const review = await this.ask({ ...sharedWithReview(request), title: ask }, { signal });
        if (!review.approved) {
          throw new NotApproved(review);
        }
        request = { ...request, review_id: review.id };
      }
      const options = { lookup: lookup && ((attempt: Attempt) => lookup(args, attempt)), wait, signal };
      return this.gate(request, (attempt) => work(args, attempt), options);
    };
  }

  /** Reads a budget. Its amounts are decimal strings. */
  async budget(name: string, options: CallOptions = {}): Promise<Members> {
    return this.#get(pathOf("budgets", name), options);
  }

  /** Reads the load on a team, or that of the reviews with no team: its level, wait, limit and room. */
  pressure(team?: string, options: CallOptions = {}): Promise<Members> {
    return this.#get(`/pressure${queryOf({ team })}`, options);
  }

  /**
   * Runs `work` for each item, as many at once as Sluice admits, and returns the results in order.
   * The first error aborts the others' signal, and is thrown once they have ended.
   */
  fanOut<Item, Result>(
    key: string,
    items: Iterable<Item>,
    work: (item: Item, place: Place) => Result | Promise<Result>,
    options: FanOutOptions = {},
  ): Promise<Result[]> {
    return fanOut(this.#connection, key, [...items], work, options);
  }

  /** Raises an alert, or with `status: "resolved"` ends it. Alerts of one root trace become one incident. */
  async alert(alert: Alert, options: CallOptions = {}): Promise<void> {
    const receipt = await this.#post<{ rejected: { detail: string }[] }>("/alerts", { alerts: [alert] }, options);
    if (receipt.rejected[0]) {
      throw new Refused(422, { code: "invalid", detail: receipt.rejected[0].detail });
    }
  }

  #get<T>(path: string, { signal }: CallOptions): Promise<T> {
    return this.#connection.call({ method: "GET", path, signal });
  }

  #post<T>(path: string, body: unknown, { signal }: CallOptions): Promise<T> {
    return this.#connection.call({ method: "POST", path, body, signal });
  }
}

function reviewPath(review: Review | string, verb = ""): string {
  return pathOf("reviews", typeof review === "string" ? review : review.id, verb);
}

function sharedWithReview(request: GateRequest): Omit<ReviewRequest, "title"> {
  const { key, action, cost, irreversibility, deadline, blocks, inputs, run_id, trace_id, root_trace_id } = request;
  return { key, action, budget_risk: cost, irreversibility, deadline, blocks, inputs, run_id, trace_id, root_trace_id };
}
