import type { Members } from "./fields.js";
import type { Review } from "./review.js";

/** The base of the errors that the client throws. */
export class SluiceError extends Error {
  override name = "SluiceError";
}

/** The server gave no whole answer for as long as the client's patience lasted. */
export class Unreachable extends SluiceError {
  override name = "Unreachable";
}

/** The body of a refusal. Only some refusals have the members after `detail`. */
export interface Problem extends Members {
  code: string;
  detail?: string;
  field?: string;
  action_id?: string;
  attempt_id?: string;
  review_id?: string;
  outcome_review_id?: string;
  settles_in_seconds?: number;
  choice?: string;
}

/** Sluice said no. Go by `code`, which is stable. */
export class Refused extends SluiceError {
  override name = "Refused";
  readonly code: string;

  constructor(
    readonly status: number,
    readonly problem: Problem,
    readonly retryAfterMs = 0,
  ) {
    super(`${problem.detail ?? "refused"} (${problem.code})`);
    this.code = problem.code;
  }
}

/** Work needed an approval, and its review ended otherwise. */
export class NotApproved extends SluiceError {
  override name = "NotApproved";

  constructor(readonly review: Review) {
    super(`${review.title}: ${review.ending}`);
  }
}

/** This is the reason of an attempt's signal once its lease could not be renewed. */
export class LeaseEnded extends SluiceError {
  override name = "LeaseEnded";
}

/**
 * Throw this from gated work when the effect surely did not happen, as after a vendor's clear refusal.
 * Any other error leaves the outcome unknown.
 */
export class NotApplied extends Error {
  override name = "NotApplied";
}
