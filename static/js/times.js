// Gives times in the reader's own zone. The server words the relative ones, and refresh.js keeps those current.

// A phone cannot hover over a time to see its title. So pressing one shows the exact times, until the next press.
let showsExact = false;

/** @param {ParentNode} root */
export function localizeTimes(root) {
  for (const time of root.querySelectorAll("time[datetime]")) {
    const at = new Date(time.dateTime);
    time.title = at.toLocaleString(undefined, { dateStyle: "medium", timeStyle: "long" });
    if (time.hasAttribute("data-exact")) {
      time.textContent = at.toLocaleString(undefined, { dateStyle: "medium", timeStyle: "medium" });
    } else if (showsExact) {
      time.dataset.relative ??= time.textContent;
      time.textContent = at.toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
    } else if (time.dataset.relative) {
      time.textContent = time.dataset.relative;
      delete time.dataset.relative;
    }
  }
}

document.addEventListener("click", ({ target }) => {
  if (!target.matches("time[title]:not([data-exact])") || target.closest("a, button, label, summary")) return;
  showsExact = !showsExact;
  localizeTimes(document);
});

localizeTimes(document);
