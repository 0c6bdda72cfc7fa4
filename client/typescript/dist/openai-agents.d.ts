import type { Sluice } from "./sluice.js";
import { type RunOptions } from "./tool-call.js";
interface Interruption {
    readonly name: string | undefined;
    readonly arguments: string | undefined;
    readonly rawItem: object;
}
interface State<Item> {
    approve(item: Item): void;
    reject(item: Item, options: {
        message: string;
    }): void;
}
/** Asks about every interruption of a run's result, waits, and returns the state with which to run the agent again. */
export declare function resume<Item extends Interruption, RunState extends State<Item>>(sluice: Sluice, result: {
    readonly interruptions: readonly Item[];
    readonly state: RunState;
    readonly history: readonly unknown[];
}, options: RunOptions): Promise<RunState>;
export {};
