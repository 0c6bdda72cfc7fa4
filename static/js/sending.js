// Says what becomes of a form on a poor network. With no network, it keeps the person on the page, where the browser
// would show its own error page. A decision that takes long says that it is on its way.
import { isLive } from "./connection.js";

const DECISION = ".decide form, form.batch, [data-deciding] form";
const SLOW_MS = 1_000;
const VERY_SLOW_MS = 15_000;

const notice = document.getElementById("sending");
let timers = [];

/** @param {string} text is empty to hide the notice */
function show(text) {
  notice.textContent = text;
  notice.hidden = text === "";
}

function clear() {
  for (const timer of timers) clearTimeout(timer);
  show("");
}

if (notice) {
  addEventListener("submit", (event) => {
    if (event.defaultPrevented || !event.target.matches("[method=post]")) return;
    clear();
    // A browser also says that it is offline when only a server on the same machine can be reached.
    if (!navigator.onLine && !isLive()) {
      event.preventDefault();
      show("Not sent: you are offline. What you typed is kept. Press again when you are online.");
    } else if (event.target.matches(DECISION)) {
      timers = [
        setTimeout(show, SLOW_MS, "Sending…"),
        setTimeout(show, VERY_SLOW_MS, "No answer yet. You can press again: a decision counts only once."),
      ];
    }
  });
  addEventListener("online", () => notice.hidden || show("You are online again. Press the button again to send."));
  addEventListener("pagehide", clear);
  notice.addEventListener("click", clear);
}
