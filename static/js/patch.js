// Makes a part of the page equal to a fresh copy of it, and keeps what belongs to the person: focus, selection, open
// sections, and whatever they have typed or ticked. An element marked data-local belongs to this tab and is left alone,
// as is an attribute whose name starts with data-local.
import { isEdited, nameControls } from "./controls.js";
import { keepSeenValues } from "./seen.js";
import { localizeTimes } from "./times.js";
import { Idiomorph } from "./vendor/idiomorph-0.8.0.js";

/** @param {Node} node */
const isLocal = (node) => node instanceof Element && node.hasAttribute("data-local");

const callbacks = {
  beforeNodeMorphed: (node) => !isLocal(node) && !isEdited(node),
  beforeNodeRemoved: (node) => !isLocal(node),
  beforeAttributeUpdated: (name) => name !== "open" && !name.startsWith("data-local"),
};

/** @param {HTMLElement} shown @param {HTMLElement} fresh */
export function patch(shown, fresh) {
  for (const element of fresh.querySelectorAll("[autofocus]")) element.removeAttribute("autofocus");
  localizeTimes(fresh);
  nameControls(shown);
  nameControls(fresh);
  keepSeenValues(shown, fresh);
  Idiomorph.morph(shown, [...fresh.childNodes], { morphStyle: "innerHTML", callbacks });
}
