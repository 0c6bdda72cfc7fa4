// Brings marked parts of the page up to date. An element with an id and data-live="TOPIC …" is
// refilled from the server when an event's subject or type starts with one of its topics.
// Whatever somebody is using is left alone until they are done.
const GAP_MS = 700;

const stale = new Set();
let busy = false;

/** @param {HTMLElement} region */
function inUse(region) {
  const selection = getSelection();
  const typed = [...region.querySelectorAll("input, textarea")].some(
    (field) => (field.type.match(/checkbox|radio/) ? field.checked !== field.defaultChecked : field.value !== field.defaultValue),
  );
  const playing = [...region.querySelectorAll("video, audio")].some((media) => !media.paused);
  const selected = !selection.isCollapsed && selection.containsNode(region, true);
  return typed || playing || selected || region.contains(document.activeElement) || region.querySelector("details[open]") !== null;
}

async function refresh() {
  const due = [...stale].filter((region) => !inUse(region));
  if (due.length === 0 || document.hidden) return;
  due.forEach((region) => stale.delete(region));
  const address = new URL(document.body.dataset.refresh || document.body.dataset.page, location.origin);
  address.searchParams.set("project", document.body.dataset.project);
  const response = await fetch(address, { headers: { "Sluice-Refresh": "1" } }).catch(() => null);
  if (!response || response.status >= 500) return due.forEach((region) => stale.add(region));
  if (!response.ok || response.redirected) return;
  const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
  for (const region of due) {
    const next = fresh.getElementById(region.id);
    if (inUse(region)) stale.add(region);
    else if (next) fill(region, next);
  }
  document.dispatchEvent(new CustomEvent("sluice:refreshed"));
}

/** @param {HTMLElement} region @param {HTMLElement} next */
function fill(region, next) {
  if (region.innerHTML !== next.innerHTML) region.replaceChildren(...next.childNodes);
  region.dataset.live = next.dataset.live ?? "";
  if (!region.dataset.live) stale.delete(region); // as a list is, once it has filled itself
}

async function drain() {
  if (busy) return;
  busy = true;
  while (stale.size > 0) {
    await refresh().catch(() => {}); // a cut reply: the next event tries again
    await new Promise((resume) => setTimeout(resume, GAP_MS));
  }
  busy = false;
}

document.addEventListener("sluice:update", ({ detail }) => {
  for (const region of document.querySelectorAll("[data-live]")) {
    const topics = region.dataset.live.split(" ").filter(Boolean);
    if (topics.some((topic) => detail.behind || detail.topics?.some((changed) => changed.startsWith(topic)))) stale.add(region);
  }
  drain();
});
