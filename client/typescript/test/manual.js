// Runs the examples of docs/typescript.md as the page has them.

import { readFileSync } from "node:fs";
import { URL } from "node:url";

const page = readFileSync(new URL("../../../docs/typescript.md", import.meta.url), "utf8");
export const examples = [...page.matchAll(/^```\w+\n(.*?)^```$/gms)].map((block) => block[1]);

const AsyncFunction = (async () => {}).constructor;

/** Runs the example that holds a text, and returns its `result`. `names` has what the example leaves to the reader. */
export function runExample(holding, names) {
  const example = examples.find((code) => code.includes(holding));
  const body = example.replace(/^import (\{.*\}) from (".*");$/gm, "const $1 = await load($2);");
  const scope = { ...names, load: (name) => import(name) };
  return new AsyncFunction(...Object.keys(scope), `${body}\nreturn result;`)(...Object.values(scope));
}
