// The batch grid: its button says what it will record, and keys mark the candidates.
const form = document.querySelector("form.batch");
const record = document.getElementById("record");
const undecided = () => [...document.querySelectorAll(".candidate:has(fieldset)")];

/** @param {HTMLElement} card @param {string} choice */
const radio = (card, choice) => card.querySelector(`[type=radio][value="${choice}"]`);
/** @param {HTMLElement} card */
const markOf = (card) => card.querySelector(":checked")?.value ?? "";

function showTally() {
  const choices = undecided().map((card) => markOf(card) || form.elements.rest.value);
  const counted = ["approve", "reject"].map((choice) => [choice, choices.filter((made) => made === choice).length]);
  const tally = counted.filter(([, count]) => count > 0).map((pair) => pair.join(" ")).join(", ");
  record.textContent = tally ? tally[0].toUpperCase() + tally.slice(1) : "Record the decisions";
}

/** @param {number} step */
function move(step) {
  const open = undecided();
  const from = open.indexOf(document.activeElement.closest(".candidate"));
  const card = open[Math.min(Math.max(from + step, 0), open.length - 1)];
  if (!card) return;
  radio(card, markOf(card)).focus({ preventScroll: true });
  card.scrollIntoView({ block: "nearest" });
}

/** Marks the candidate in focus and goes on, or with none in focus goes to the first. @param {string} choice */
function mark(choice) {
  const card = document.activeElement.closest(".candidate");
  if (card) radio(card, choice)?.click();
  move(1);
}

/** @param {number} step */
function moveAmongMarks(step) {
  const marks = [...form.querySelectorAll(".candidate [type=radio]:enabled")];
  marks[marks.indexOf(document.activeElement) + step]?.focus();
}

const columns = () => getComputedStyle(form.querySelector(".candidates")).gridTemplateColumns.split(" ").length;

/** In a browser's own radio buttons an arrow changes the choice. Here it only moves, and Space chooses. */
const arrows = {
  ArrowDown: () => move(columns()),
  ArrowUp: () => move(-columns()),
  ArrowRight: () => moveAmongMarks(1),
  ArrowLeft: () => moveAmongMarks(-1),
};

/** @param {KeyboardEvent} event */
function followArrow(event) {
  if (!event.target.matches(".candidate [type=radio]") || !Object.hasOwn(arrows, event.key)) return;
  if (event.altKey || event.metaKey) return; // These are the browser's Back and Forward.
  event.preventDefault();
  arrows[event.key]();
}

/** What the keys do here in place of what they do in the queue, or null on any other page. */
export const batchKeys = record && {
  j: () => move(1),
  k: () => move(-1),
  a: () => mark("approve"),
  r: () => mark("reject"),
  u: () => mark(""),
};

if (record) {
  form.addEventListener("keydown", followArrow);
  form.addEventListener("input", showTally);
  document.addEventListener("sluice:patched", showTally);
  addEventListener("pageshow", showTally);
  showTally();
}
