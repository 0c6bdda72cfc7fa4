// What the modules that look after forms need to know of a control.

/** A form is known by where it is sent, and by the row that it is in. @param {HTMLFormElement} form */
export const formKey = (form) => [form.getAttribute("action"), form.closest("[data-row]")?.dataset.row].join(" ").trim();

/** Reports whether a control holds something that the person has typed or chosen. @param {Node} node */
export function isEdited(node) {
  if (!(node instanceof Element) || !node.matches("input:not([type=hidden]), textarea, select")) return false;
  // A refused form comes back with what was typed as its defaults. See also releaseUntouchedControls in seen.js.
  if (node.form?.hasAttribute("data-local-refused") && !node.hasAttribute("data-local-untouched")) return true;
  if (node.matches("select")) {
    const initial = [...node.options].findLastIndex((option) => option.defaultSelected);
    return node.selectedIndex !== Math.max(initial, 0);
  }
  if (node.matches("[type=checkbox], [type=radio]")) return node.checked !== node.defaultChecked;
  return node.value !== node.defaultValue;
}

/** Says what an element is for, in a way that two copies of a page agree on. @param {Element} element */
function purposeOf(element) {
  const form = element.closest("form");
  const chooses = element.matches("button, [type=checkbox], [type=radio]");
  return [
    element.localName,
    element.closest("[data-row]")?.dataset.row,
    form && formKey(form),
    element.getAttribute("name"),
    chooses && element.getAttribute("value"),
    element.getAttribute("formaction") ?? element.getAttribute("href") ?? element.getAttribute("src"),
    element.matches("details") && element.querySelector("summary")?.textContent.replace(/[\d\s]+/g, ""),
  ].filter(Boolean).join("|");
}

/**
 * Gives an id to every element that can hold focus or state and has none. A patch matches elements by id, so the tick
 * box of one incident can never become that of another, and a button in focus never changes its meaning.
 * @param {HTMLElement} root
 */
export function nameControls(root) {
  const stateful = "form, input, textarea, select, button, a[href], details, video, audio, [data-row], [data-local]";
  const counts = new Map();
  for (const element of root.querySelectorAll(stateful)) {
    const id = element.getAttribute("id"); // A field named "id" would hide its form's own property.
    if (id && !id.startsWith("~")) continue;
    const purpose = `${element.closest("[data-local]") ? "local|" : ""}${purposeOf(element)}`;
    counts.set(purpose, (counts.get(purpose) ?? 0) + 1);
    element.setAttribute("id", `~${root.localName}~${encodeURIComponent(purpose)}~${counts.get(purpose)}`);
  }
}
