// The tick box at the head of a table selects the rows that are on show. It is never sent itself, so a row that
// arrives later is not selected.
const HEAD = "[data-select-all]";

/** @param {HTMLInputElement} head */
const boxesUnder = (head) => [...head.closest("table").querySelectorAll("tbody [type=checkbox][name=id]")];

/** Makes each head say whether all, some or none of its rows are selected. */
function showSelections() {
  for (const head of document.querySelectorAll(HEAD)) {
    const boxes = boxesUnder(head);
    const selected = boxes.filter((box) => box.checked).length;
    head.checked = selected > 0 && selected === boxes.length;
    head.indeterminate = selected > 0 && selected < boxes.length;
  }
}

document.addEventListener("change", ({ target }) => {
  if (target.matches(HEAD)) {
    for (const box of boxesUnder(target)) {
      box.checked = target.checked;
      box.dispatchEvent(new Event("input", { bubbles: true })); // This keeps the tick as a draft.
    }
  }
  showSelections();
});
document.addEventListener("sluice:patched", showSelections);
showSelections();
