// Shows the text of a draft whose field is gone, as when a colleague decides the review, to copy or to discard.
import { allKeys, forget, keep, read } from "./draft-store.js";

/** @type {Map<string, HTMLElement>} */
const boxes = new Map();

/** Reports whether this is the page that a draft was typed on, or that of the item that its form was for. */
function belongsHere(draft) {
  const here = new URL(document.body.dataset.page, location.origin);
  const there = new URL(draft.page, location.origin);
  if (draft.subjects.some((name) => here.searchParams.get(name) !== there.searchParams.get(name))) return false;
  const item = draft.action.match(/^\/[^/]+\/[^/]+(?=\/)/)?.[0]; // such as /reviews/ID
  return [there.pathname, item].includes(here.pathname);
}

/** @param {string} key */
function addBox(key) {
  const draft = read(key);
  const box = document.getElementById("unsent-notice").content.firstElementChild.cloneNode(true);
  const text = box.querySelector("textarea");
  box.querySelector("label span").textContent = [draft.label, draft.heading].filter(Boolean).join(" · ");
  text.value = draft.value;
  text.addEventListener("input", () => keep(key, { ...draft, value: text.value }));
  box.querySelector("[data-discard]").addEventListener("click", () => {
    forget(key);
    removeBox(key);
    document.querySelector("main").focus({ preventScroll: true });
  });
  document.getElementById("messages").append(box);
  boxes.set(key, box);
  return text;
}

/** @param {string} key */
function removeBox(key) {
  boxes.get(key).remove();
  boxes.delete(key);
}

/**
 * @param {Set<string>} present the keys of the controls that the page has
 * @param {{key: string, caret: number | null} | null} typing where the person was typing before the page changed
 */
export function showUnsent(present, typing) {
  if (document.body.dataset.shows === "answer") return; // A check page lacks fields that are only a step away.
  for (const key of allKeys()) {
    if (present.has(key) && boxes.has(key)) removeBox(key);
    if (present.has(key) || boxes.has(key)) continue;
    const draft = read(key);
    if (!draft.isText || !draft.value.trim() || !belongsHere(draft)) continue;
    const text = addBox(key);
    if (key !== typing?.key) continue;
    // Their next keystrokes must go on into the text, and not become shortcuts.
    text.focus();
    text.selectionStart = text.selectionEnd = typing.caret ?? text.value.length;
  }
}
