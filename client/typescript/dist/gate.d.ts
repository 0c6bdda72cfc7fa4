import { type Attempt } from "./attempt.js";
import { type Connection } from "./connection.js";
import type { CallOptions, GateRequest } from "./fields.js";
/** What a vendor says of a key. It has no default, since a wrong guess would pay twice, or never. */
export type Finding<T> = {
    applied: true;
    result: T;
} | {
    applied: false;
};
export interface GateOptions<T> extends CallOptions {
    /** Asks the vendor what happened, after an unknown outcome. */
    lookup?: ((attempt: Attempt) => Finding<T> | Promise<Finding<T>>) | undefined;
    /** Unless it is false, the call first waits out another worker, other holds, a budget owner and an operator. */
    wait?: boolean | undefined;
}
/** One call of `gate`: it waits for a grant, runs the work under a lease, and reports the outcome. */
export declare class Passage<T> {
    #private;
    constructor(connection: Connection, request: GateRequest, options: GateOptions<T>);
    run(work: (attempt: Attempt) => T | Promise<T>): Promise<T>;
}
