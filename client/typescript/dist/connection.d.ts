import type { CallOptions } from "./fields.js";
/** This is short enough for the idle timeouts of most proxies. */
export declare const POLL_FOR_MS = 25000;
export declare const FIRST_BACKOFF_MS = 100;
export interface SluiceOptions {
    /** It defaults to SLUICE_URL. */
    url?: string;
    /** It defaults to SLUICE_TOKEN. */
    token?: string;
    /** How long one call goes on retrying a server that is away or overloaded. The default is five minutes. */
    patienceMs?: number;
}
interface Request extends CallOptions {
    method: "GET" | "POST" | "PUT" | "DELETE";
    path: string;
    /** It is sent as JSON, unless it is bytes. */
    body?: unknown;
    /** How long the server is asked to hold the answer. */
    waitMs?: number;
    /** A code that means "not yet", and is waited out for as long as it takes. */
    waitOut?: string;
}
export declare class Connection {
    #private;
    constructor(options: SluiceOptions);
    /** Sends a request for as long as that is worthwhile. */
    call<T>(request: Request): Promise<T>;
    /** Reads something once it has changed, or after a while. */
    poll<T>(path: string, signal: AbortSignal | undefined): Promise<T>;
    /** Reads every item of a list, fetching pages as they are needed. */
    list<T>(path: string, query: object, signal: AbortSignal | undefined): AsyncGenerator<T>;
    /** Makes one attempt. */
    send<T>({ method, path, body, signal }: Request, timeoutMs: number): Promise<T>;
}
export declare function isTransient(error: unknown): boolean;
/** Waits, or rejects with the signal's own reason. */
export declare function sleep(ms: number, signal: AbortSignal | undefined): Promise<void>;
export declare function pathOf(collection: string, name: string | undefined, verb?: string): string;
/** Makes a query string, which leaves out what is undefined. */
export declare function queryOf(fields: object): string;
export {};
