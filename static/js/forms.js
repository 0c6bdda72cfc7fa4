// Makes buttons safe from double clicks and taps, and copies text.
const DOUBLE_TAP = { ms: 500, px: 30 };
let touched = false;
document.addEventListener("pointerdown", ({ pointerType }) => (touched = pointerType === "touch"));

/** Browsers count a mouse's clicks across pages, but not all count taps. @param {MouseEvent} event */
function isSecondTap({ screenX: x, screenY: y, detail }) {
  if (!touched || detail === 0) return false;
  const last = JSON.parse(sessionStorage.getItem("sluice.tap"));
  sessionStorage.setItem("sluice.tap", JSON.stringify({ x, y, at: Date.now() }));
  return last !== null && Date.now() - last.at < DOUBLE_TAP.ms && Math.hypot(x - last.x, y - last.y) < DOUBLE_TAP.px;
}

document.addEventListener("click", async (event) => {
  // The second half of a double click can land on the next page, where the same spot approves something else.
  const second = isSecondTap(event) || event.detail > 1;
  if (second && event.target.closest("form[method=post] button")) event.preventDefault();

  const copy = event.target.closest("[data-copy]");
  if (!copy) return;
  const text = copy.closest(".unsent")?.querySelector("textarea") ?? copy.parentElement.querySelector("pre");
  if (text.select) text.select();
  else getSelection().selectAllChildren(text);
  if (!navigator.clipboard) return; // not offered over plain HTTP; the text is selected instead
  await navigator.clipboard.writeText(text.value ?? text.textContent);
  copy.textContent = "Copied";
});
