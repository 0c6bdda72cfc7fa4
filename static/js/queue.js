// Tells of reviews that matter here although the page does not list them, from the socket's news.
const urgent = new Map();

/** @typedef {{id: string, title: string, revision: number, pending: boolean, arrived: boolean,
 *   irreversible: boolean, label: string, line: string}} News */

/** A check page cannot be fetched again, so it learns here that its review has changed. @param {News} news */
function warnIfChanged(news) {
  const page = document.querySelector(`[data-deciding="${news.id}"]`);
  if (!page || (news.pending && news.revision === Number(page.dataset.revision))) return;
  const notice = page.querySelector(".changed");
  notice.querySelector("span").textContent = news.pending ? "This review has changed since you opened it." : `${news.label}: ${news.line}.`;
  notice.hidden = false;
  for (const button of page.querySelectorAll("button[name=choice]")) button.disabled = true;
}

/** Names the irreversible reviews that have arrived, on a view of the queue that would not show them. */
function showUrgent() {
  const link = document.getElementById("urgent");
  const titles = [...urgent.values()].map((news) => news.title);
  link.hidden = titles.length === 0 || !document.querySelector("[data-tells-urgent]");
  link.firstElementChild.textContent = `Waiting in the queue, ${titles.length} irreversible: ${titles.slice(0, 2).join("; ")}`;
}

document.addEventListener("sluice:update", ({ detail }) => {
  for (const news of detail.reviews ?? []) {
    warnIfChanged(news);
    if (news.arrived && news.irreversible) urgent.set(news.id, news);
    if (!news.pending) urgent.delete(news.id);
  }
  showUrgent();
});
