// Nothing typed is lost. Every edit to a control of a POST form is kept as a draft, and put back whenever that control
// shows again, until the server says that a command has used it. No form has to ask for this.
// Passwords, files and controls with autocomplete="off" are never kept.
import { isEdited } from "./controls.js";
import { actionOf, forget, keep, keyOf, read, subjectsOf } from "./draft-store.js";
import { announce, settle } from "./receipts.js";
import { acceptToldChanges, hasChanged, ONCE, restoreSeenValues, seenValues } from "./seen.js";
import { showUnsent } from "./unsent.js";

const CONTROL = ":is(input, textarea, select)[name]";
const NEVER_KEPT = "[type=hidden], [type=password], [type=file], [hidden], [autocomplete=off]";

const { person, page, shows } = document.body.dataset;
const known = new WeakSet();

/** @param {Element} element */
const isKept = (element) => element.matches(`form[method=post] ${CONTROL}:not(${NEVER_KEPT})`);
/** @param {ParentNode} root */
const controlsIn = (root) => [...root.querySelectorAll(CONTROL)].filter(isKept);
/** @param {HTMLFormElement} form */
const wasRefused = (form) => form.hasAttribute("data-local-refused");
/** A check page or a refused form has what was typed as its defaults. @param {HTMLFormElement} form */
const echoes = (form) => shows === "answer" || wasRefused(form);
/** The buttons of a radio group share one draft. @param {HTMLInputElement} control */
const groupOf = (control) =>
  control.type === "radio" ? [...control.form.querySelectorAll(`[name="${CSS.escape(control.name)}"]`)] : [control];

/** Each of these fields speaks for the controls beside it. @param {HTMLInputElement} control */
const onceFieldsOf = (control) =>
  [...control.form.querySelectorAll(ONCE)].filter((field) => field.parentElement.contains(control));

/** @param {HTMLInputElement} control */
function valueOf(control) {
  if (control.type === "checkbox") return control.checked;
  if (control.type === "radio") return groupOf(control).find((button) => button.checked)?.value;
  return control.value;
}

/** @param {HTMLInputElement} control @param {string | boolean} value */
function setValue(control, value) {
  if (control.type === "checkbox") {
    control.checked = value;
  } else if (control.type === "radio") {
    const chosen = groupOf(control).find((button) => button.value === value);
    if (chosen) chosen.checked = true;
  } else if (!control.options || [...control.options].some((option) => option.value === value)) {
    control.value = value;
  }
}

/** @param {HTMLInputElement} control */
function save(control) {
  const { form } = control;
  const key = keyOf(control);
  const value = valueOf(control);
  const edited = echoes(form) || groupOf(control).some(isEdited);
  if (!edited || String(value).includes("PRIVATE KEY")) return forget(key);
  keep(key, {
    value,
    isText: !control.matches("select, [type=checkbox], [type=radio]"),
    label: control.labels[0]?.textContent.trim(),
    heading: (form.closest("article")?.querySelector("h2") ?? document.querySelector("h1"))?.textContent.trim(),
    page,
    action: actionOf(form),
    subjects: subjectsOf(form).map((field) => field.name),
    seen: read(key)?.seen ?? seenValues(control),
    once: Object.fromEntries(onceFieldsOf(control).map((field) => [field.name, field.value])),
  });
}

/** Puts a draft back into a control that has just appeared. @param {HTMLInputElement} control */
function restore(control) {
  const { form } = control;
  const key = keyOf(control);
  const draft = read(key);
  // The person may have been quicker than this script.
  if (!wasRefused(form) && groupOf(control).some(isEdited)) return save(control);
  if (!draft) return;

  if (valueOf(control) !== draft.value) {
    if (wasRefused(form) && hasChanged(control, draft.seen)) {
      // The server has left it out because there is news. A choice must then be made again.
      if (!draft.isText) forget(key);
      return;
    }
    setValue(control, draft.value);
    if (valueOf(control) !== draft.value) return forget(key); // That choice is no longer offered.
    reveal(control);
  } else if (!echoes(form)) {
    return forget(key);
  }

  const seen = acceptToldChanges(control, draft.seen);
  if (echoes(form)) {
    keep(key, { ...draft, seen });
    save(control); // The server may have given the fields that it writes once new values.
  } else {
    // These say which version an editor started from, or give the key that makes sending it again safe.
    for (const field of onceFieldsOf(control)) field.value = draft.once[field.name] ?? field.value;
  }
  if (shows !== "answer") restoreSeenValues(control, seen);
}

/** Opens the sections around a restored control, and says that it holds a draft. @param {HTMLInputElement} control */
function reveal(control) {
  for (const section of document.querySelectorAll("details")) section.open ||= section.contains(control);
  if (control.form.querySelector(".restored")) return;
  control.form.prepend(document.getElementById("restored-notice").content.firstElementChild.cloneNode(true));
}

/** @param {{key: string, caret: number | null} | null} typing where the person was typing before the page changed */
function restoreAll(typing) {
  const controls = controlsIn(document);
  for (const control of controls) {
    // The browser's own memory of a form would bring back what has been sent, and show it to the next person.
    control.form.setAttribute("autocomplete", "off");
    if (known.has(control)) continue;
    for (const member of groupOf(control)) known.add(member);
    restore(control);
  }
  showUnsent(new Set(controls.map(keyOf)), typing);
}

/** @param {HTMLFormElement} form */
function discard(form) {
  for (const control of controlsIn(form)) forget(keyOf(control));
  location.reload(); // A patch leaves edited controls alone, so their defaults may be out of date.
}

settle();
if (person) {
  let typing = null;
  document.addEventListener("input", ({ target }) => isKept(target) && save(target));
  document.addEventListener("formdata", ({ target, formData }) => {
    // A search or a filter has no drafts, and its fields become an address that people share.
    if (target.matches("[method=post]")) announce(target, controlsIn(target), formData);
  });
  document.addEventListener("click", ({ target }) => target.matches(".restored button") && discard(target.form));
  document.addEventListener("sluice:patching", () => {
    const focused = document.activeElement;
    typing = isKept(focused) ? { key: keyOf(focused), caret: focused.selectionEnd } : null;
  });
  document.addEventListener("sluice:patched", () => restoreAll(typing));
  document.addEventListener("sluice:seen", ({ target }) => {
    for (const control of controlsIn(target)) {
      const draft = read(keyOf(control));
      if (draft) keep(keyOf(control), { ...draft, seen: seenValues(control) });
    }
  });
  restoreAll(null);
}
