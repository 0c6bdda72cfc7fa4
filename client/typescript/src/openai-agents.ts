// The adapter for `@openai/agents`. It imports nothing from it.

import type { Sluice } from "./sluice.js";
import { type RunOptions, askAbout, isApprovedUnchanged, whyNot } from "./tool-call.js";

interface Interruption {
  readonly name: string | undefined;
  readonly arguments: string | undefined;
  readonly rawItem: object;
}

interface State<Item> {
  approve(item: Item): void;
  reject(item: Item, options: { message: string }): void;
}

/** Asks about every interruption of a run's result, waits, and returns the state with which to run the agent again. */
export async function resume<Item extends Interruption, RunState extends State<Item>>(
  sluice: Sluice,
  result: { readonly interruptions: readonly Item[]; readonly state: RunState; readonly history: readonly unknown[] },
  options: RunOptions,
): Promise<RunState> {
  const decide = async (item: Item): Promise<void> => {
    const { callId, id } = item.rawItem as { callId?: string; id?: string };
    const call = { id: [result.history.length, callId ?? id], name: item.name ?? "tool", args: argumentsOf(item) };
    const ended = await askAbout(sluice, "openai-agents", call, { ...options, editable: false });
    if (isApprovedUnchanged(ended)) {
      result.state.approve(item);
    } else {
      result.state.reject(item, { message: whyNot(ended) });
    }
  };
  await Promise.all(result.interruptions.map(decide));
  return result.state;
}

/** People are shown what the tool will get, so this reads numbers as the framework does, and not exactly. */
function argumentsOf(item: Interruption): unknown {
  if (item.arguments === undefined) {
    return item.rawItem; // A built-in tool, such as the shell, says there what it would do.
  }
  try {
    return JSON.parse(item.arguments);
  } catch {
    return item.arguments;
  }
}
