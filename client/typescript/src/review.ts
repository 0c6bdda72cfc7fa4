import type { Members } from "./fields.js";
import { ExactJSON, exactText } from "./json.js";

export type ReviewState = "pending" | "approved" | "rejected" | "answered" | "expired" | "cancelled" | "stale";

/** The vote that closed a review. */
export interface Decision extends Members {
  choice: string;
  by: string;
  note?: string;
  /** It is there only if the person changed the arguments. */
  args?: unknown;
  answer?: Record<string, unknown>;
  /** It is there if an allowance approved. `by` is then the person who gave that. */
  allowance_id?: string;
}

/** A review as the API gives it. */
export interface ReviewDocument extends Members {
  id: string;
  url: string;
  key: string;
  title: string;
  state: ReviewState;
  revision: number;
  action?: { name: string; args?: unknown };
  decision?: Decision;
  reason?: string;
  lapsed?: boolean;
  revisable?: boolean;
  team?: string;
  escalated_to?: string[];
  gave_allowance?: string;
}

/** A question for people, and how far it has got. Every object is truthy, so test `approved`. */
export class Review {
  readonly id: string;
  readonly url: string;
  readonly key: string;
  readonly title: string;
  readonly state: ReviewState;
  readonly decision: Decision | undefined;
  /** The team that decides. With none, any approver may. */
  readonly team: string | undefined;

  /** `raw` is everything that the API said. */
  constructor(readonly raw: ReviewDocument) {
    this.id = raw.id;
    this.url = raw.url;
    this.key = raw.key;
    this.title = raw.title;
    this.state = raw.state;
    this.decision = raw.decision ?? undefined;
    this.team = raw.team;
  }

  get approved(): boolean {
    return this.state === "approved" && !this.lapsed;
  }

  /** The approval was not used in time. `reopen` asks again. */
  get lapsed(): boolean {
    return this.raw.lapsed === true;
  }

  /** A person changed the arguments. */
  get edited(): boolean {
    return this.decision?.args !== undefined;
  }

  /** The action's arguments as they now stand. A person may have changed them, so act on these. */
  get args(): unknown {
    return this.raw.action?.args;
  }

  /** What to give the gate: `gate({ key, ...review.forGate }, work)`. It keeps every digit that was approved. */
  get forGate(): { review_id: string; action: { name: string; args?: ExactJSON } } {
    const action = this.raw.action;
    if (action === undefined) {
      throw new TypeError(`the review ${this.key} has no action, so nothing of it can pass the gate`);
    }
    const args = "args" in action ? { args: new ExactJSON(exactText(action, "args")) } : {};
    return { review_id: this.id, action: { name: action.name, ...args } };
  }

  /** A question's values by field name. `exactText` gives a number with every digit. */
  get answer(): Record<string, unknown> | undefined {
    return this.decision?.answer;
  }

  /**
   * A person wants the changes in `decision.note`. Ask again under a new key, with `supersedes: review.id`.
   * It stays true once that has cancelled this review, so a program that starts again takes the same path.
   */
  get sentBack(): boolean {
    return this.decision?.choice === "request_changes" && this.raw.revisable === true;
  }

  /** How it ended, in words: "rejected by dana: not on a Friday". */
  get ending(): string {
    const decision = this.decision;
    if (this.lapsed) {
      return "approved, but that has lapsed";
    }
    if (decision && this.sentBack) {
      return withReason(`sent back by ${decision.by}`, decision.note);
    }
    if (decision && this.state === "answered" && this.answer === undefined) {
      return withReason(`answered "${decision.choice}" by ${decision.by}`, decision.note);
    }
    if (decision && ["approved", "rejected", "answered"].includes(this.state)) {
      return withReason(`${this.state} by ${decision.by}`, decision.note);
    }
    return withReason(this.state, this.raw.reason);
  }
}

function withReason(ending: string, reason: string | undefined): string {
  return reason ? `${ending}: ${reason}` : ending;
}
