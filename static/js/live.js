// Keeps the tab's one socket, and hands each update to the other modules as a "sluice:update" event.
import { report } from "./connection.js";
import { reloadUnlessAnswered } from "./reload.js";
import { narrowToTeams } from "./teams.js";

const SIGNED_OUT = 4401;
const SILENCE_MS = 50_000; // two heartbeats missed

let seq = Number(document.body.dataset.seq);
let failures = 0;

/** @param {Record<string, number>} counts */
function showCounts(counts) {
  for (const element of document.querySelectorAll("[data-count]")) {
    element.textContent = counts[element.dataset.count] || "";
  }
  const baseTitle = document.title.replace(/^\(\d+\) /, "");
  document.title = counts.queue ? `(${counts.queue}) ${baseTitle}` : baseTitle;
}

/** @param {{seq?: number, counts?: Record<string, number>, accounts?: boolean}} update */
function receive(update) {
  if (update.seq !== undefined) {
    seq = Math.max(seq, update.seq);
    narrowToTeams(update);
    showCounts(update.counts);
  }
  document.dispatchEvent(new CustomEvent("sluice:update", { detail: update }));
}

function connect() {
  const query = new URLSearchParams({ project: document.body.dataset.project, after: String(seq) });
  const socket = new WebSocket(`${location.origin.replace(/^http/, "ws")}/live?${query}`);
  let silence;
  const lose = (event) => {
    clearTimeout(silence);
    socket.onmessage = socket.onclose = null;
    socket.close();
    report({ connected: false });
    // Nothing stays on show to somebody who has lost access. What they typed is kept for when they sign in again.
    if (event?.code === SIGNED_OUT) return reloadUnlessAnswered();
    setTimeout(connect, Math.min(500 * 2 ** failures++, 10_000) * (0.5 + Math.random() / 2));
  };
  socket.onclose = lose;
  socket.onmessage = ({ data }) => {
    clearTimeout(silence);
    silence = setTimeout(lose, SILENCE_MS);
    if (failures > 0) document.dispatchEvent(new CustomEvent("sluice:reconnected"));
    failures = 0;
    receive(JSON.parse(data));
    report({ connected: true });
  };
}

if (document.getElementById("connection")) connect();
