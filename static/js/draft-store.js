// Where drafts are kept: in this tab, for as long as it lives, under the person, project, form and field.

/**
 * @typedef {object} Draft
 * @property {string | boolean} value
 * @property {boolean} isText it was typed, not chosen
 * @property {string} label the field's
 * @property {string} heading what the form was about
 * @property {string} page the address at which it was typed
 * @property {string} action the form's
 * @property {string[]} subjects the names of the form's subject fields
 * @property {Record<string, string>} seen the hidden fields that it was typed against
 * @property {Record<string, string>} once the hidden fields that the form started with, and that a patch leaves alone
 * @property {string} stamp changes with every edit
 */

const { person, project } = document.body.dataset;
const PREFIX = `sluice.draft.${JSON.stringify([person, project])}`;

export const randomID = () => crypto.getRandomValues(new BigUint64Array(1))[0].toString(36);
/** @param {HTMLFormElement} form */
export const actionOf = (form) => new URL(form.getAttribute("action"), location.origin).pathname;
/** Returns the fields that tell apart forms with one action: see subject in views/form.templ. */
export const subjectsOf = (form) => [...form.querySelectorAll("[data-subject]")];

/** @param {HTMLInputElement} control */
export function keyOf({ form, name, type, value }) {
  const subjects = subjectsOf(form).map((field) => field.value);
  const row = form.closest("[data-row]")?.dataset.row;
  return PREFIX + JSON.stringify([actionOf(form), subjects, row, name, type === "checkbox" ? value : null]);
}

/** @param {string} key @returns {Draft | null} */
export const read = (key) => JSON.parse(sessionStorage.getItem(key));
/** @param {string} key @param {Draft} draft */
export const keep = (key, draft) => sessionStorage.setItem(key, JSON.stringify({ ...draft, stamp: randomID() }));
/** @param {string} key */
export const forget = (key) => sessionStorage.removeItem(key);
/** Lists the keys of this person's drafts in this project. */
export const allKeys = () => Object.keys(sessionStorage).filter((key) => key.startsWith(PREFIX)).sort();
