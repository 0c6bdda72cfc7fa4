// Forgets the drafts that the server has accepted. A form is sent with an ID and the names of its drafts. If it is
// accepted, the server sets a cookie under that ID, which names the drafts that it did not use: see web/drafts.go.
import { forget, keyOf, randomID, read } from "./draft-store.js";

const SENT = "sluice.sent";
// One ID serves the whole page, because a browser may gather a form's data more than once, and send any of the copies.
const id = randomID();

/** @typedef {{key: string, stamp: string, name?: string}} Sent */

/** The drafts that led to this check page. They are accepted when its form is. @type {Sent[]} */
let checking = [];

/** @param {HTMLFormElement} form @param {HTMLInputElement[]} controls @param {FormData} data */
export function announce(form, controls, data) {
  const drafts = controls
    .map((control) => ({ key: keyOf(control), stamp: read(keyOf(control))?.stamp, name: control.name }))
    .filter((draft) => draft.stamp);
  data.set("drafts", [id, ...new Set(drafts.map((draft) => draft.name))].join(" "));
  const confirmed = form.closest("main") ? checking : []; // Signing out confirms nothing.
  sessionStorage.setItem(SENT, JSON.stringify({ id, drafts: [...confirmed, ...drafts] }));
}

/** Returns the names of the unused drafts, or null if there is no receipt. @param {string} sentID */
function takeReceipt(sentID) {
  const name = `sluice_receipt_${sentID}=`;
  const cookie = document.cookie.split("; ").find((pair) => pair.startsWith(name));
  if (!cookie) return null;
  document.cookie = `${name}; path=/; max-age=0`;
  return cookie.slice(name.length).split("+").map(decodeURIComponent);
}

/** Acts on the answer to the last form that this tab sent. A draft that was edited since then stays. */
export function settle() {
  const sent = JSON.parse(sessionStorage.getItem(SENT));
  if (!sent) return;
  const unused = takeReceipt(sent.id);
  if (!unused) {
    if (document.body.dataset.shows === "answer") checking = sent.drafts.map(({ key, stamp }) => ({ key, stamp }));
    return;
  }
  for (const { key, stamp, name } of sent.drafts) {
    if (!unused.includes(name) && read(key)?.stamp === stamp) forget(key);
  }
  sessionStorage.removeItem(SENT);
}
