// The TypeScript client of Sluice: ask a person, pass the gate, fan out, raise alerts.
export { LeaseEnded, NotApplied, NotApproved, Refused, SluiceError, Unreachable } from "./errors.js";
export { ExactJSON, exactText } from "./json.js";
export { Review } from "./review.js";
export { Sluice } from "./sluice.js";
