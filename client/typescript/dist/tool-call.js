// What the adapters share: a framework's tool call becomes a review.
import { createHash } from "node:crypto";
import { Refused, SluiceError } from "./errors.js";
import { stringify } from "./json.js";
/** Submits the review of a call, and waits for its end. A rule's denial is returned, since the model should hear it. */
export async function askAbout(sluice, framework, call, { signal, ...fields }) {
    if (!fields.run_id) {
        throw new SluiceError("give a run_id that names this conversation");
    }
    const identity = stringify([fields.run_id, call.id, call.name, call.args, fields.question]);
    const key = `${framework}/${createHash("sha256").update(identity).digest("hex")}`;
    // The title stays in the log when a review is erased, so it repeats no argument.
    const title = `Call ${call.name}`;
    const action = fields.question ? undefined : { name: call.name, args: call.args };
    try {
        return await sluice.ask({ ...fields, key, title, action }, { signal });
    }
    catch (error) {
        if (error instanceof Refused && error.code === "denied_by_rule") {
            return error;
        }
        throw error;
    }
}
export function isApprovedUnchanged(ended) {
    return !(ended instanceof Refused) && ended.approved && !ended.edited;
}
/** What the model is told of a call that does not run. */
export function whyNot(ended) {
    if (ended instanceof Refused) {
        return `This call was not made: ${ended.message}`;
    }
    if (ended.approved) {
        return "This call was not made: a person changed its arguments in a way that it cannot take";
    }
    return `This call was not made: it was ${ended.ending}`;
}
