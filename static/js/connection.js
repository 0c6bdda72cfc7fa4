// The word in the rail that says whether the page can be trusted to be up to date.
const state = { connected: false, current: true };

/** The page is live only while its socket is connected and its last refresh has succeeded. */
export const isLive = () => state.connected && state.current;

/** @param {{connected?: boolean, current?: boolean}} change */
export function report(change) {
  Object.assign(state, change);
  const indicator = document.getElementById("connection");
  const live = isLive();
  const liveWord = document.body.dataset.shows === "answer" ? "Connected" : "Live";
  const text = live ? liveWord : "Reconnecting";
  if (indicator.textContent !== text) indicator.textContent = text;
  indicator.classList.toggle("live", live);
}
