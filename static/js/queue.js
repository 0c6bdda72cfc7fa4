// Keeps the queue honest without moving it: rows change where they stand, and arrivals wait behind a button.
const arrivals = new Map();

/** @typedef {{id: string, title: string, revision: number, pending: boolean, arrived: boolean,
 *   irreversible: boolean, label: string, tone: string, line: string}} News */

/** @param {News} news */
const rowOf = (news) => document.querySelector(`tr[data-review="${news.id}"]`);

/** @param {News} news */
function updateRow(news) {
  const row = rowOf(news);
  if (!row) return;
  const tag = row.querySelector(".tag");
  tag.textContent = news.label;
  tag.className = `tag ${news.tone}`;
  row.querySelector("small").textContent = news.line;
  row.classList.toggle("gone", !news.pending);
}

/** @param {News} news */
function warnIfChanged(news) {
  const form = document.querySelector(`[data-deciding="${news.id}"]`);
  if (!form || (news.pending && news.revision === Number(form.dataset.revision))) return;
  const notice = form.querySelector(".changed");
  notice.querySelector("span").textContent = news.pending ? "This review has changed since you opened it." : `${news.label}: ${news.line}.`;
  notice.hidden = false;
  for (const button of form.querySelectorAll("button[name=choice]")) button.disabled = true;
}

/** A candidate in a batch that was decided or changed elsewhere stays in place, and leaves the form. @param {News} news */
function updateCandidate(news) {
  const card = document.querySelector(`[data-candidate="${news.id}"]`);
  if (!card || (news.pending && news.revision === Number(card.dataset.revision))) return;
  card.querySelector(".status").textContent = news.pending ? "Changed since you opened this page" : `${news.label}: ${news.line}`;
  card.querySelector("fieldset")?.setAttribute("disabled", "");
  document.dispatchEvent(new CustomEvent("sluice:candidates"));
}

function showArrivals() {
  const button = document.getElementById("arrivals");
  if (!button) return;
  const waiting = [...arrivals.values()].filter((news) => !rowOf(news) && (news.irreversible || !button.hasAttribute("data-urgent-only")));
  const urgent = waiting.filter((news) => news.irreversible);
  const named = urgent.length > 0 ? `, ${urgent.length} irreversible: ${urgent.slice(0, 2).map((news) => news.title).join("; ")}` : "";
  button.hidden = waiting.length === 0 || Boolean(document.getElementById("rows")?.dataset.live); // an empty list fills itself
  button.querySelector("span").textContent = `↑ ${waiting.length} new${named}`;
}

document.addEventListener("sluice:update", ({ detail }) => {
  for (const news of detail.reviews ?? []) {
    updateRow(news);
    updateCandidate(news);
    warnIfChanged(news);
    if (news.arrived) arrivals.set(news.id, news);
    if (!news.pending) arrivals.delete(news.id);
  }
  showArrivals();
});

document.addEventListener("sluice:refreshed", showArrivals);
