// Keeps relative times current, by the server's clock, and puts the exact local time in each one's tooltip.
const MINUTE = 60_000;
const HOUR = 60 * MINUTE;
const DAY = 24 * HOUR;
const skew = Number(document.body.dataset.now) - Date.now();

/** Words a difference as the server does. @param {number} ms */
function relative(ms) {
  const length = Math.abs(ms);
  if (length < MINUTE) return ms > 0 ? "in under 1 min" : "just now";
  const [unit, name] = length < 100 * MINUTE ? [MINUTE, "min"] : length < 2 * DAY ? [HOUR, "h"] : [DAY, "days"];
  const rough = `${Math.round(length / unit)} ${name}`;
  return ms > 0 ? `in ${rough}` : `${rough} ago`;
}

function update() {
  for (const time of document.querySelectorAll("time[datetime]")) {
    const at = new Date(time.dateTime);
    time.title = at.toLocaleString(undefined, { dateStyle: "medium", timeStyle: "long" });
    const text = time.hasAttribute("data-exact")
      ? at.toLocaleString(undefined, { dateStyle: "medium", timeStyle: "medium" })
      : relative(at - Date.now() - skew);
    if (time.textContent !== text) time.textContent = text;
  }
}

update();
setInterval(update, 15_000);
document.addEventListener("sluice:refreshed", update);
