// What the adapters share: a framework's tool call becomes a review.

import { createHash } from "node:crypto";
import { Refused, SluiceError } from "./errors.js";
import type { CallOptions, ReviewFields } from "./fields.js";
import { stringify } from "./json.js";
import type { Review } from "./review.js";
import type { Sluice } from "./sluice.js";

/** The fields go into every review. */
export interface AdapterOptions extends ReviewFields, CallOptions {}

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
export async function askAbout(
  sluice: Sluice,
  framework: string,
  call: ToolCall,
  { signal, ...fields }: AdapterOptions,
): Promise<Review | Refused> {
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
  } catch (error) {
    if (error instanceof Refused && error.code === "denied_by_rule") {
      return error;
    }
    throw error;
  }
}

export function isApprovedUnchanged(ended: Review | Refused): boolean {
  return !(ended instanceof Refused) && ended.approved && !ended.edited;
}

/** What the model is told of a call that does not run. */
export function whyNot(ended: Review | Refused): string {
  if (ended instanceof Refused) {
    return `This call was not made: ${ended.message}`;
  }
  if (ended.approved) {
    return "This call was not made: a person changed its arguments in a way that it cannot take";
  }
  return `This call was not made: it was ${ended.ending}`;
}
