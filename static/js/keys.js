// Keyboard shortcuts. No key decides anything: a and r only lead to the note or mark a candidate,
// after which Ctrl+Enter, or Tab and Enter, is a deliberate second step.
import { batchKeys } from "./batch.js";

const SETTING = "sluice.keys";

const enabled = () => localStorage.getItem(SETTING) !== "off";
const visible = (element) => element?.checkVisibility() ?? false;

/** @param {number} step */
function move(step) {
  const links = [...document.querySelectorAll(".row-link")].filter(visible);
  const focused = links.indexOf(document.activeElement);
  const from = focused >= 0 ? focused : links.findIndex((link) => link.closest(".open"));
  links[Math.min(Math.max(from + step, 0), links.length - 1)]?.focus();
}

/** Runs act on the open review, or first opens the row in focus if that is another. @param {() => void} act */
function onOpenReview(act) {
  const row = document.activeElement.closest("tr:has(.row-link)");
  if (row && !(row.matches(".open") && visible(document.querySelector(".review")))) row.querySelector(".row-link").click();
  else act();
}

/** @param {string} choice */
function begin(choice) {
  const button = document.querySelector(`.decide button[value="${choice}"]`);
  if (!visible(button) || button.disabled) return;
  button.form.elements.note.focus();
  arm(button);
}

/** Makes Ctrl+Enter press the button, and says so. @param {HTMLButtonElement} button */
function arm(button) {
  disarm();
  button.toggleAttribute("data-local-armed", true);
  const hint = document.getElementById("armed-hint");
  hint.textContent = `Ctrl+Enter: ${button.firstChild.textContent.trim()}`;
}

function disarm() {
  document.querySelector("[data-local-armed]")?.removeAttribute("data-local-armed");
  document.getElementById("armed-hint")?.replaceChildren();
}

/** Selects what the box holds, so that the next search replaces the last. */
function find() {
  const box = document.getElementById("find");
  box?.focus();
  box?.select();
}

/** On a link, Ctrl+Enter opens a new tab, and in the search box it searches. @param {HTMLElement} focused */
function send(focused) {
  if (!focused.matches("a, #find")) document.querySelector("[data-local-armed], #record")?.click();
}

const shortcuts = {
  j: () => move(1),
  k: () => move(-1),
  a: () => onOpenReview(() => begin("approve")),
  r: () => onOpenReview(() => begin("reject")),
  c: () => onOpenReview(() => [document.getElementById("claim")].find(visible)?.click()),
  "/": find,
  "?": () => document.getElementById("key-help")?.showModal(),
  ...batchKeys,
};

document.addEventListener("keydown", (event) => {
  const typing = event.target.matches("input:not([type=radio], [type=checkbox]), textarea, select");
  if (event.repeat && !typing && event.key === "Enter") event.preventDefault(); // a held Enter must not press what takes focus next
  if (event.repeat || event.isComposing || !enabled() || document.querySelector("dialog[open]")) return;
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) {
    send(event.target);
  } else if (event.key === "Escape") {
    if (typing) event.target.blur();
    else [...document.querySelectorAll("a[data-back]")].find(visible)?.click();
  } else if (!typing && !event.ctrlKey && !event.metaKey && !event.altKey && Object.hasOwn(shortcuts, event.key)) {
    event.preventDefault();
    shortcuts[event.key]();
  }
});

// A decision stays begun while the person moves between its fields, or looks at another window.
document.addEventListener("focusout", ({ target, relatedTarget }) => {
  if (target !== document.activeElement && !relatedTarget?.matches(".decide :is(input, textarea)")) disarm();
});

// A decision that was refused for one of its fields is still begun. After any other refusal there is more to read.
const refused = document.querySelector(".decide:has([aria-invalid]) [data-refused]");
if (refused && enabled()) arm(refused);

const toggle = document.getElementById("keys-enabled");
const showSetting = () => document.documentElement.classList.toggle("keys", enabled());
if (toggle) {
  toggle.checked = enabled();
  toggle.addEventListener("change", () => {
    localStorage.setItem(SETTING, toggle.checked ? "on" : "off");
    showSetting();
  });
  document.getElementById("show-key-help").addEventListener("click", shortcuts["?"]);
}
showSetting();
