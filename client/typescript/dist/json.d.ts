/** JSON text that is sent as it is written, such as `new ExactJSON("12.50")`. */
export declare class ExactJSON {
    readonly text: string;
    constructor(text: string);
}
/** Reads JSON. An integer past 2^53 is a bigint. Other numbers are ordinary, and `stringify` recalls their text. */
export declare function parse(text: string): unknown;
/** Writes JSON. It leaves out members that are undefined, and throws for a value that JSON would change. */
export declare function stringify(value: unknown): string;
/** The JSON text of one member of a value from Sluice, with every digit: `exactText(review.answer, "price")`. */
export declare function exactText(holder: object, name: string): string;
