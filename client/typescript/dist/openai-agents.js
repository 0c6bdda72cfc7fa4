// The adapter for `@openai/agents`. It imports nothing from it.
import { askAbout, isApprovedUnchanged, whyNot } from "./tool-call.js";
/** Asks about every interruption of a run's result, waits, and returns the state with which to run the agent again. */
export async function resume(sluice, result, options) {
    const decide = async (item) => {
        const { callId, id } = item.rawItem;
        const call = { id: [result.history.length, callId ?? id], name: item.name ?? "tool", args: argumentsOf(item) };
        const ended = await askAbout(sluice, "openai-agents", call, { ...options, editable: false });
        if (isApprovedUnchanged(ended)) {
            result.state.approve(item);
        }
        else {
            result.state.reject(item, { message: whyNot(ended) });
        }
    };
    await Promise.all(result.interruptions.map(decide));
    return result.state;
}
/** People are shown what the tool will get, so this reads numbers as the framework does, and not exactly. */
function argumentsOf(item) {
    if (item.arguments === undefined) {
        return item.rawItem; // A built-in tool, such as the shell, says there what it would do.
    }
    try {
        return JSON.parse(item.arguments);
    }
    catch {
        return item.arguments;
    }
}
