// Gives times in the reader's own zone. The server words the relative ones, and refresh.js keeps those current.

/** @param {ParentNode} root */
export function localizeTimes(root) {
  for (const time of root.querySelectorAll("time[datetime]")) {
    const at = new Date(time.dateTime);
    time.title = at.toLocaleString(undefined, { dateStyle: "medium", timeStyle: "long" });
    if (time.hasAttribute("data-exact")) {
      time.textContent = at.toLocaleString(undefined, { dateStyle: "medium", timeStyle: "medium" });
    }
  }
}

localizeTimes(document);
