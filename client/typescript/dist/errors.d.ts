import type { Members } from "./fields.js";
import type { Review } from "./review.js";
/** The base of the errors that the client throws. */
export declare class SluiceError extends Error {
    name: string;
}
/** The server gave no whole answer for as long as the client's patience lasted. */
export declare class Unreachable extends SluiceError {
    name: string;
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
export declare class Refused extends SluiceError {
    readonly status: number;
    readonly problem: Problem;
    readonly retryAfterMs: number;
    name: string;
    readonly code: string;
    constructor(status: number, problem: Problem, retryAfterMs?: number);
}
/** Work needed an approval, and its review ended otherwise. */
export declare class NotApproved extends SluiceError {
    readonly review: Review;
    name: string;
    constructor(review: Review);
}
/** This is the reason of an attempt's signal once its lease could not be renewed. */
export declare class LeaseEnded extends SluiceError {
    name: string;
}
/**
 * Throw this from gated work when the effect surely did not happen, as after a vendor's clear refusal.
 * Any other error leaves the outcome unknown.
 */
export declare class NotApplied extends Error {
    name: string;
}
