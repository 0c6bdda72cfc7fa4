// The TypeScript client of Sluice: ask a person, pass the gate, fan out, raise alerts.

export type { Attempt } from "./attempt.js";
export type { SluiceOptions } from "./connection.js";
export { LeaseEnded, NotApplied, NotApproved, type Problem, Refused, SluiceError, Unreachable } from "./errors.js";
export type { FanOutOptions, Place } from "./fanout.js";
export type * from "./fields.js";
export type { Finding, GateOptions } from "./gate.js";
export { ExactJSON, exactText } from "./json.js";
export { type Decision, Review, type ReviewDocument, type ReviewState } from "./review.js";
export { type Gating, Sluice } from "./sluice.js";
