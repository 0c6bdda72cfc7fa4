// Keeps half-written notes for the life of the tab, and makes buttons safe from double clicks.
for (const field of document.querySelectorAll("[data-draft]")) {
  const key = `sluice.draft.${field.dataset.draft}`;
  field.value ||= sessionStorage.getItem(key) ?? "";
  field.addEventListener("input", () => sessionStorage.setItem(key, field.value));
  field.form.addEventListener("submit", ({ submitter }) => {
    if (submitter?.hasAttribute("data-keeps-draft")) sessionStorage.setItem(key, field.value);
    else sessionStorage.removeItem(key); // if it is refused, the server sends the text back
  });
}

document.addEventListener("click", async (event) => {
  // The second half of a double click can land on the next page, where the same spot approves something else.
  if (event.detail > 1 && event.target.closest("form[method=post] button")) event.preventDefault();

  const copy = event.target.closest("[data-copy]");
  if (!copy) return;
  const text = copy.parentElement.querySelector("pre");
  getSelection().selectAllChildren(text);
  if (!navigator.clipboard) return; // not offered over plain HTTP; the text is selected instead
  await navigator.clipboard.writeText(text.textContent);
  copy.textContent = "Copied";
});
