// The adapter for the `ai` package. It imports nothing from it.

import type { Sluice } from "./sluice.js";
import { type RunOptions, askAbout, isApprovedUnchanged, whyNot } from "./tool-call.js";

export interface ToolApprovalOptions extends RunOptions {
  /** The tools that need an approval. Without it, all do. */
  tools?: readonly string[];
}

interface PendingCall {
  toolCall: { toolCallId: string; toolName: string; input: unknown };
  messages: readonly unknown[];
}

type Status = "not-applicable" | { type: "approved" | "denied"; reason?: string };

/** Makes the `toolApproval` of generateText, streamText or ToolLoopAgent. Each call waits for its review. */
export function toolApproval(
  sluice: Sluice,
  { tools, ...options }: ToolApprovalOptions,
): (pending: PendingCall) => Promise<Status> {
  return async ({ toolCall, messages }) => {
    if (tools && !tools.includes(toolCall.toolName)) {
      return "not-applicable";
    }
    // Some models number their calls afresh in each step, so the ID includes how far the conversation has got.
    const call = { id: [messages.length, toolCall.toolCallId], name: toolCall.toolName, args: toolCall.input };
    const ended = await askAbout(sluice, "ai", call, { ...options, editable: false });
    return isApprovedUnchanged(ended) ? { type: "approved" } : { type: "denied", reason: whyNot(ended) };
  };
}
