/** The base of the errors that the client throws. */
export class SluiceError extends Error {
    name = "SluiceError";
}
/** The server gave no whole answer for as long as the client's patience lasted. */
export class Unreachable extends SluiceError {
    name = "Unreachable";
}
/** Sluice said no. Go by `code`, which is stable. */
export class Refused extends SluiceError {
    status;
    problem;
    retryAfterMs;
    name = "Refused";
    code;
    constructor(status, problem, retryAfterMs = 0) {
        super(`${problem.detail ?? "refused"} (${problem.code})`);
        this.status = status;
        this.problem = problem;
        this.retryAfterMs = retryAfterMs;
        this.code = problem.code;
    }
}
/** Work needed an approval, and its review ended otherwise. */
export class NotApproved extends SluiceError {
    review;
    name = "NotApproved";
    constructor(review) {
        super(`${review.title}: ${review.ending}`);
        this.review = review;
    }
}
/** This is the reason of an attempt's signal once its lease could not be renewed. */
export class LeaseEnded extends SluiceError {
    name = "LeaseEnded";
}
/**
 * Throw this from gated work when the effect surely did not happen, as after a vendor's clear refusal.
 * Any other error leaves the outcome unknown.
 */
export class NotApplied extends Error {
    name = "NotApplied";
}
