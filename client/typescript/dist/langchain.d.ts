import type { Sluice } from "./sluice.js";
import { type AdapterOptions } from "./tool-call.js";
interface Interrupt {
    id?: string;
    value?: unknown;
}
type Decision = {
    type: "approve";
} | {
    type: "edit";
    editedAction: {
        name: string;
        args: unknown;
    };
} | {
    type: "reject" | "respond";
    message: string;
};
/**
 * Asks about every tool call in the interrupts, waits, and returns the value for `new Command({ resume })`.
 * After a crash, the same interrupts find their reviews again, and nobody is asked twice.
 */
export declare function resume(sluice: Sluice, interrupts: readonly Interrupt[], config: {
    configurable?: {
        thread_id?: string;
    };
}, options?: AdapterOptions): Promise<Record<string, {
    decisions: Decision[];
}>>;
export {};
