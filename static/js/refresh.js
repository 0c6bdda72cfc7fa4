// Makes the page say what a reload would say. It fetches the page again whenever the server tells of a change, and
// every few seconds for what changes only with time, and patches the result in. No page has to ask for this.
import { report } from "./connection.js";
import { patch } from "./patch.js";
import { reloadUnlessAnswered } from "./reload.js";
import { holdRows, shownRows, showArrivals } from "./rows.js";

const EVERY_MS = 5_000;
const LEAST_GAP_MS = 700;
const TIMEOUT_MS = 20_000;
// A page rests ten times as long as the server took, so that open pages cannot keep a busy server busy.
const REST_FACTOR = 10;
const LONGEST_GAP_MS = 15_000;
const LONGEST_CLICK_MS = 1_500;

const { body } = document;
let wanted = false;
let running = false;
let releasing = false;
let clickingUntil = 0;

/** @param {number} ms */
const pause = (ms) => new Promise((resume) => setTimeout(resume, ms));
/** @param {string} title */
const withoutCount = (title) => title.replace(/^\(\d+\) /, "");

/** Returns the page as the server shows it now, or null if the person may no longer see it. @param {boolean} holding */
async function fetchPage(holding) {
  const address = new URL(body.dataset.refresh || body.dataset.page, location.origin);
  address.searchParams.set("project", body.dataset.project);
  const headers = { "Sluice-Refresh": "1", "Sluice-Rows": holding ? shownRows() : "" };
  const response = await fetch(address, { headers, signal: AbortSignal.timeout(TIMEOUT_MS) });
  if (response.status >= 500 || response.status === 429) throw new Error(`the server answered ${response.status}`);
  if (!response.ok || response.redirected) return null;
  return new DOMParser().parseFromString(await response.text(), "text/html");
}

/** @param {Document} fresh @param {boolean} holding */
function show(fresh, holding) {
  patch(document.querySelector(".rail"), fresh.querySelector(".rail"));
  if (!showsSamePage(fresh)) return;
  showArrivals(holding ? holdRows(fresh) : null);
  document.dispatchEvent(new CustomEvent("sluice:patching"));
  patch(document.querySelector("main"), fresh.querySelector("main"));
  body.dataset.refresh = fresh.body.dataset.refresh;
  document.title = fresh.title;
  document.dispatchEvent(new CustomEvent("sluice:patched"));
}

/**
 * The answer to a form, such as a check page or a new token, cannot be fetched again, so it stays as it is.
 * A refused form is usually shown on its own page, which can.
 * @param {Document} fresh
 */
function showsSamePage(fresh) {
  if (body.dataset.shows === "refusal" && withoutCount(fresh.title) !== withoutCount(document.title)) {
    body.dataset.shows = "answer";
  }
  return body.dataset.shows !== "answer";
}

/** Returns how long the server took, in milliseconds. */
async function refresh() {
  const holding = !releasing;
  const started = performance.now();
  let fresh;
  try {
    fresh = await fetchPage(holding);
  } catch {
    report({ current: false });
    return 0;
  }
  const took = performance.now() - started;
  if (!fresh) {
    if (body.dataset.shows !== "answer") reloadUnlessAnswered();
    return LONGEST_GAP_MS;
  }
  while (performance.now() < clickingUntil) await pause(50); // Nothing may move between the two halves of a click.
  if (!holding) releasing = false;
  show(fresh, holding);
  report({ current: true });
  return took;
}

/** Asks for a refresh. Those that are asked for while one runs or rests become one. */
async function request() {
  wanted = true;
  if (running) return;
  running = true;
  try {
    while (wanted && !document.hidden) {
      wanted = false;
      const took = await refresh();
      const until = performance.now() + Math.min(Math.max(LEAST_GAP_MS, took * REST_FACTOR), LONGEST_GAP_MS);
      do await pause(100);
      while (performance.now() < until && !releasing);
    }
  } finally {
    running = false;
  }
}

if (document.getElementById("connection")) {
  let seq = Number(body.dataset.seq);
  document.addEventListener("sluice:update", ({ detail }) => {
    if (detail.seq > seq || detail.accounts) request();
    seq = Math.max(seq, detail.seq ?? 0);
  });
  document.addEventListener("sluice:reconnected", request);
  document.addEventListener("visibilitychange", request);
  addEventListener("offline", request);
  addEventListener("online", request);
  addEventListener("pageshow", ({ persisted }) => persisted && request());
  setInterval(request, EVERY_MS);

  document.getElementById("arrivals").addEventListener("click", () => {
    releasing = true;
    document.querySelector("main").focus({ preventScroll: true }); // The button is about to go.
    request();
  });
  document.addEventListener("pointerdown", () => (clickingUntil = performance.now() + LONGEST_CLICK_MS));
  document.addEventListener("click", () => setTimeout(() => (clickingUntil = 0)));
}
