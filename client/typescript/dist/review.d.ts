import type { Members } from "./fields.js";
import { ExactJSON } from "./json.js";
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
    action?: {
        name: string;
        args?: unknown;
    };
    decision?: Decision;
    reason?: string;
    lapsed?: boolean;
    revisable?: boolean;
    team?: string;
    escalated_to?: string[];
    gave_allowance?: string;
}
/** A question for people, and how far it has got. Every object is truthy, so test `approved`. */
export declare class Review {
    readonly raw: ReviewDocument;
    readonly id: string;
    readonly url: string;
    readonly key: string;
    readonly title: string;
    readonly state: ReviewState;
    readonly decision: Decision | undefined;
    /** The team that decides. With none, any approver may. */
    readonly team: string | undefined;
    /** `raw` is everything that the API said. */
    constructor(raw: ReviewDocument);
    get approved(): boolean;
    /** The approval was not used in time. `reopen` asks again. */
    get lapsed(): boolean;
    /** A person changed the arguments. */
    get edited(): boolean;
    /** The action's arguments as they now stand. A person may have changed them, so act on these. */
    get args(): unknown;
    /** What to give the gate: `gate({ key, ...review.forGate }, work)`. It keeps every digit that was approved. */
    get forGate(): {
        review_id: string;
        action: {
            name: string;
            args?: ExactJSON;
        };
    };
    /** A question's values by field name. `exactText` gives a number with every digit. */
    get answer(): Record<string, unknown> | undefined;
    /**
     * A person wants the changes in `decision.note`. Ask again under a new key, with `supersedes: review.id`.
     * It stays true once that has cancelled this review, so a program that starts again takes the same path.
     */
    get sentBack(): boolean;
    /** How it ended, in words: "rejected by dana: not on a Friday". */
    get ending(): string;
}
