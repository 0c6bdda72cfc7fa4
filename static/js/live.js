// Keeps the tab's one socket, and hands each update to the other modules as a "sluice:update" event.
const SIGNED_OUT = 4401;
const SILENCE_MS = 50_000; // two heartbeats missed

const indicator = document.getElementById("connection");
const baseTitle = document.title.replace(/^\(\d+\) /, "");
let seq = Number(document.body.dataset.seq);
let failures = 0;

/** @param {string} text @param {boolean} live */
function show(text, live) {
  indicator.textContent = text;
  indicator.classList.toggle("live", live);
}

/** @param {Record<string, number>} counts */
function showCounts(counts) {
  for (const element of document.querySelectorAll("[data-count]")) {
    element.textContent = counts[element.dataset.count] || "";
  }
  document.title = counts.queue ? `(${counts.queue}) ${baseTitle}` : baseTitle;
}

/** @param {{seq?: number, counts: Record<string, number>, behind?: boolean}} update */
function receive(update) {
  if (update.seq === undefined) return; // a heartbeat
  seq = Math.max(seq, update.seq);
  showCounts(update.counts);
  if (update.behind) document.getElementById("behind").hidden = false;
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
    if (event?.code === SIGNED_OUT) return show("Signed out", false);
    show("Reconnecting", false);
    setTimeout(connect, Math.min(500 * 2 ** failures++, 10_000) * (0.5 + Math.random() / 2));
  };
  socket.onclose = lose;
  socket.onmessage = ({ data }) => {
    clearTimeout(silence);
    silence = setTimeout(lose, SILENCE_MS);
    failures = 0;
    receive(JSON.parse(data));
    show("Live", true);
  };
}

if (indicator) connect();
