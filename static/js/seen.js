// A form's hidden fields say what the person saw: IDs and revisions. A patch shows the new facts, but it does not
// change those fields. The form says that something has changed, and cannot be sent until the person has looked.
import { isEdited } from "./controls.js";
import { keyOf, read } from "./draft-store.js";

const SEEN = "form[method=post] input[type=hidden]:not([data-local], [data-place])";
export const ONCE = "input[type=hidden][data-local]"; // See hiddenOnce in views/form.templ.

/** Nothing is about to be done to a row that is not selected: see seenInRow in views/form.templ. */
const isUnselected = (field) => field.matches("[data-row]:not(:has(:checked)) [data-once-selected]");

/**
 * Puts the values that were seen back into a fresh copy of the page. Both copies must have had their controls named.
 * @param {HTMLElement} shown @param {HTMLElement} fresh
 */
export function keepSeenValues(shown, fresh) {
  const latest = new Map([...fresh.querySelectorAll(SEEN)].map((field) => [field.id, field]));
  for (const field of shown.querySelectorAll(SEEN)) {
    const next = latest.get(field.id);
    if (next && next.value !== field.value && !isUnselected(field)) {
      field.dataset.localLatest = next.value;
      next.value = field.value;
    } else {
      delete field.dataset.localLatest;
    }
  }
}

/**
 * A patch leaves a refused form's controls alone. Once the form's subject has changed, those with no draft must follow
 * the page again, or sending them would undo a colleague's change. Call it after keepSeenValues.
 * @param {HTMLElement} shown
 */
export function releaseUntouchedControls(shown) {
  for (const control of shown.querySelectorAll("form[data-local-refused] :is(input, textarea, select)")) {
    if (control.type === "hidden" || read(keyOf(control))) continue;
    const isOutdated = fieldsFor(control).some((field) => "localLatest" in field.dataset);
    if (isOutdated) control.toggleAttribute("data-local-untouched", true);
  }
}

/**
 * A patch gives an untouched editor the latest text, so the field that says which version it started from must follow.
 * @param {HTMLElement} shown @param {HTMLElement} fresh
 */
export function updateOnceFields(shown, fresh) {
  const latest = new Map([...fresh.querySelectorAll(ONCE)].map((field) => [field.id, field]));
  for (const field of shown.querySelectorAll(ONCE)) {
    const beside = [...field.parentElement.querySelectorAll("input, textarea, select")];
    if (latest.has(field.id) && !beside.some(isEdited)) field.value = latest.get(field.id).value;
  }
}

/** Returns the hidden fields that a control answers to: its row's, and its form's own. @param {HTMLElement} control */
function fieldsFor(control) {
  const applies = (field) => field.closest("[data-row]")?.contains(control) ?? true;
  return [...control.form.querySelectorAll(SEEN)].filter(applies);
}

/** Returns what a control is being edited against. @param {HTMLElement} control */
export const seenValues = (control) => Object.fromEntries(fieldsFor(control).map((field) => [field.name, field.value]));

/** @param {HTMLElement} control @param {Record<string, string>} seen */
export const hasChanged = (control, seen) =>
  fieldsFor(control).some((field) => (seen[field.name] ?? field.value) !== field.value);

/**
 * Brings what a draft was typed against up to date with the changes that the page's refusal tells of, so that they do
 * not hold the form up a second time. A refusal cannot name every row, so those that have changed are marked.
 * @param {HTMLElement} control @param {Record<string, string>} seen
 */
export function acceptToldChanges(control, seen) {
  const accepted = { ...seen };
  for (const field of fieldsFor(control)) {
    if (!field.hasAttribute("data-told") || (seen[field.name] ?? field.value) === field.value) continue;
    accepted[field.name] = field.value;
    field.closest("[data-row]")?.toggleAttribute("data-local-told", true);
  }
  return accepted;
}

/**
 * Holds the form of a restored draft if anything has changed since the draft was typed.
 * @param {HTMLElement} control @param {Record<string, string>} seen
 */
export function restoreSeenValues(control, seen) {
  for (const field of fieldsFor(control)) {
    const value = seen[field.name] ?? field.value;
    if (value === field.value || "localLatest" in field.dataset) continue;
    field.dataset.localLatest = field.value;
    field.value = value;
  }
  showChanges();
}

/** @param {HTMLFormElement} form */
const outdatedFields = (form) => [...form.querySelectorAll("[data-local-latest]")];

/** @param {HTMLFormElement} form */
const noticeIn = (form) => form.querySelector(".changed[data-local]");

/** Forms under the same data-about act on one thing, and so share one notice. @param {HTMLFormElement} form */
function formsLike(form) {
  const about = form.closest("[data-about]")?.dataset.about;
  return about ? [...document.querySelectorAll(`main [data-about="${about}"] form`)] : [form];
}

/** Shows or removes the notice in each form, and marks the rows that have changed. */
function showChanges() {
  for (const row of document.querySelectorAll("[data-row]")) {
    row.toggleAttribute("data-local-changed", row.matches("[data-local-told], :has([data-local-latest])"));
  }
  const forms = [...document.querySelectorAll("main form")];
  const outdated = forms.filter((form) => outdatedFields(form).length > 0);
  for (const form of forms) {
    if (!outdated.includes(form)) noticeIn(form)?.remove();
  }
  for (const form of outdated) {
    if (formsLike(form).some(noticeIn)) continue;
    form.prepend(document.getElementById("changed-notice").content.firstElementChild.cloneNode(true));
  }
}

document.addEventListener("sluice:patched", showChanges);

document.addEventListener("click", ({ target }) => {
  const form = target.closest(".changed[data-local] button")?.form;
  if (!form) return;
  for (const field of formsLike(form).flatMap(outdatedFields)) {
    field.value = field.dataset.localLatest;
    delete field.dataset.localLatest;
  }
  document.querySelector("main").focus({ preventScroll: true }); // The button is about to go.
  showChanges();
  for (const seen of formsLike(form)) seen.dispatchEvent(new CustomEvent("sluice:seen", { bubbles: true }));
});

document.addEventListener("submit", (event) => {
  // Such a button's command minds only some changes. It is sent the values that were seen, and judges for itself.
  if (event.submitter?.hasAttribute("data-never-held")) return;
  if (outdatedFields(event.target).length === 0) return;
  event.preventDefault();
  event.stopImmediatePropagation();
  const notice = formsLike(event.target).map(noticeIn).find(Boolean);
  if (!event.target.contains(notice)) event.target.prepend(notice);
  notice.focus();
}, { capture: true });
