import { Refused } from "./errors.js";
import type { CallOptions, ReviewFields } from "./fields.js";
import type { Review } from "./review.js";
import type { Sluice } from "./sluice.js";
/** The fields go into every review. */
export interface AdapterOptions extends ReviewFields, CallOptions {
}
/** `run_id` names one conversation. Models reuse the IDs of tool calls, so without it one approval could cover two. */
export interface RunOptions extends AdapterOptions {
    run_id: string;
}
export interface ToolCall {
    /** What tells this call from the run's others, and is the same after a restart. */
    id: unknown;
    name: string;
    args: unknown;
}
/** Submits the review of a call, and waits for its end. A rule's denial is returned, since the model should hear it. */
export declare function askAbout(sluice: Sluice, framework: string, call: ToolCall, { signal, ...fields }: AdapterOptions): Promise<Review | Refused>;
export declare function isApprovedUnchanged(ended: Review | Refused): boolean;
/** What the model is told of a call that does not run. */
export declare function whyNot(ended: Review | Refused): string;
