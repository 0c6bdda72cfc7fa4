import { ExactJSON, exactText } from "./json.js";
/** A question for people, and how far it has got. Every object is truthy, so test `approved`. */
export class Review {
    raw;
    id;
    url;
    key;
    title;
    state;
    decision;
    /** The team that decides. With none, any approver may. */
    team;
    /** `raw` is everything that the API said. */
    constructor(raw) {
        this.raw = raw;
        this.id = raw.id;
        this.url = raw.url;
        this.key = raw.key;
        this.title = raw.title;
        this.state = raw.state;
        this.decision = raw.decision ?? undefined;
        this.team = raw.team;
    }
    get approved() {
        return this.state === "approved" && !this.lapsed;
    }
    /** The approval was not used in time. `reopen` asks again. */
    get lapsed() {
        return this.raw.lapsed === true;
    }
    /** A person changed the arguments. */
    get edited() {
        return this.decision?.args !== undefined;
    }
    /** The action's arguments as they now stand. A person may have changed them, so act on these. */
    get args() {
        return this.raw.action?.args;
    }
    /** What to give the gate: `gate({ key, ...review.forGate }, work)`. It keeps every digit that was approved. */
    get forGate() {
        const action = this.raw.action;
        if (action === undefined) {
            throw new TypeError(`the review ${this.key} has no action, so nothing of it can pass the gate`);
        }
        const args = "args" in action ? { args: new ExactJSON(exactText(action, "args")) } : {};
        return { review_id: this.id, action: { name: action.name, ...args } };
    }
    /** A question's values by field name. `exactText` gives a number with every digit. */
    get answer() {
        return this.decision?.answer;
    }
    /**
     * A person wants the changes in `decision.note`. Ask again under a new key, with `supersedes: review.id`.
     * It stays true once that has cancelled this review, so a program that starts again takes the same path.
     */
    get sentBack() {
        return this.decision?.choice === "request_changes" && this.raw.revisable === true;
    }
    /** How it ended, in words: "rejected by dana: not on a Friday". */
    get ending() {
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
function withReason(ending, reason) {
    return reason ? `${ending}: ${reason}` : ending;
}
