// These tests need a real server. `go test ./client -run TypeScript` starts one and runs them.

import { setTimeout } from "node:timers/promises";
import { Sluice } from "sluice-client";

async function send(method, url, body, token = "") {
  const text = typeof body === "string" ? body : JSON.stringify(body);
  const response = await fetch(url, { method, body: text, headers: { Authorization: `Bearer ${token}` } });
  if (!response.ok) {
    throw new Error(`${method} ${url}: ${await response.text()}`);
  }
  return response.json();
}

/** Makes a project of its own for one test. */
export async function newProject() {
  const { url, agent_token, admin_token } = await send("POST", `${process.env.SLUICE_TEST_CONTROL}/projects`);
  const admin = (method, path, body) => send(method, `${url}/api/v1${path}`, body, admin_token);
  const items = async (path) => (await admin("GET", path)).items;
  return {
    sluice: new Sluice({ url, token: agent_token }),
    person: new Sluice({ url, token: admin_token }),
    admin,
    items,
    /** Waits until that many reviews are pending, and returns them. */
    async pending(count = 1) {
      for (;;) {
        const found = await items("/reviews");
        if (found.length >= count) {
          return found;
        }
        await setTimeout(10);
      }
    },
    /** `more` is JSON text, so that it can hold numbers that JavaScript would change. */
    decide(review, choice, more = "") {
      const ballot = `{"choice": "${choice}", "revision": ${review.revision}, "note": "checked" ${more && "," + more}}`;
      return admin("POST", `/reviews/${review.id}/decision`, ballot);
    },
  };
}
