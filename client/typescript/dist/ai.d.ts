import type { Sluice } from "./sluice.js";
import { type RunOptions } from "./tool-call.js";
export interface ToolApprovalOptions extends RunOptions {
    /** The tools that need an approval. Without it, all do. */
    tools?: readonly string[];
}
interface PendingCall {
    toolCall: {
        toolCallId: string;
        toolName: string;
        input: unknown;
    };
    messages: readonly unknown[];
}
type Status = "not-applicable" | {
    type: "approved" | "denied";
    reason?: string;
};
/** Makes the `toolApproval` of generateText, streamText or ToolLoopAgent. Each call waits for its review. */
export declare function toolApproval(sluice: Sluice, { tools, ...options }: ToolApprovalOptions): (pending: PendingCall) => Promise<Status>;
export {};
