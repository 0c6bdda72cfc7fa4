// Keeps the rows of a list where they are. They change in place, and arrivals wait behind a button.
// A row is an element with data-list and data-row: see row in views/live.go.

const MOST_NAMED = 2;

/** @param {ParentNode} root */
const rowsByList = (root) => Map.groupBy(root.querySelectorAll("main [data-row]"), (row) => row.dataset.list);
/** @param {HTMLElement} row */
const keyOf = (row) => row.dataset.row;
/** @param {HTMLElement} row */
const titleOf = (row) => row.querySelector(".row-link")?.textContent.trim();

/** Lists the rows on show for the server, which can then also render those that have left their list. */
export function shownRows() {
  const rows = [...document.querySelectorAll("main [data-row][data-findable]")];
  return rows.map((row) => encodeURIComponent(keyOf(row))).join(" ");
}

/** Stands in for a row that the server no longer renders. It drops what may have become untrue. @param {HTMLElement} row */
function goneCopy(row) {
  const copy = row.cloneNode(true);
  if (copy.matches("[data-fixed], [data-gone]")) return copy;
  for (const part of copy.querySelectorAll("form, fieldset, input, button, .button, .tag, small")) part.remove();
  const mark = document.getElementById("gone-mark").content.firstElementChild.cloneNode(true);
  (copy.querySelector("a, b, th, td") ?? copy).append(mark);
  copy.toggleAttribute("data-gone", true);
  return copy;
}

/**
 * Rearranges a fresh copy of the page, so that each list has the rows that are on show, in their order.
 * A list that was empty fills itself, and one that has nothing left gives way to the page's own words for that.
 * @param {Document} fresh
 * @returns {{arrivals: HTMLElement[], moved: boolean}} what was held back
 */
export function holdRows(fresh) {
  const held = { arrivals: [], moved: false };
  const freshLists = rowsByList(fresh);
  for (const [list, shown] of rowsByList(document)) {
    const latest = freshLists.get(list);
    if (!latest) continue;
    const byKey = new Map(latest.map((row) => [keyOf(row), row]));
    const shownKeys = new Set(shown.map(keyOf));
    const kept = shown.map((row) => byKey.get(keyOf(row)) ?? goneCopy(row));

    const listed = latest.filter((row) => !row.hasAttribute("data-departed"));
    const staying = listed.filter((row) => shownKeys.has(keyOf(row)));
    held.arrivals.push(...listed.filter((row) => !shownKeys.has(keyOf(row)) && !row.hasAttribute("data-heading")));
    held.moved ||= kept.filter((row) => staying.includes(row)).some((row, n) => row !== staying[n]);

    const place = fresh.createComment("");
    latest[0].before(place);
    for (const row of latest) row.remove();
    place.replaceWith(...kept);
  }
  return held;
}

/** Words the arrivals: "3 new, 1 irreversible: Publish episode 4". @param {HTMLElement[]} arrivals */
function describe(arrivals) {
  const urgent = arrivals.filter((row) => row.dataset.urgent);
  const named = urgent.length > 0 ? urgent.slice(0, MOST_NAMED) : arrivals.slice(0, 1);
  const counts = `${arrivals.length} new${urgent.length > 0 ? `, ${urgent.length} ${urgent[0].dataset.urgent}` : ""}`;
  return [counts, named.map(titleOf).filter(Boolean).join("; ")].filter(Boolean).join(": ");
}

/** @param {{arrivals: HTMLElement[], moved: boolean} | null} held */
export function showArrivals(held) {
  const button = document.getElementById("arrivals");
  const arrivals = held?.arrivals ?? [];
  const text = arrivals.length > 0 ? `Show ${describe(arrivals)}` : "Show the new order";
  button.hidden = arrivals.length === 0 && !held?.moved;
  button.classList.toggle("urgent", arrivals.some((row) => row.dataset.urgent));
  if (button.firstElementChild.textContent !== text) button.firstElementChild.textContent = text;
}
