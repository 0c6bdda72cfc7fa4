// Makes a part of the page equal to a fresh copy of it, and keeps what belongs to the person: focus, selection, open
// sections, and whatever they have typed or ticked. An element marked data-local belongs to this tab and is left alone,
// as is an attribute whose name starts with data-local.
import { isEdited, nameControls } from "./controls.js";
import { keepSeenValues, releaseUntouchedControls, updateOnceFields } from "./seen.js";
import { localizeTimes } from "./times.js";
import { Idiomorph } from "./vendor/idiomorph-0.8.0.js";

/** @param {Node} node */
const isLocal = (node) => node instanceof Element && node.hasAttribute("data-local");

const callbacks = {
  beforeNodeMorphed: (node) => !isLocal(node) && !isEdited(node),
  beforeNodeRemoved: (node) => !isLocal(node),
  beforeAttributeUpdated: (name) => name !== "open" && !name.startsWith("data-local"),
};

/**
 * Copies this tab's notices to the same places in the fresh page. Otherwise the fresh elements would be put in front
 * of them, and they would end up last. Both copies must have had their controls named.
 * @param {HTMLElement} shown @param {HTMLElement} fresh
 */
function reserveNoticePlaces(shown, fresh) {
  const counterpart = (element) => fresh.querySelector(`#${CSS.escape(element.getAttribute("id"))}`);
  for (const notice of shown.querySelectorAll(":is(form, details) > :is(.notice, .restored)[data-local]")) {
    const parent = counterpart(notice.parentElement);
    if (!parent || counterpart(notice)) continue;
    const place = [...notice.parentNode.childNodes].indexOf(notice);
    parent.insertBefore(notice.cloneNode(true), parent.childNodes[place] ?? null);
  }
}

/** @param {HTMLElement} shown @param {HTMLElement} fresh */
export function patch(shown, fresh) {
  for (const element of fresh.querySelectorAll("[autofocus]")) element.removeAttribute("autofocus");
  localizeTimes(fresh);
  nameControls(shown);
  nameControls(fresh);
  keepSeenValues(shown, fresh);
  releaseUntouchedControls(shown);
  updateOnceFields(shown, fresh);
  reserveNoticePlaces(shown, fresh);
  Idiomorph.morph(shown, [...fresh.childNodes], { morphStyle: "innerHTML", callbacks });
}
