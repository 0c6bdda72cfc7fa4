// JSON that keeps every digit. An approval is for exact arguments, while JavaScript writes 1.0 as 1 and rounds
// integers past 2^53. Node 20 has no way to see a number's text, so this file finds it.

/** JSON text that is sent as it is written, such as `new ExactJSON("12.50")`. */
export class ExactJSON {
  constructor(readonly text: string) {
    JSON.parse(text); // This throws unless the text is one whole value, so it cannot add members to a request.
  }
}

/** For each object or array from `parse`, the text of its numbers that JavaScript would write another way. */
const spellings = new WeakMap<object, Map<string, string>>();

const stringOrNumber = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;

/** Reads JSON. An integer past 2^53 is a bigint. Other numbers are ordinary, and `stringify` recalls their text. */
export function parse(text: string): unknown {
  const mark = `${crypto.randomUUID()}:`;
  const marked = text.replace(stringOrNumber, (token) => {
    const survives = token.startsWith('"') || (String(Number(token)) === token && !isLargeInteger(token));
    return survives ? token : `"${mark}${token}"`;
  });
  return JSON.parse(marked, function (this: object, name: string, value: unknown) {
    if (typeof value !== "string" || !value.startsWith(mark)) {
      return value;
    }
    const spelling = value.slice(mark.length);
    if (isLargeInteger(spelling)) {
      return BigInt(spelling);
    }
    spellings.set(this, (spellings.get(this) ?? new Map<string, string>()).set(name, spelling));
    return Number(spelling);
  });
}

function isLargeInteger(token: string): boolean {
  return /^-?\d+$/.test(token) && !Number.isSafeInteger(Number(token));
}

/** Writes JSON. It leaves out members that are undefined, and throws for a value that JSON would change. */
export function stringify(value: unknown): string {
  if (value instanceof ExactJSON) {
    return value.text;
  }
  if (typeof value === "bigint") {
    return value.toString();
  }
  if (Array.isArray(value)) {
    return `[${Array.from(value, (_, index) => exactText(value, String(index))).join(",")}]`;
  }
  if (typeof value === "object" && value !== null) {
    return stringifyObject(value);
  }
  if (typeof value === "function" || typeof value === "symbol" || (typeof value === "number" && !isFinite(value))) {
    throw new TypeError(`Sluice takes JSON, and this ${typeof value} is not`);
  }
  return JSON.stringify(value ?? null);
}

function stringifyObject(value: object): string {
  if (value instanceof Date && isNaN(value.getTime())) {
    throw new TypeError("Sluice takes JSON, and an invalid Date is not"); // As null, it would drop a deadline.
  }
  if ("toJSON" in value && typeof value.toJSON === "function") {
    return stringify((value as { toJSON(): unknown }).toJSON());
  }
  if (Symbol.iterator in value) {
    // JSON.stringify writes a Map or a Set as {}, so people would approve arguments that they never saw.
    throw new TypeError(`Sluice takes JSON, and a ${value.constructor.name} is not; convert it first`);
  }
  const present = Object.entries(value).filter(([, member]) => member !== undefined);
  return `{${present.map(([name]) => `${JSON.stringify(name)}:${exactText(value, name)}`).join(",")}}`;
}

/** The JSON text of one member of a value from Sluice, with every digit: `exactText(review.answer, "price")`. */
export function exactText(holder: object, name: string): string {
  const value = (holder as Record<string, unknown>)[name];
  const spelling = spellings.get(holder)?.get(name);
  return spelling !== undefined && Number(spelling) === value ? spelling : stringify(value);
}
