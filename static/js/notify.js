// For somebody who works in another window: a desktop notification when a review arrives, if they ask for it.
const SETTING = "sluice.notify";

const button = document.getElementById("notify");
const wanted = () => localStorage.getItem(SETTING) === "on" && Notification.permission === "granted";
/** The one notification on show, and the review that it names. @type {{id: string, irreversible: boolean, notice: Notification} | undefined} */
let shown;

function showSetting() {
  button.disabled = Notification.permission === "denied";
  button.textContent = button.disabled ? "Notifications are blocked" : wanted() ? "Stop notifying me" : "Notify me of arrivals";
}

async function toggle() {
  const on = !wanted() && (await Notification.requestPermission()) === "granted";
  localStorage.setItem(SETTING, on ? "on" : "off");
  showSetting();
}

/** Other tabs use the same tag, so a burst is one notification however many are open. */
function announce({ detail: { reviews, counts } }) {
  if (reviews?.some((news) => news.id === shown?.id && !news.pending)) {
    shown.notice.close();
    shown = undefined;
  }
  const arrived = reviews?.filter((news) => news.arrived) ?? [];
  const news = arrived.find(({ irreversible }) => irreversible) ?? arrived[0];
  if (!news || !wanted() || document.hasFocus() || (shown?.irreversible && !news.irreversible)) return;
  const body = `${news.label} · ${news.line} · ${counts.queue} waiting`;
  const notice = new Notification(news.title, { body, tag: `sluice.${document.body.dataset.project}`, renotify: news.irreversible || !shown });
  notice.onclick = () => {
    focus();
    location.assign(`/reviews/${news.id}?${new URLSearchParams({ project: document.body.dataset.project })}`);
  };
  notice.onclose = () => {
    if (shown?.notice === notice) shown = undefined;
  };
  shown = { id: news.id, irreversible: news.irreversible, notice };
}

// Browsers offer notifications only over https and on loopback, and phones only through a service worker.
if (button && "Notification" in window && isSecureContext && !matchMedia("(pointer: coarse)").matches) {
  button.hidden = false;
  button.addEventListener("click", toggle);
  document.addEventListener("sluice:update", announce);
  showSetting();
}
